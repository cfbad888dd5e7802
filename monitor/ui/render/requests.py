"""A request as the queue shows it: its row, who asks and why, and its whole input."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from rich.cells import cell_len
from rich.text import Text

from monitor.live.answers import Answer, Progress
from monitor.policy.rules import canonical
from monitor.policy.warnings import warnings
from monitor.state.activity import task_of, words_before
from monitor.state.calls import Call
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.text import counted, duration, one_line
from monitor.ui.render.lines import (
    Frame,
    Part,
    at_most,
    column,
    exact,
    fit,
    highlighted,
    hung,
    joined,
    line,
    ready,
    spread,
    wrap,
)
from monitor.ui.render.tools import (
    TOOLS,
    as_one_row,
    intent,
    is_named_in_full,
    summary,
    tool_name,
    whole_input,
)

_ROWS_FOR_EACH = 16  # of the terminal, for each row that the task and the last words get


def request_row(
    request: Request,
    now: float,
    width: int,
    mark: str = "",
    *,
    is_closed: bool = False,
    among_many: bool = False,
) -> Text:
    call = request.call
    sign = (" ▲ ", "error.bold") if warnings(call) or call.unshowable else "   "
    where = (
        column(session_name(request), _name_width(width)) + "  " if among_many else "",
        "muted",
    )
    who = (column(request.asker, _name_width(width * 2 // 3 if among_many else width)), "special")
    what = line(where, who, sign, summary(call, Frame(width)))
    age = duration(now - call.event.at) if call.event.at else ""
    if is_closed:
        what.stylize("closed")
    left = line((f"{mark:2}", "accent.bold"), what)
    return spread(left, line(("closed" if is_closed else age, "muted")), width)


def session_name(request: Request) -> str:
    return one_line(request.session.title or request.session.id)


def about_request(request: Request, width: int, height: int, *, is_read: bool) -> list[Text]:
    """Always as many rows, whatever is still to load."""
    call, thread, use, wants_result = (
        request.call,
        request.thread,
        request.call.use,
        request.wants_result,
    )
    wish = (
        f"waits for the result of {tool_name(use)}" if wants_result else f"wants to {intent(use)}"
    )
    why = [one_line(fact, 60) for fact in (not wants_result and use.why_it_asks, thread.id) if fact]
    head = line((at_most(request.asker, width // 3), "special.bold"), (f" {wish}", "bold"))
    unknown = "–" if is_read else "loading…"
    who = fit(joined([head, *((fact, "muted") for fact in why)]), width)
    if not (rows := min(height // _ROWS_FOR_EACH, 2)):
        return [who]
    return [
        who,
        *_labelled("Task", task_of(thread), unknown, width, rows),
        *_labelled("Said", words_before(thread, call), unknown, width, rows, from_end=True),
    ]


def _labelled(
    label: str, words: str | None, unknown: str, width: int, rows: int, *, from_end: bool = False
) -> list[Text]:
    frame = Frame(max(width - 6, 2))
    if from_end and words:  # its last paragraph is the one that leads up to the call
        words = words[-2000:].strip().rpartition("\n\n")[2]
    text = line(one_line(words, 600)) if words else line((unknown, "muted"))
    lines = wrap(text, frame)
    if len(lines) > rows:
        rest = " ".join(row.plain.strip() for row in lines[rows - 1 :])
        lines[rows - 1 :] = [fit(highlighted(line(rest), frame), frame.width)]
    return hung(lines + [Text()] * (rows - len(lines)), (f"{label}  ", "muted"))


def fate(request: Request, answer: Answer | None, *, is_open: bool) -> Text:
    """What has become of the request, if anything has."""
    if not is_open:
        return line((f" Closed: {one_line(request.how_it_closed)} ", "warning.badge"))
    if answer and answer.progress is Progress.WITHDRAWN:
        return line((answer.words, "warning"))
    if answer and answer.progress is Progress.UNSENT:
        typed = f" You typed: “{one_line(answer.text, 40)}”." if answer.text else ""
        fate = "Perhaps not sent." if answer.in_doubt else "Not sent."
        return line((f"{fate}{typed} {one_line(answer.words)}", "error"))
    return Text()


def request_input(call: Call, frame: Frame) -> list[Part]:
    return [*_warnings(call, frame), *_full_name(call, frame), *whole_input(call, frame)]


def _full_name(call: Call, frame: Frame) -> list[Part]:
    """Rows and headings shorten it, and for any tool but a built-in one it says what will run."""
    return [] if call.use.tool in TOOLS else exact(call.use.tool, frame, "›", "bold")


def _warnings(call: Call, frame: Frame) -> list[Part]:
    if why := call.unshowable:
        words = f"This call is {one_line(why)}: it can be denied, but not allowed"
    else:
        words = " · ".join(warnings(call))
    rows = hung(wrap(line((words, "error.bold")), frame.narrowed(2)), ("▲ ", "error.bold"))
    return [ready(*rows)] if words else []


def batch(
    requests: list[Request], live: Collection[Request], frame: Frame, *, names_sessions: bool
) -> list[Part]:
    """Every input whole, and a session's identical ones once. One that drops out keeps its rows."""
    by_session: defaultdict[Session, dict[object, list[Request]]] = defaultdict(dict)
    for request in requests:
        call = request.call
        alike = request if call.unshowable else (call.use.tool, canonical(call.use))
        by_session[request.session].setdefault(alike, []).append(request)
    longest = max((cell_len(request.asker) for request in requests), default=0)
    names = min(max(longest, len("25 threads")), _name_width(frame.width))
    parts: list[Part] = []
    for session, groups in by_session.items():
        if names_sessions:
            parts.append(
                ready(fit(line((one_line(session.title or session.id), "bold")), frame.width))
            )
        parts += [part for group in groups.values() for part in _group(group, live, names, frame)]
    return parts


def _group(group: list[Request], live: Collection[Request], room: int, frame: Frame) -> list[Part]:
    call, left = group[0].call, [each for each in group if each in live]
    names = list(dict.fromkeys(each.asker for each in left or group))
    who = names[0] if len(names) == 1 else counted(len(names), "thread")
    head = line(
        (f"{len(left or group)}×".rjust(3) + " " if len(group) > 1 else "    ", "accent.bold"),
        (column(who, room), "special"),
        " ",
        (tool_name(call.use), "bold"),
        "  ",
    )
    one_row = as_one_row(call)
    whole = highlighted(line(head, one_row or ""), frame)
    fits = one_row is not None and whole.cell_len <= frame.width and is_named_in_full(call.use)
    row = whole if fits else fit(head, frame.width)
    if gone := [each for each in group if each not in live]:
        how = "cannot be allowed" if call.unshowable else gone[0].how_it_closed
        words = f"{len(gone)} dropped out" if left else one_line(how, 40)
        if not left:
            row.stylize("closed")
        if not left or row.cell_len + len(words) < frame.width:  # it must not cover a live input
            row = spread(row, line((words, "warning")), frame.width)
    inner = frame.narrowed(4)
    below = _warnings(call, inner) if fits else request_input(call, inner)
    return [ready(row), *(Part(part.source, partial(_indented, part)) for part in below)]


def _indented(part: Part) -> list[Text]:
    return hung(part.lines, "    ")


def _name_width(width: int) -> int:
    return min(max(width // 5, 10), 20)
