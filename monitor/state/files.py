"""The files that threads have changed, as far as their `write` and `edit` calls tell.

Threads share one filesystem. Only calls that succeeded count, and a child's results are on its own
thread, so nothing is known of a child that has not been read. What `bash` changes cannot be seen.
"""

import posixpath
import weakref
from bisect import insort
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.activity import Stage, stage
from monitor.state.calls import Call
from monitor.state.changes import derived
from monitor.state.session import Session
from monitor.state.threads import Thread

_STRIDE = 5000  # events indexed per step
_MOST_EDITS = 500  # edits applied to reconstruct a file's content
_LARGEST = 2**24  # characters of content

_CHANGING = ("write", "edit")
_order = attrgetter("at", "call_id")


class Touch(NamedTuple):
    """A call that read, wrote or edited a file, and succeeded."""

    call_id: str
    tool: str
    thread: Thread
    at: float  # when its result came


class Clash(NamedTuple):
    change: Touch  # the other thread's
    seen: Touch | None  # when this thread last read or changed the file, if it ever did


class FileContent(NamedTuple):
    text: str | None
    why_unknown: str = ""  # where there is no text; it follows "its content is not known:"


@dataclass(eq=False)
class File:
    path: str
    changes: list[Touch] = field(default_factory=list)  # oldest first
    authors: set[Thread] = field(default_factory=set)
    seen: dict[Thread, Touch] = field(default_factory=dict)  # each thread's latest
    whole: Touch | None = None  # the latest call that showed all of it
    content: FileContent | None = None  # once it has been asked for

    @property
    def last(self) -> Touch:
        return self.changes[-1]

    def add(self, touch: Touch, *, is_whole: bool) -> None:
        self.seen[touch.thread] = max(touch, self.seen.get(touch.thread, touch), key=_order)
        if is_whole:
            self.whole = max(touch, self.whole or touch, key=_order)
        if touch.tool in _CHANGING:
            insort(self.changes, touch, key=_order)
            self.authors.add(touch.thread)
        self.content = None


class _Attempt(NamedTuple):
    path: str
    tool: str
    is_whole: bool


class Files:
    """An index of changed files, built a step at a time. Get it from `files_of`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._start()

    def _start(self) -> None:
        self.changed: dict[str, File] = {}  # by path
        self.change_count = 0
        self._by_name: dict[str, dict[str, File]] = {}
        self._attempts: dict[str, _Attempt] = {}  # whose results have not been read
        self._looked_at: dict[Thread, int] = {}
        self._approvals = weakref.ref(self._session.approvals)

    @property
    def behind(self) -> int:
        """How many of the events that have been read are not indexed yet."""
        arrived = sum(len(thread.transcript.arrivals) for thread in self._session.threads.all)
        return arrived - sum(self._looked_at.values())

    def clash(self, call: Call) -> Clash | None:
        """Another thread's change to the file that this call changes, if the caller has not seen
        it."""
        use, thread = call.use, self._session.approvals.thread_of(call)
        path = use.input.get("file_path")
        if use.tool not in _CHANGING or not isinstance(path, str):
            return None
        if (file := self.changed.get(_normal(path))) is None or file.last.thread is thread:
            return None
        seen = file.seen.get(thread)
        return Clash(file.last, seen) if seen is None or seen.at < file.last.at else None

    def named(self, path: str) -> list[File]:
        """The changed files that a command may mean by a path, the latest changed first.

        The working folder is not known, so a relative path may be any that ends like it.
        """
        path = _normal(path)
        alike = self._by_name.get(posixpath.basename(path), {}).values()
        found = (file for file in alike if file.changes and may_be_one(path, file.path))
        return sorted(found, key=lambda file: _order(file.last), reverse=True)

    def content(self, file: File) -> FileContent:
        """As last seen: the last write or whole read, with the edits since."""
        file.content = file.content or self._pieced_together(file)
        return file.content

    def call(self, touch: Touch) -> Call:
        return self._session.approvals.calls[touch.call_id]

    def _pieced_together(self, file: File) -> FileContent:
        if (whole := file.whole) is None:
            return FileContent(None, "it was edited, but never written or read whole")
        edits = [each for each in file.changes[-_MOST_EDITS - 1 :] if _order(each) > _order(whole)]
        if len(edits) > _MOST_EDITS:
            return FileContent(None, f"it has been edited more than {_MOST_EDITS} times")
        if not isinstance(text := self._shown_by(whole), str):
            return FileContent(None, f"its last {whole.tool} holds no text")
        for edit in edits:
            match given := self.call(edit).use.input:
                case {"old_string": str(old), "new_string": str(new)} if old and old in text:
                    times = text.count(old) if given.get("replace_all") else 1
                case _:
                    return FileContent(
                        None, "an edit does not fit it, so something else changed it"
                    )
            if len(text) + times * (len(new) - len(old)) > _LARGEST:
                return FileContent(None, "it is too large")
            text = text.replace(old, new, times)
        return FileContent(text)

    def _shown_by(self, touch: Touch) -> object:
        if touch.tool == "write":
            return self.call(touch).use.input.get("content")
        result = self._session.approvals.result(touch.call_id)
        if not (result and isinstance(body := result.body, bodies.Content)):
            return None
        is_text = all(block.text is not None for block in body.content or ())
        return _unnumbered(body.text) if is_text else None

    def read_on(self) -> None:
        if self._approvals() is not self._session.approvals:  # the session has been trimmed
            self._start()
        left = _STRIDE
        for thread in self._session.threads.all:
            start = self._looked_at.get(thread, 0)
            entries = thread.transcript.arrivals[start : start + left]
            for entry in entries:
                self._look_at(entry.event)
            self._looked_at[thread] = start + len(entries)
            left -= len(entries)

    def _look_at(self, event: Event) -> None:
        approvals = self._session.approvals
        if event.type == "agent.tool_use" and not event.excess:
            is_first_copy = approvals.calls[event.id].event is event
            if is_first_copy and (attempt := _attempt(event)):
                self._attempts[event.id] = attempt
        call_id = event.call_id or event.id
        if call_id in self._attempts and (result := approvals.result(call_id)):
            (path, tool, is_whole), call = self._attempts.pop(call_id), approvals.calls[call_id]
            if stage(self._session, call) is Stage.RAN:
                at = result.at or call.event.at or 0
                self._add(path, Touch(call.id, tool, approvals.thread_of(call), at), is_whole)

    def _add(self, path: str, touch: Touch, is_whole: bool) -> None:
        alike = self._by_name.setdefault(posixpath.basename(path), {})
        file = alike[path] = alike.get(path) or File(path)
        file.add(touch, is_whole=is_whole)
        if touch.tool in _CHANGING:
            self.changed[path] = file
            self.change_count += 1


def files_of(session: Session) -> Files:
    """Each call indexes one more step, so in a long session repeat until `behind` is 0."""
    files = _index(session)
    files.read_on()
    return files


@derived()
def _index(session: Session) -> Files:
    return Files(session)


def _attempt(call: Event) -> _Attempt | None:
    match call.raw:
        case {"name": "read" | "write" | "edit" as tool, "input": {"file_path": str(path), **rest}}:
            is_whole = tool == "write" or (tool == "read" and not any(rest.values()))
            return _Attempt(_normal(path), tool, is_whole)
    return None


def _normal(path: str) -> str:
    return posixpath.normpath(path).replace("//", "/")  # normpath keeps two leading slashes


def may_be_one(one: str, other: str) -> bool:
    """Whether two normalised paths, either of which may be relative, can name the same file."""
    return one == other or _ends_with(one, other) or _ends_with(other, one)


def _ends_with(path: str, relative: str) -> bool:
    known = "/".join(part for part in relative.removeprefix("~/").split("/") if part != "..")
    return not relative.startswith("/") and f"/{path}".endswith(f"/{known}")


def _unnumbered(text: str) -> str:
    """A read may number its lines, as `cat -n` does."""
    rows = [row.partition("\t") for row in text.removesuffix("\n").split("\n")]
    if all(tab and start.strip() == str(n) for n, (start, tab, _) in enumerate(rows, 1)):
        return "".join(f"{rest}\n" for _, _, rest in rows)
    return text
