"""What a session has produced, for the screens: the files that it changed, and its outputs."""

import asyncio
import posixpath
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from math import inf
from pathlib import Path
from typing import NamedTuple

from monitor.actions.outputs import NotSaved, Output, list_outputs, preview, safe_name, save
from monitor.api.errors import ServiceError
from monitor.records.replay import Replay
from monitor.state.activity import is_read
from monitor.state.changes import Topic
from monitor.state.files import Files, files_of
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import Tasks
from monitor.text import counted

OUTPUTS = "/mnt/session/outputs/"

_RELISTING = 5.0  # seconds, while the outputs are on screen
_AFTER_THE_END = (0, 5, 20, 60)  # an output is listed some seconds after it is written


class OutputPreview(NamedTuple):
    text: str | None = None
    why_not: str = "Loading…"


class Results:
    """Fetches only what a screen asks for. Files being saved are listed in `under_way`."""

    def __init__(self, source: LiveSession | Replay, tasks: Tasks, under_way: list[Path]) -> None:
        self.session, self._tasks, self._under_way = source.session, tasks, under_way
        self._live = source if isinstance(source, LiveSession) else None
        self._from = self._live.history.client if self._live else _Log(self.session)
        self.outputs: list[Output] | None = None  # None until they have been listed
        self.trouble: str | None = None  # why listing them failed
        self.saving: dict[str, int] = {}  # bytes so far, by the output's id
        self.saved: dict[str, Path] = {}
        self._listed_at = -inf
        self._listing: asyncio.Task[None] | None = None
        self._previewing: tuple[Output, asyncio.Task[None]] | None = None
        self.preview = OutputPreview()
        self._unread: list[Thread] = []
        self._threads_have_changed = self.session.changes.watch(Topic.THREADS, Topic.STATUS)

    @property
    def is_replayed(self) -> bool:
        return self._live is None

    @property
    def unread(self) -> list[Thread]:
        """The threads whose history is not fully read, and so may have changed more files."""
        session = self.session
        threads = session.threads.all if self._threads_have_changed() else self._unread
        self._unread = [thread for thread in threads if not is_read(session, thread)]
        return self._unread

    @property
    def folder(self) -> Path:
        """A new folder: in the current one, an agent could pick a file name that gets run."""
        return Path(re.sub(r"[^\w-]", "_", self.session.id) + "-outputs")

    def want_outputs(self, now: float, ended_at: float | None = None) -> None:
        """List the outputs every so often or, given the time of the end, a few times after it."""
        if isinstance(self._from, _Log):
            self.outputs = self._from.outputs()
            return
        if ended_at is None or self._listed_at == -inf:
            is_due = now - self._listed_at >= _RELISTING
        else:
            is_due = any(self._listed_at < ended_at + wait <= now for wait in _AFTER_THE_END)
        if is_due and (self._listing is None or self._listing.done()):
            self._listed_at, self._listing = now, self._tasks.start(self._list())

    async def _list(self) -> None:
        assert self._live
        try:
            self.outputs = await list_outputs(self._live.history.client, self.session.id)
            self.trouble = None
        except ServiceError as error:
            self.trouble = str(error)
        self.session.changes.announce()

    def want_preview(self, output: Output) -> None:
        """Fetch it into `preview`, in place of the one wanted before."""
        if not (self._previewing and self._previewing[0] == output):
            if self._previewing:
                self._previewing[1].cancel()
            self.preview = OutputPreview()
            self._previewing = output, self._tasks.start(self._fetch_preview(output))

    async def _fetch_preview(self, output: Output) -> None:
        try:
            text = await preview(self._from, output)
            self.preview = OutputPreview(text, "It is not text, so there is no preview.")
        except ServiceError as error:
            self.preview = OutputPreview(None, f"There is no preview. {error}")
        self.session.changes.announce()

    def save(self, outputs: Iterable[Output]) -> None:
        wanted = [output for output in outputs if output.id not in self.saving]
        self.saving |= {output.id: 0 for output in wanted}
        self._tasks.start(self._save_each(wanted))

    async def _save_each(self, outputs: list[Output]) -> None:
        paths, failures = [], []
        for output in outputs:
            try:
                paths.append(await self._save(output))
            except NotSaved as error:
                failures.append(str(error))
        if failures:
            more = f" Nor were {len(failures) - 1:,} more." if failures[1:] else ""
            self._tasks.tell(failures[0] + more, bad=True)
        elif paths:
            several = f"{counted(len(paths), 'output')} in {self.folder}"
            self._tasks.tell(f"Saved {several if paths[1:] else paths[0]}")

    async def _save(self, output: Output) -> Path:
        def progress(done: int) -> None:
            self.saving[output.id] = done
            self.session.changes.announce()

        self._under_way.append(meant := self.folder / safe_name(output.filename))
        try:
            self.saved[output.id] = await save(self._from, output, self.folder, progress)
            return self.saved[output.id]
        finally:
            self._under_way.remove(meant)
            del self.saving[output.id]
            self.session.changes.announce()


class _Log:
    """The outputs of a replay: the files that its calls wrote to the outputs folder."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._outputs: list[Output] = []
        self._changes = 0

    def outputs(self) -> list[Output]:
        if (files := files_of(self._session)).change_count != self._changes:
            self._changes, self._outputs = files.change_count, list(_outputs_among(files))
        return self._outputs

    @asynccontextmanager
    async def download(self, file_id: str) -> AsyncIterator[AsyncIterator[bytes]]:
        files = files_of(self._session)
        text, why = files.content(files.changed[file_id])
        if text is None:
            raise ServiceError(f"The log does not hold its content: {why}.")

        async def chunks() -> AsyncIterator[bytes]:
            yield _encoded(text)

        yield chunks()


def _outputs_among(files: Files) -> Iterable[Output]:
    delivered = (file for path, file in files.changed.items() if path.startswith(OUTPUTS))
    for file in sorted(delivered, key=lambda file: file.changes[0].at):
        text = files.content(file).text
        yield Output.model_construct(
            id=file.path,
            filename=posixpath.basename(file.path),
            size_bytes=None if text is None else len(_encoded(text)),
            created_at=file.last.at,
        )


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")  # JSON can hold half of a surrogate pair
