"""Finds the JSON values in a saved file, however it was laid out, and goes on past damage.

One value to a line, an array, a page and an SSE capture differ only in what stands between the
values, so one reader steps over all of that.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from monitor.protocol.wire import loads

_BETWEEN = re.compile(
    r"""(?:
        [\s\ufeff,\[\]]++                             # blanks, and an array's punctuation
      | (?:event|id|retry|):[^\n]*+ | data:           # SSE fields and comments
      | \{\s*+(?:"\w++"\s*+:\s*+(?:"[^"\n]*+"|\w++)\s*+,\s*+)*"data"\s*+:\s*+\[   # a page opens
      | (?:"\w++"\s*+:\s*+(?:"[^"\n]*+"|\w++)[\s,]*+)*+\}                         # and closes
    )*+""",
    re.VERBOSE,
)
_NEXT_DATA_LINE = re.compile(r"\ndata: ?")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Damage:
    line: int
    why: str


def scan(text: str) -> Iterator[Any]:
    """Yields each JSON object, and a Damage for each place where one should have been."""
    position, line, counted_to, damaged = 0, 1, 0, False
    while (position := _after_filler(text, position)) < len(text):
        line_end = end if (end := text.find("\n", position)) >= 0 else len(text)
        try:
            value, position = _value_at(text, position, line_end)
        except ValueError:
            line, counted_to = line + text.count("\n", counted_to, position), position
            # The further lines of an event that is spread over several are not damage of their own.
            if not (damaged and text.endswith(("  ", "\t"), 0, position)):
                is_last = _after_filler(text, line_end) == len(text)
                yield Damage(line, _why(text[position], is_last=is_last))
            position, damaged = line_end, True
        else:
            if not damaged or _stands_alone(value):
                damaged = False
                yield value


def _after_filler(text: str, position: int) -> int:
    filler = _BETWEEN.match(text, position)
    return filler.end() if filler else position


def _value_at(text: str, start: int, line_end: int) -> tuple[Any, int]:
    if text[start] != "{":
        raise ValueError
    try:
        return _DECODER.raw_decode(text, start)
    except RecursionError:
        return loads(text[start:line_end]), line_end
    except ValueError:
        if not _NEXT_DATA_LINE.match(text, line_end):
            raise
    # SSE lets one frame's data run over several lines.
    frame_end = end if (end := text.find("\n\n", start)) >= 0 else len(text)
    return loads(_NEXT_DATA_LINE.sub("\n", text[start:frame_end])), frame_end


def _stands_alone(value: Any) -> bool:
    """After damage, an object can be a mere piece of the broken event, such as a content block."""
    return "record" in value or "id" in value or str(value.get("type")).startswith("event_")


def _why(first: str, *, is_last: bool) -> str:
    if first != "{":
        return "is not JSON"
    return "is cut off" if is_last else "is not valid JSON"
