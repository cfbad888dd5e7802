"""The Markdown export: the session's answers, and then a transcript for a person.

Whatever the service sent goes inside a code span or a fence that is longer than any run of
backticks in it. There it cannot end its block, or become HTML, a link or an image.
"""

import re
import shutil
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from tempfile import TemporaryFile
from typing import Any, TextIO

from monitor.protocol.events import parse_event
from monitor.protocol.money import dollars
from monitor.protocol.wire import Json, seconds
from monitor.records.answer_history import HEADINGS, AnswerHistory
from monitor.records.decisions import Decision
from monitor.records.narration import Narrator
from monitor.text import counted, one_line, visible

_INLINE = 120  # characters of text that stay on their heading's line
_CELL = 200


class Markdown:
    def __init__(self, file: TextIO, session: Json, logged: Iterable[Decision]) -> None:
        self._file = file
        self._history = AnswerHistory(session, logged)
        self._threads = self._history.session.threads
        # The table comes first but is known last, and the transcript may not fit in memory.
        self._transcript = TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115

    def thread(self, raw: Any) -> None:
        self._history.add_thread(raw)

    def begin_thread(self, thread_id: str | None) -> None:
        threads = self._threads
        self._source = thread = threads.get_or_add(thread_id) if thread_id else threads.primary
        self._narrator = Narrator(threads, thread, _code, "**{}**".format)
        name = self._narrator.name(thread.id)
        self._transcript.write(f"\n## {name} · {_code(thread.id or 'primary')}\n\n")

    def event(self, raw: Any) -> None:
        self._history.add(self._source, event := parse_event(raw))
        if told := self._narrator.tell(event):
            heading, text = told
            when = "queued" if event.is_queued else _when(event.at)
            self._transcript.write(f"- {when} {heading}{_quotation(text) if text else ''}\n")

    def end(self, count: int) -> None:
        self._file.writelines(f"{line}\n" for line in self._head())
        self._transcript.seek(0)
        shutil.copyfileobj(self._transcript, self._file)
        self._file.write(f"\n*End of the export: {counted(count, 'event')}.*\n")

    def close(self) -> None:
        self._transcript.close()

    def _head(self) -> Iterable[str]:
        history, session = self._history, self._history.session
        info = session.info
        facts = [f"Session {_code(session.id)}", _code((info and info.status) or "status unknown")]
        if session.spent is not None:
            facts.append(dollars(session.spent))
        yield f"# {_code(session.title or 'Untitled session')}\n"
        yield " · ".join([*facts, "times are UTC"])
        yield from _table(
            "Answers",
            HEADINGS,
            [
                [_when(seconds(each.time)), *map(_cell, history.cells(each))]
                for each in history.answers()
            ],
        )
        rows = []
        for call, waits in history.unanswered():
            agent = self._threads.label(session.approvals.thread_of(call))
            standing = "**Still waits**" if waits else "Closed unanswered"
            what = call.description
            rows.append([_when(call.event.at), _cell(agent), standing, _cell(what)])
        yield from _table("Requests without an answer", ("Time", "Agent", "State", "Call"), rows)


def _table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterable[str]:
    if rows:
        yield f"\n## {title}\n"
        for row in (headings, ["---"] * len(headings), *rows):
            yield f"| {' | '.join(row)} |"


def _cell(text: str) -> str:
    # Renderers disagree on whether a pipe that follows two backslashes ends the cell.
    line = one_line(text, _CELL, exact=True).replace("\\|", "\\¦")
    return _span(line).replace("|", "\\|") if line else ""


def _when(at: float | None) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}" if at else "undated"


def _quotation(text: str) -> str:
    shown = visible(text).rstrip("\n")
    if len(shown) <= _INLINE and shown == " ".join(shown.split()):
        return f": {_code(shown)}"
    fence = _ticks(shown, 3)
    return f"\n{fence}text\n{shown}\n{fence}"


def _code(text: str) -> str:
    return _span(one_line(text, 1000) or "(blank)")


def _span(line: str) -> str:
    ticks, space = _ticks(line, 1), " " * ("`" in line)
    return f"{ticks}{space}{line}{space}{ticks}"


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
