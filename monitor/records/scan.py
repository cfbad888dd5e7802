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
_NEXT_ITEM = re.compile(r"\}, ?(?=\{)")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Damage:
    line: int
    why: str


def scan(text: str) -> Iterator[Any]:
    """Yields each JSON object, and a Damage for each place where one should have been."""
    position, line, counted_to, damaged, reported = 0, 1, 0, False, 0
    while (position := _after_filler(text, position)) < len(text):
        line_end = end if (end := text.find("\n", position)) >= 0 else len(text)
        try:
            value, position = _value_at(text, position, line_end)
        except ValueError as error:
            line, counted_to = line + text.count("\n", counted_to, position), position
            # The further lines of an event that is spread over several are not damage of their own.
            if line != reported and not (damaged and text.endswith(("  ", "\t"), 0, position)):
                reported = line
                yield Damage(line, _why(text, position, error))
            position, damaged = _next_try(text, position, line_end), True
        else:
            if not damaged or _stands_alone(value):
                damaged = False
                yield value
    if not damaged and _stops_short(text):
        yield Damage(text.rstrip().count("\n") + 1, "is cut off")


def _next_try(text: str, start: int, line_end: int) -> int:
    """The next line or, in an array that is all on one line, what may be its next item."""
    is_an_item = text[max(start - 2, 0) : start].rstrip(" ").endswith((",", "["))
    following = _NEXT_ITEM.search(text, start, line_end) if is_an_item else None
    return following.end() if following else line_end


def _stops_short(text: str) -> bool:
    """An array that never closes, or a frame that has a name and no data."""
    text = text.strip("\ufeff \t\n")
    last_line = text.rpartition("\n")[2]
    return (text.startswith("[") and not text.endswith("]")) or last_line.startswith("event:")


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
    type_ = str(value.get("type"))
    return "record" in value or "." in type_ or type_.startswith(("event_", "session"))


def _why(text: str, start: int, error: ValueError) -> str:
    if text[start] != "{":
        return "is not JSON"
    ran_out = isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated")
        or _after_filler(text, error.pos + len("false")) >= len(text)
    )
    return "is cut off" if ran_out else "is not valid JSON"
