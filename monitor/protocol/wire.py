"""JSON as the service sends it, and the limits on one event."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

Json = dict[str, Any]

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 256

_KEPT_DEPTH = MAX_DEPTH + 8  # deep enough that the pruned event still exceeds the limit
_NOT_KEPT = "(nested too deeply to keep)"
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]')
_YEAR_2500 = 16_725_225_600  # in nanoseconds, it still fits 64 bits


class Model(BaseModel):
    """Unknown fields are ignored, and a schema is built when first used, to start sooner."""

    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())

    @classmethod
    def from_valid_fields(cls, raw: Any, essential: tuple[str, ...] = ()) -> Self:
        """Leave out the fields that do not validate. Raises if one is required or `essential`."""
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            faulty = {problem["loc"][0] for problem in error.errors() if problem["loc"]}
            if not faulty or faulty.intersection(essential):
                raise
            return cls.model_validate({k: v for k, v in raw.items() if k not in faulty})


def loads(text: str) -> Any:
    """Parse a page or a frame, even if one event in it nests deeper than Python can follow."""
    try:
        return json.loads(text)
    except RecursionError:
        return json.loads("".join(_down_to(_KEPT_DEPTH, text)))


def _down_to(limit: int, text: str) -> Iterator[str]:
    """The text without its deepest levels."""
    depth = kept_from = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in "[{":
            depth += 1
            if depth == limit:
                yield text[kept_from : token.start()] + json.dumps(_NOT_KEPT)
        elif token[0] in "]}":
            if depth == limit:
                kept_from = token.end()
            depth -= 1
    if depth < limit:
        yield text[kept_from:]


def dumps(value: Any, **options: Any) -> str:
    """`json.dumps` that prunes deep values: Python can parse deeper nesting than it can write."""
    try:
        return json.dumps(value, **options)
    except RecursionError:
        return json.dumps(pruned(value), **options)


def pruned(value: Any, levels: int = _KEPT_DEPTH) -> Any:
    if isinstance(value, dict):
        return (
            {key: pruned(item, levels - 1) for key, item in value.items()} if levels else _NOT_KEPT
        )
    if isinstance(value, list):
        return [pruned(item, levels - 1) for item in value] if levels else _NOT_KEPT
    return value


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
    return at if 0 < at < _YEAR_2500 else None


def timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat().replace("+00:00", "Z")
