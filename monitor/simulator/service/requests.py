"""What a client sent, and where it stands in a list."""

from dataclasses import dataclass
from typing import Any, Literal

from multidict import CIMultiDictProxy, MultiMapping

Traffic = Literal["stream", "read", "post", "any"]


@dataclass
class Received:
    method: str
    path: str
    query: MultiMapping[str]
    headers: CIMultiDictProxy[str]
    body: Any
    at: float
    status: int | None = None  # None until there is a reply, and for good if it is lost

    @property
    def traffic(self) -> Traffic:
        if self.method == "POST":
            return "post"
        return "stream" if self.path.endswith("/stream") else "read"


@dataclass(frozen=True)
class Cursor:
    listing: str
    position: int | None
