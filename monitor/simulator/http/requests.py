"""What a client sent."""

from dataclasses import dataclass
from typing import Any

from multidict import CIMultiDictProxy, MultiMapping


@dataclass
class Request:
    method: str
    path: str
    query: MultiMapping[str]
    headers: CIMultiDictProxy[str]
    body: Any
