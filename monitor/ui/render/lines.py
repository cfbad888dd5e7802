"""Fits text to a width, and cuts long text into parts that are rendered only when looked at."""

import re
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.text import Text

from monitor.text import BLANK_MARK, MARK, fold_blanks, visible, without_secrets

CHUNK = 2000  # characters in one part: a millisecond or two of rendering

_KEPT = 40_000  # rows and spans, of all parts together
_CONSOLE = Console(legacy_windows=False)

Piece = str | Text | tuple[str, str]
Highlighter = Callable[[Text], None]


@dataclass(frozen=True)
class TextFrame:
    """The room that text has, and the search to highlight in it."""

    width: int
    pattern: re.Pattern[str] | None = None

    def narrowed(self, by: int) -> "TextFrame":
        return TextFrame(max(self.width - by, 2), self.pattern)


@dataclass
class Part:
    source: str  # what it shows, so that a match or a size is known without rendering
    render: Callable[[], list[Text]]

    @cached_property
    def lines(self) -> list[Text]:
        lines = self.render()
        _rendered.add(self, sum(1 + len(each.spans) for each in lines))
        return lines


class _Rendered:
    """The oldest parts give up their lines, so reading through a long text keeps little."""

    def __init__(self) -> None:
        self._parts: deque[tuple[weakref.ref[Part], int]] = deque()
        self._size = 0

    def add(self, part: Part, size: int) -> None:
        while self._size > _KEPT:
            oldest, its_size = self._parts.popleft()
            self._size -= its_size
            if still_in_use := oldest():
                vars(still_in_use).pop("lines", None)
        self._parts.append((weakref.ref(part), size + 1))
        self._size += size + 1


_rendered = _Rendered()


def ready(*lines: Text) -> Part:
    return Part("\n".join(line.plain for line in lines), lambda: list(lines))


def line(*pieces: Piece) -> Text:
    return Text.assemble(*pieces)


def underlaid(text: Text, style: str) -> Text:
    text = text.copy()
    text.stylize_before(style)
    return text


def fit(text: Text, width: int, *, pad: bool = False) -> Text:
    if (length := text.cell_len) == width or (length < width and not pad):
        return text
    text = text.copy() if width > 0 else Text()
    text.truncate(max(width, 1), overflow="ellipsis", pad=pad and width > 0)
    return text


def column(words: str, width: int) -> str:
    """Padded or shortened to the width. A thread's number is the last thing to go."""
    if cell_len(words) <= width:
        return set_cell_size(words, width)
    number = found[0] if (found := re.search(r" #\d+$", words)) else ""
    return set_cell_size(
        set_cell_size(words, max(width - len(number) - 1, 0)) + "…" + number, width
    )


def at_most(words: str, width: int) -> str:
    return column(words, min(cell_len(words), width))


def spread(left: Text, right: Text, width: int) -> Text:
    """One at each end of the line. The left gives way."""
    right = fit(right, width)
    room = width - right.cell_len
    return line(fit(left, room - bool(right), pad=True), " " * bool(right and room), right)


def joined(pieces: list[Piece], between: Piece = (" · ", "muted")) -> Text:
    return line(*[each for piece in pieces for each in (between, piece)][1:])


def highlighted(text: Text, frame: TextFrame) -> Text:
    for pattern, style in ((MARK, "mark"), (BLANK_MARK, "warning"), (frame.pattern, "match")):
        for found in pattern.finditer(text.plain) if pattern else ():
            text.stylize(style, *found.span())
    return text


def wrap(text: Text, frame: TextFrame) -> list[Text]:
    """Break between words."""
    text = highlighted(text, frame)
    if "\n" not in text.plain and text.cell_len <= frame.width:
        return [text]
    return list(text.wrap(_CONSOLE, max(frame.width, 2), overflow="fold"))


def hung(lines: list[Text], first: Piece, rest: Piece | None = None) -> list[Text]:
    """Put one thing before the first line, and another (or as many spaces) before the rest."""
    rest = " " * line(first).cell_len if rest is None else rest
    return [line(rest if index else first, each) for index, each in enumerate(lines)]


def chop(text: Text, width: int) -> list[Text]:
    """Break one line, between words if they fit. A space at a break is marked, to be seen."""
    if text.cell_len <= width:
        return [text]
    pieces = [""]
    for word in re.findall(r"[^ ]+ ?| ", text.plain):
        if cell_len(pieces[-1] + word) <= width:
            pieces[-1] += word
        elif cell_len(word) <= width:
            pieces.append(word)
        else:
            pieces[-1:] = chop_cells(pieces[-1] + word, width)
    text.plain = "".join(re.sub(r"^ | $", "␣", piece) for piece in pieces)
    return list(text.divide(list(accumulate(map(len, pieces)))[:-1]))


def chunks(text: str) -> Iterator[tuple[str, bool]]:
    """Stretches that end at a line's end where they can, and whether each starts mid-line."""
    start, mid_line = 0, False
    while len(text) - start > CHUNK:
        cut = text.rfind("\n", start, start + CHUNK)
        yield text[start : cut if cut >= 0 else start + CHUNK], mid_line
        start, mid_line = (cut + 1, False) if cut >= 0 else (start + CHUNK, True)
    yield text[start:], mid_line


def prose(text: str, frame: TextFrame, style: str = "") -> list[Part]:
    def render(chunk: str) -> list[Text]:
        return wrap(line((visible(fold_blanks(chunk.removesuffix("\r"))), style)), frame)

    return [Part(chunk, partial(render, chunk)) for chunk, _ in chunks(without_secrets(text))]


def exact(
    text: str, frame: TextFrame, sign: str = " ", style: str = "", colour: Highlighter | None = None
) -> list[Part]:
    """Every character, with each line after its sign and each continued row after a ↪."""

    def render(chunk: str, mid_line: bool) -> list[Text]:
        shown = line((visible(chunk, exact=True), style))
        if mid_line and shown.plain.startswith(" "):
            shown.plain = "␣" + shown.plain[1:]
        if colour:
            colour(shown)
        rows = []
        for index, each in enumerate(highlighted(shown, frame).split("\n", allow_blank=True)):
            first = "↪" if mid_line and not index else sign
            pieces = chop(each, frame.narrowed(2).width)
            rows += hung(pieces, (f"{first} ", style or "muted"), ("↪ ", "muted"))
        return rows

    whole = fold_blanks(without_secrets(text))
    return [Part(chunk, partial(render, chunk, mid_line)) for chunk, mid_line in chunks(whole)]
