"""JSON as the service sends it, and the limits on one event."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 256

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]')
_YEAR_3000 = 32_503_680_000


class Model(BaseModel):
    """Unknown fields are ignored, and a schema is built when first used, to start sooner."""

    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())


def loads(text: str) -> Any:
    """Parse a page or a frame, even if one event in it nests deeper than Python can follow."""
    try:
        return json.loads(text)
    except RecursionError:
        return json.loads("".join(_down_to(MAX_DEPTH + 8, text)))


def _down_to(limit: int, text: str) -> Iterator[str]:
    """The text without its deepest levels. Enough stay for the event to be past the limit."""
    depth = kept_from = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in "[{":
            depth += 1
            if depth == limit:
                yield text[kept_from : token.start()] + '"(nested too deeply to keep)"'
        elif token[0] in "]}":
            if depth == limit:
                kept_from = token.end()
            depth -= 1
    if depth < limit:
        yield text[kept_from:]


def depth_of(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [
            child for item in level for child in (item.values() if isinstance(item, dict) else item)
        ]
    return depth


def seconds(timestamp: Any) -> float | None:
    """Seconds since the epoch, or None for anything that is not a believable timestamp."""
    try:
        moment = datetime.fromisoformat(timestamp)
    except (TypeError, ValueError):
        return None
    at = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return at if 0 < at < _YEAR_3000 else None


def timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat().replace("+00:00", "Z")
