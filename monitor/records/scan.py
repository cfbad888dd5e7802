"""Finds the JSON objects in a saved file, in little memory, and continues after damage.

JSON Lines, an array, a page and an SSE capture differ only in the text between the values. So one
reader skips that text and leaves the values to `json`.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from monitor.protocol.wire import MAX_BYTES, Json, loads

_STRIDE = 2**16  # characters, or about a hundred events
_FIELD = r'"\w++"\s*+:\s*+(?:"[^"\n]*+"|\w++)[\s,]*+'
_BETWEEN = re.compile(
    rf"[\s\ufeff,]++|[\[\]]"  # an array's punctuation
    rf"|data:|(?:event|id|retry|):.*+\n?"  # SSE fields and comments
    rf"|(?:{_FIELD})*+\}}"  # the end of a page
)
_PAGE_START = re.compile(rf'\{{\s*+(?:{_FIELD})*"data"\s*+:\s*+(?=\[)')
_NEXT_LINE = re.compile(r"\n")
_NEXT_ITEM = re.compile(r"\n|\}(?=, ?\{)")
_PART_OF_A_WORD = re.compile(r"[\w.+\\-]{0,12}+\s*+")
_DECODER = json.JSONDecoder()
_TOO_LARGE = f"holds an event larger than {MAX_BYTES // 2**20} MiB, so the queue may be incomplete"


@dataclass
class Damage(Exception):
    line: int
    why: str


def scan(file: TextIO) -> Iterator[Json | Damage | None]:
    """Yields each object, a Damage where one should have been, and None between short steps."""
    window = _Window(file)
    gap, open_arrays, damage = "", 0, None
    while window.has_more:
        if window.slide():
            yield None
        elif between := window.take(_BETWEEN):
            gap = between
            open_arrays += (gap == "[") - (gap == "]")
        else:
            is_an_item = gap.rstrip(" ").endswith((",", "["))
            try:
                value = window.take_object(may_share_its_line=is_an_item)
            except Damage as found:
                # The further lines of an event that is spread over several are the same damage.
                if not (damage and (damage.line == found.line or gap.endswith(("  ", "\t")))):
                    yield found
                damage, open_arrays = Damage(found.line, found.why), 0
                yield from window.skip_to(_NEXT_ITEM if is_an_item else _NEXT_LINE)
            else:
                if value is not None and (not damage or _stands_alone(value)):
                    damage = None
                    yield value
            gap = ""
    if not damage and (open_arrays > 0 or gap.startswith("event:")):
        yield Damage(window.last_line, "is cut off")


def _stands_alone(value: Json) -> bool:
    """After damage, an object can be a mere piece of the broken event, such as a content block."""
    type_ = str(value.get("type"))
    is_a_page = isinstance(value.get("data"), list)
    return is_a_page or "record" in value or "." in type_ or type_.startswith(("event_", "session"))


class _Window:
    """The part of a file that is being read: a stride or two, or as much as one value needs."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text, self._at, self._lines_before = "", 0, 0
        self._has_the_end = False
        self._widen(2 * _STRIDE)

    @property
    def has_more(self) -> bool:
        return self._at < len(self._text) or not self._has_the_end

    @property
    def last_line(self) -> int:
        return self._lines_before + self._text.rstrip().count("\n") + 1

    def slide(self) -> bool:
        """Once a stride has been taken, drop it and read another."""
        if is_due := self._at >= min(_STRIDE, len(self._text)):
            self._widen(2 * _STRIDE)
        return is_due

    def take(self, pattern: re.Pattern[str]) -> str | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found[0] if found else None

    def skip_to(self, pattern: re.Pattern[str]) -> Iterator[None]:
        while not (found := pattern.search(self._text, self._at)) and not self._has_the_end:
            self._at = max(self._at, len(self._text) - len("}, "))
            self._widen(2 * _STRIDE)
            yield None
        self._at = found.end() if found else len(self._text)

    def take_object(self, *, may_share_its_line: bool) -> Any:
        """None for a page that is long or damaged: it is entered, and read an item at a time."""
        if self._text[self._at] != "{":
            raise self._damage("is not JSON")
        while True:
            try:
                return self._decode()
            except ValueError as error:
                ran_out = _ran_out(error)
            if self.take(_PAGE_START):
                return None
            if not ran_out or self._has_the_end:
                raise self._damage("is cut off" if ran_out else "is not valid JSON")
            if (size := len(self._text) - self._at) >= MAX_BYTES:
                raise self._damage(_TOO_LARGE)
            if may_share_its_line or self._text.find("\n", self._at) >= 0:
                self._widen(min(4 * size + _STRIDE, MAX_BYTES + _STRIDE))
            else:
                self._finish_the_line(MAX_BYTES - size)

    def _finish_the_line(self, room: int) -> None:
        """A line is measured before it is parsed, which can take 25 times its size."""
        pieces = [self._text]
        while not (self._has_the_end or pieces[-1].endswith("\n")):
            if room < 0:
                raise self._damage(_TOO_LARGE)
            pieces.append(self._file.readline(_STRIDE))
            room, self._has_the_end = room - len(pieces[-1]), not pieces[-1]
        self._text = "".join(pieces)

    def _decode(self) -> Any:
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except RecursionError:
            line = self._text[self._at :].partition("\n")[0]
            value = loads(line)
            self._at += len(line)
        return value

    def _widen(self, size: int) -> None:
        self._lines_before += self._text.count("\n", 0, self._at)
        self._text, self._at = self._text[self._at :], 0
        if (wanted := size - len(self._text)) > 0:
            more = self._file.read(wanted)
            self._has_the_end = len(more) < wanted
            # SSE lets one frame's data run over several lines.
            self._text = (self._text + more).replace("\ndata:", "\n")

    def _damage(self, why: str) -> Damage:
        return Damage(self._lines_before + self._text.count("\n", 0, self._at) + 1, why)


def _ran_out(error: ValueError) -> bool:
    """Whether the error is only that the text ended inside a string, a word or an escape."""
    return isinstance(error, json.JSONDecodeError) and bool(
        error.msg.startswith("Unterminated") or _PART_OF_A_WORD.fullmatch(error.doc, error.pos)
    )
