"""Reads saved files into the same state as a live session, a short step at a time."""

import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from monitor.protocol import bodies
from monitor.protocol.events import Event, Frame, parse_event, parse_frame
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.records.export import FORMAT, VERSION
from monitor.records.scan import Damage, scan
from monitor.records.store import DiskStore
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import one_line

_HEAD = 2000  # frames: enough to find a file's order, and which thread it is from
_STEP = 200
_MOST_PROBLEMS = 500
_ONLY_ON_THE_PRIMARY = (bodies.SessionStatus, bodies.ThreadCreated, bodies.UserMessage)


class Unreadable(Exception):
    """Its message is a sentence for the operator."""


class Replay:
    """Reads the head of each file, and raises Unreadable if there is nothing to show.

    Until `progress` is None, a call that seems to wait may be closed by a line still to come.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.session = Session(paths[0].name, DiskStore())
        self.problems: list[str] = []
        self.progress: float | None = 0.0
        self._files = [_SavedFile(path, self.session, self.problems) for path in paths]
        empty = [file for file in self._files if not file.has_events]
        if len(empty) == len(paths) or (empty := [f for f in empty if not f.has_details]):
            hint = f" ({empty[0].first_problem})" if empty[0].first_problem else ""
            raise Unreadable(
                f"{empty[0].path} holds no events{hint}: replay takes an export, events as JSON, "
                "or a captured stream."
            )
        self.session.threads.mark_listed()  # an export lists them first, and events name the rest
        self._steps = self._load()
        if not all(path.is_file() for path in paths):
            self.finish()  # reading a pipe in steps could block the screen indefinitely

    def load(self) -> Iterator[None]:
        """Load in steps of a few milliseconds. Raises Unreadable if the rest cannot be read."""
        return self._steps

    def finish(self) -> None:
        for _ in self._steps:
            pass

    def _load(self) -> Iterator[None]:
        size = sum(file.size for file in self._files) or 1
        for file in self._files:
            for _ in file.load():
                self.progress = min(sum(each.position for each in self._files) / size, 1)
                yield
        for thread in self.session.threads.all:
            thread.transcript.complete = True
        self.progress = None
        self.session.changes.announce()


def replay(paths: Sequence[Path]) -> Replay:
    (saved := Replay(paths)).finish()
    return saved


def session_id_in(path: Path) -> str | None:
    """The session that a file names near its start. Raises Unreadable."""
    _SavedFile(path, session := Session(path.name), [])
    return session.info.id if session.info else None


class _SavedFile:
    def __init__(self, path: Path, session: Session, problems: list[str]) -> None:
        self.path, self._session, self._problems = path, session, problems
        self.size = self.position = 0
        self.has_events = self.has_details = self._lacks_its_end = False
        self.first_problem: str | None = None
        self._unreported = 0
        # What is read and has not yet entered the session.
        self._exported: defaultdict[str | None, list[Frame]] = defaultdict(list)
        self._bare: list[Frame] = []  # of a thread that the file does not name
        self._steps = self._read()
        for _ in self._steps:
            held = len(self._bare) + sum(map(len, self._exported.values()))
            if self.has_events and held >= _HEAD:
                break

    def load(self) -> Iterator[None]:
        session, deliveries = self._session, defaultdict[Thread, Delivery](Delivery)
        source, delivery = _source_of(self._bare, session), Delivery(_is_newest_first(self._bare))
        while True:
            while self._exported:
                frames = self._exported.pop(thread_id := next(iter(self._exported)))
                thread = session.threads.child(thread_id) if thread_id else session.primary
                yield from _add(session, thread, frames, deliveries[thread])
            frames, self._bare = self._bare, []
            yield from _add(session, source, frames, delivery)
            yield
            if not next(self._steps, False):
                break
        source.transcript.stall_previews()

    def _read(self) -> Iterator[bool]:
        try:
            with self.path.open("rb") as file:
                self.size = self.path.stat().st_size
                encoding = json.detect_encoding(file.peek(4)[:4])
                with io.TextIOWrapper(file, encoding, errors="surrogateescape") as text:
                    for value in scan(text):
                        if value is None:
                            self.position = file.tell() if self.size else 0
                            yield True
                        else:
                            self._take(value)
        except OSError as error:
            raise Unreadable(f"Cannot read {self.path}: {error.strerror}.") from None
        except UnicodeError:
            raise Unreadable(f"{self.path} is not text: save it as UTF-8.") from None
        if self._lacks_its_end:
            self._report("the export stops before its end")
        if self._unreported:
            self._problems.append(f"{self.path}: {self._unreported:,} more lines are damaged")
        self.position = self.size
        yield True

    def _take(self, value: Any) -> None:
        match value:
            case {"id": _, "type": str(type_)} if "." in type_:
                self._hold(self._bare, parse_frame(value))
            case {"record": "event", "thread_id": str() | None as thread_id, "event": event}:
                self._hold(self._exported[thread_id], parse_event(event))
            case {"record": "header", "format": str(name)} if name == FORMAT:
                self._take_header(value)
            case {"record": "end"}:
                self._lacks_its_end = False
            case {"record": "thread", "thread": thread} | ({"type": "session_thread"} as thread):
                if info := ThreadInfo.read(thread):
                    self.has_details = True
                    self._session.threads.update(info)
            case {"record": record} if "type" not in value:
                self._report(f"a record is not one of an export's ({one_line(str(record), 40)!r})")
            case {"type": "session"}:
                self._take_session(value)
            case {"data": list(items)} if "." not in str(value.get("type")):
                for item in items:
                    self._take(item)
            case {"type": "error", "error": _} if "id" not in value:
                self._report("it holds an error reply from the service")
            case Damage(line, why):
                self._report(f"line {line} {why}")
            case _:
                self._hold(self._bare, parse_frame(value))

    def _hold(self, frames: list[Frame], frame: Frame | None) -> None:
        if isinstance(frame, Event):
            self.has_events = self.has_events or "." in frame.type
            self._session.store(frame)
        if frame:
            frames.append(frame)

    def _take_header(self, header: dict[str, Any]) -> None:
        if (version := header.get("version")) not in (VERSION, str(VERSION)):
            raise Unreadable(
                f"{self.path} is a version {version!r} export, and this session-monitor reads "
                f"version {VERSION}: upgrade it."
            )
        self._lacks_its_end = True
        self._take_session(header.get("session"))

    def _take_session(self, value: Any) -> None:
        if info := SessionInfo.read(value):
            if (known := self._session.info) and known.id != info.id:
                ids = ", ".join(sorted((known.id, info.id)))
                raise Unreadable(f"These files hold different sessions ({ids}): replay one.")
            self.has_details, self._session.id = True, info.id
            self._session.update(info)

    def _report(self, problem: str) -> None:
        self.first_problem = self.first_problem or problem
        if len(self._problems) < _MOST_PROBLEMS:
            self._problems.append(f"{self.path}: {problem}")
        else:
            self._unreported += 1


def _add(
    session: Session, thread: Thread, frames: list[Frame], delivery: Delivery
) -> Iterator[None]:
    for start in range(0, len(frames), _STEP):
        step = frames[start : start + _STEP]
        for are_events, stretch in groupby(step, lambda frame: isinstance(frame, Event)):
            if are_events:
                session.add(
                    thread, [frame for frame in stretch if isinstance(frame, Event)], delivery
                )
            else:
                for frame in stretch:
                    session.add_frame(thread, frame, delivery)
        yield


def _source_of(frames: list[Frame], session: Session) -> Thread:
    """The thread of a captured stream. A child's stream has only that child's status events."""
    events = [frame for frame in frames if isinstance(frame, Event)]
    named = {event.thread_id for event in events if event.kind is bodies.ThreadStatus}
    on_primary = any(
        event.kind in _ONLY_ON_THE_PRIMARY or (event.type in bodies.CALL_TYPES and event.thread_id)
        for event in events
    )
    if on_primary or len(named) != 1:
        return session.primary
    return session.threads.child(named.pop() or "")


def _is_newest_first(frames: list[Frame]) -> bool:
    """Whether most timestamps run backwards. A few do so even in a file that is oldest first."""
    times = [frame.at for frame in frames if isinstance(frame, Event) and frame.at]
    return sum((later > earlier) - (later < earlier) for earlier, later in pairwise(times)) < 0
