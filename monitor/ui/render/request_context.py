"""What surrounds a request: its thread's task and last words, and what was done before it."""

import posixpath
from functools import lru_cache

from rich.text import Text

from monitor.approvals.context import NamedFile, Precedent, RequestContext
from monitor.state.activity import task_of, words_before
from monitor.state.requests import Request
from monitor.text import one_line, without_secrets
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import Part, TextFrame, exact, fit, hung, line, prose, ready, wrap
from monitor.ui.render.syntax import colouring

_LABEL = 6  # columns
_ENOUGH = 2000  # characters from each end of a text: more than its rows can hold


def task_and_words(request: Request, width: int, rows: int, *, is_read: bool) -> list[Text]:
    """In at most so many rows, of which there are two or more."""
    texts = task_of(request.thread), words_before(request.thread, request.call)
    return _fitted(*map(_ends, texts), "–" if is_read else "loading…", width, rows)


@lru_cache(maxsize=2)  # it is drawn in every frame
def _fitted(first: str, second: str, unknown: str, width: int, rows: int) -> list[Text]:
    frame = TextFrame(max(width - _LABEL, 2))
    texts = (one_line(text, 3 * _ENOUGH) or (unknown, "muted") for text in (first, second))
    task, said = (wrap(line(text), frame) for text in texts)
    for_said = min(len(said), max(rows - len(task), rows // 2))
    for_task = rows - for_said
    return [
        *hung(_shortened(task, max(for_task - 1, 1), for_task, frame), ("Task  ", "muted")),
        *hung(_shortened(said, 0, for_said, frame), ("Said  ", "muted")),
    ]


def _ends(text: str | None) -> str:
    text = without_secrets(text or "")
    return text if len(text) <= 2 * _ENOUGH else f"{text[:_ENOUGH]} … {text[-_ENOUGH:]}"


def _shortened(rows: list[Text], head: int, most: int, frame: TextFrame) -> list[Text]:
    """A condition or a conclusion tends to come last, so the end is kept where there is room."""
    if len(rows) <= most:
        return rows
    if head == most:
        return [*rows[: head - 1], fit(line(rows[head - 1].plain.rstrip(), " …"), frame.width)]
    words = " ".join(row.plain.strip() for row in rows[head - most - 1 :]).split(" ")
    while len(tail := wrap(line(("… ", "muted"), " ".join(words)), frame)) > most - head:
        words = words[1:] or [words[0][frame.width // 2 :]]
    return rows[:head] + tail


def task_and_words_in_full(request: Request, frame: TextFrame) -> list[Part]:
    texts = {"Task": task_of(request.thread), "Said": words_before(request.thread, request.call)}
    parts = []
    for label, text in texts.items():
        parts += [ready(line((label, "muted.bold"))), *prose(text or "–", frame), ready(Text())]
    return parts[:-1]


def notes(request: Request, context: RequestContext, frame: TextFrame) -> list[Part]:
    """They stand above the input."""
    name = request.session.threads.name
    found = [
        ("▲", f"In {posixpath.basename(path)}: {warning}", "error.bold")
        for path, warning in context.warnings
    ]
    if clash := context.clash:
        since = "after this thread last saw it" if clash.seen else "and this thread has not read it"
        when = time_of_day(clash.change.at, context.now)
        found.append(("⇄", f"{name(clash.change.thread)} changed this file at {when}, {since}", ""))
    if context.precedents:
        was_denied = any(each.verdict == "deny" for each in context.precedents)
        found.append(
            ("↺", _answered(context.precedents, context.now), "" if was_denied else "muted")
        )
    return [note(sign, words, style or "warning", frame) for sign, words, style in found]


def note(sign: str, words: str, style: str, frame: TextFrame) -> Part:
    rows = wrap(line((one_line(words, 600), style)), frame.narrowed(2))
    return ready(*hung(rows, (f"{sign} ", style)))


def _answered(precedents: tuple[Precedent, ...], now: float) -> str:
    last = precedents[-1]
    words = f"The same input was asked at {time_of_day(last.asked_at, now)}, and {_done(last)}"
    words += f": “{one_line(last.reason, 300)}”" if last.reason else ""
    earlier = list(map(_done, precedents[:-1]))
    counts = [f"{done} {earlier.count(done)}×" for done in ("denied", "allowed") if done in earlier]
    return f"{words} (before that, {' and '.join(counts)})" if counts else words


def _done(precedent: Precedent) -> str:
    return "allowed" if precedent.verdict == "allow" else "denied"


def named_file(request: Request, file: NamedFile, now: float, frame: TextFrame) -> list[Part]:
    who, when = request.session.threads.name(file.change.thread), time_of_day(file.change.at, now)
    words = f"{one_line(file.path, exact=True)}, as last seen: {who} changed it at {when}"
    parts = [ready(Text()), note("›", words, "info", frame)]
    if (text := file.content.text) is None:
        why = f"Its content is not known: {file.content.why_unknown}."
        return parts + prose(why, frame, "muted")
    return parts + exact(text.removesuffix("\n"), frame, "┊", colour=colouring(file.path))
