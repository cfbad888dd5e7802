"""Reads saved files into the same state as a live session."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from monitor.protocol import bodies
from monitor.protocol.events import Event, Frame, parse_event, parse_frame
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.records.export import FORMAT, VERSION
from monitor.records.scan import Damage, scan
from monitor.state.order import Run
from monitor.state.session import Session
from monitor.state.threads import Thread

_ONLY_ON_THE_PRIMARY = (bodies.SessionStatus, bodies.ThreadCreated, bodies.UserMessage)


class Unreadable(Exception):
    pass


@dataclass
class Replay:
    session: Session
    problems: list[str] = field(default_factory=list)


def replay(paths: Sequence[Path]) -> Replay:
    """Raises Unreadable, with a sentence for the operator, if there is nothing to show."""
    files = [_File(path) for path in paths]
    ids = sorted({info.id for file in files for info in file.sessions})
    if len(ids) > 1:
        raise Unreadable(f"These files hold different sessions ({', '.join(ids)}): replay one.")
    empty = [file for file in files if not file.has_events]
    if len(empty) == len(files) or (empty := [f for f in empty if not (f.sessions or f.threads)]):
        hint = f" ({empty[0].problems[0].partition(': ')[2]})" if empty[0].problems else ""
        raise Unreadable(
            f"{empty[0].path} holds no events{hint}: replay takes an export, events as JSON, "
            "or a captured stream."
        )
    session = Session(ids[0] if ids else paths[0].name)
    for file in files:
        for info in file.sessions:
            session.update(info)
        for thread in file.threads:
            session.threads.update(thread)
    for file in files:
        for thread_id, events in file.exported.items():
            source = session.threads.get_or_add(thread_id) if thread_id else session.primary
            _add(session, source, events)
        if file.frames:
            _add(session, _source_of(file.frames, session), _oldest_first(file.frames))
    for each in session.threads.all:
        each.transcript.complete = True
    return Replay(session, [problem for file in files for problem in file.problems])


class _File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sessions: list[SessionInfo] = []
        self.threads: list[ThreadInfo] = []
        self.exported: defaultdict[str | None, list[Frame]] = defaultdict(list)
        self.frames: list[Frame] = []  # of a thread that the file does not name
        self.problems: list[str] = []
        self._lacks_its_end = False
        for value in scan(self._text()):
            self._take(value)
        if self._lacks_its_end:
            self.problems.append(f"{path}: the export stops before its end")

    @property
    def has_events(self) -> bool:
        frames = (self.frames, *self.exported.values())
        return any(isinstance(f, Event) and "." in f.type for each in frames for f in each)

    def _text(self) -> str:
        try:
            data = self.path.read_bytes()
            text = data.decode(json.detect_encoding(data), errors="surrogateescape")
        except OSError as error:
            raise Unreadable(f"Cannot read {self.path}: {error.strerror}.") from None
        except UnicodeError:
            raise Unreadable(f"{self.path} is not text: save it as UTF-8.") from None
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def _take(self, value: Any) -> None:
        match value:
            case Damage(line, why):
                self.problems.append(f"{self.path}: line {line} {why}")
            case {"record": "header", "format": str(name)} if name == FORMAT:
                self._take_header(value)
            case {"record": "event", "thread_id": str() | None as thread_id, "event": event}:
                self.exported[thread_id].append(parse_event(event))
            case {"record": "end"}:
                self._lacks_its_end = False
            case {"record": "thread", "thread": thread} | ({"type": "session_thread"} as thread):
                self.threads += filter(None, [ThreadInfo.read(thread)])
            case {"type": "session"}:
                self.sessions += filter(None, [SessionInfo.read(value)])
            case {"data": list(items)} if "type" not in value:
                for item in items:
                    self._take(item)
            case {"type": "error", "error": _} if "id" not in value:
                self.problems.append(f"{self.path}: it holds an error reply from the service")
            case _:
                self.frames += filter(None, [parse_frame(value)])

    def _take_header(self, header: dict[str, Any]) -> None:
        if (version := header.get("version")) != VERSION:
            raise Unreadable(
                f"{self.path} is a version {version!r} export, and this session-monitor reads "
                f"version {VERSION}: upgrade it."
            )
        self._lacks_its_end = True
        self.sessions += filter(None, [SessionInfo.read(header.get("session"))])


def _add(session: Session, thread: Thread, frames: list[Frame]) -> None:
    run = Run()
    for are_events, stretch in groupby(frames, lambda frame: isinstance(frame, Event)):
        if are_events:
            session.add(thread, [frame for frame in stretch if isinstance(frame, Event)], run)
        else:
            for frame in stretch:
                session.add_frame(thread, frame, run)
    thread.transcript.stall_previews()


def _source_of(frames: list[Frame], session: Session) -> Thread:
    """A child's stream tells of that child's status alone, and never of the session's."""
    events = [frame for frame in frames if isinstance(frame, Event)]
    named = {event.thread_id for event in events if event.kind is bodies.ThreadStatus}
    on_primary = any(
        event.kind in _ONLY_ON_THE_PRIMARY or (event.type in bodies.CALL_TYPES and event.thread_id)
        for event in events
    )
    if on_primary or len(named) != 1:
        return session.primary
    return session.threads.child(named.pop() or "")


def _oldest_first(frames: list[Frame]) -> list[Frame]:
    """History can be listed newest first. A little running backwards is normal, and not that."""
    times = [frame.at for frame in frames if isinstance(frame, Event) and frame.at]
    rises = sum((later > earlier) - (later < earlier) for earlier, later in pairwise(times))
    return frames[::-1] if rises < 0 else frames
