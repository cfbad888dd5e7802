"""A session's files: what its agents delivered, and what a client uploaded."""

import mimetypes
from dataclasses import dataclass

from .stamps import format_time
from .wire import Json


@dataclass
class File:
    id: str
    session_id: str
    filename: str
    content: bytes
    created_at: int
    downloadable: bool

    def as_json(self) -> Json:
        return {
            "type": "file",
            "id": self.id,
            "filename": self.filename,
            "mime_type": mimetypes.guess_type(self.filename)[0] or "application/octet-stream",
            "size_bytes": len(self.content),
            "created_at": format_time(self.created_at),
            "downloadable": self.downloadable,
            "scope": {"type": "session", "id": self.session_id},
        }
