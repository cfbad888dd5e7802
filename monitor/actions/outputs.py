"""The files that a session delivered. Agents choose their names, so a name is never a path."""

import asyncio
import codecs
import os
import re
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from itertools import count
from pathlib import Path
from typing import Protocol

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.protocol.resources import Fetched
from monitor.text import MARK, chunks_without_secrets, visible, without_secrets

PREVIEW_BYTES = 64 * 1024

_STEM_BYTES, _SUFFIX_BYTES = 200, 30  # of the 255 that file systems allow, with room for a number


class Output(Fetched):
    filename: str = ""
    mime_type: str | None = None
    size_bytes: int | None = None
    downloadable: bool | None = None


class Downloader(Protocol):
    """The service, or a saved log."""

    def download(self, file_id: str) -> AbstractAsyncContextManager[AsyncIterator[bytes]]: ...


class NotSaved(ServiceError):
    """Its text names the file and says why."""


async def list_outputs(client: Client, session_id: str) -> list[Output]:
    """Oldest first, and without the files that were uploaded to the session."""
    listed = [Output.read(raw) async for page in client.files(session_id) for raw in page.items]
    outputs = {each.id: each for each in listed if each and each.downloadable}
    return sorted(outputs.values(), key=lambda each: each.created_at or 0)


async def preview(source: Downloader, output: Output, limit: int = PREVIEW_BYTES) -> str | None:
    """The text of its first `limit` bytes, made safe to show. None if it is not UTF-8 text."""
    start = b""
    async with source.download(output.id) as chunks:
        async for chunk in chunks_without_secrets(chunks):
            if len(start := start + chunk) >= limit:
                break
    try:  # unlike bytes.decode, this accepts a last character that was cut in two
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(start[:limit])
    except UnicodeError:
        return None
    return None if "\0" in text else visible(text)


async def save(
    source: Downloader, output: Output, folder: Path, progress: Callable[[int], None]
) -> Path:
    """Save to a new file in the folder, atomically. `progress` gets the bytes written so far."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".session-monitor-") as drafts:
            draft = Path(drafts, "draft")
            await _download(source, output, draft, progress)
            return draft.replace(_claim(folder, output.filename))
    except (OSError, ServiceError) as error:
        why = (
            f"Cannot write in {folder}: {error.strerror}." if isinstance(error, OSError) else error
        )
        raise NotSaved(f"{safe_name(output.filename)} was not saved. {why}") from None


async def _download(
    source: Downloader, output: Output, path: Path, progress: Callable[[int], None]
) -> None:
    path.touch(0o600)
    with path.open("wb") as file:
        async with source.download(output.id) as chunks:
            async for chunk in chunks_without_secrets(chunks, same_size=True):
                file.write(chunk)
                progress(file.tell())
        if file.tell() < (output.size_bytes or 0):
            raise ServiceError(
                f"Only {file.tell():,} of its {output.size_bytes:,} bytes came: try again."
            )
        file.flush()
        await asyncio.to_thread(os.fsync, file.fileno())


def _claim(folder: Path, filename: str) -> Path:
    """Creates an empty file under the first name that no file, folder or link has."""
    stem, suffix = os.path.splitext(safe_name(filename))
    numbers = count(2)
    path = folder / f"{stem}{suffix}"
    while True:
        try:
            path.touch(0o600, exist_ok=False)
        except FileExistsError:
            path = folder / f"{stem}-{next(numbers)}{suffix}"
        else:
            return path


def safe_name(filename: str) -> str:
    """A single path component that is not hidden, not a flag, and safe to paste into a shell."""
    base = re.split(r"[/\\]", without_secrets(filename).rstrip("/\\"))[-1].strip()
    shown = MARK.sub("_", visible(base, exact=True)).replace("\n", "_")
    stem, suffix = os.path.splitext(re.sub(r"""^[.~-]|[`$&|;<>:"'*?!]""", "_", shown) or "output")
    return _cut(stem, _STEM_BYTES) + _cut(suffix, _SUFFIX_BYTES)


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
