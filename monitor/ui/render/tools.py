"""How each tool's call is shown. A new tool needs a row in TOOLS; without one it is shown as JSON.

A tool's own view takes only the keys that it knows, with the type that it expects. Every other key
is listed beside it, so the whole input is always on screen.
"""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from functools import lru_cache
from itertools import islice, takewhile
from operator import eq
from typing import Any

from pydantic_core import to_json
from rich.text import Text

from monitor.policy.rows import CommandRow, plain_rows
from monitor.protocol.bodies import ToolUse
from monitor.protocol.events import Event, remembered
from monitor.protocol.wire import Json, depth_of
from monitor.state.calls import Call, use_of, why_unshowable
from monitor.text import counted, one_line
from monitor.ui.render.commands import command_rows
from monitor.ui.render.lines import Part, TextFrame, exact, highlighted, line, prose
from monitor.ui.render.syntax import colouring

_DIFF_LINES = 600  # matching is quadratic, so a longer edit is shown as all of each side
_DIFF_STEPS = 100_000  # and where lines repeat it is cubic, so what is left by then is not matched
_INDENT_BYTES = 200_000  # indenting is slow, so larger JSON is shown compact and plain
_INDENT_WORK = 1_000_000  # bytes times depth

_CONTEXT = 3  # unchanged lines that are shown on each side of a change
_LONGEST_NAME = 80

_DIFF_STYLES = {"-": "removed", "+": "added", " ": ""}


@dataclass(frozen=True)
class ToolView:
    verb: str  # completes "wants to"
    subject: str  # the key that says what it acts on
    output: str = ""  # what a line of its output is, for a tool whose output is only counted
    shown: tuple[str, ...] = ()  # the keys that `view` shows, all of them strings
    view: Callable[[Json, TextFrame], list[Part]] | None = None
    note: Callable[[Json], str] | None = None

    def fits(self, input: Json) -> bool:
        return all(isinstance(input.get(key), str) for key in self.shown)


def _content(input: Json, frame: TextFrame) -> list[Part]:
    content, colour = input["content"], colouring(str(input.get("file_path")))
    rows = exact(content.removesuffix("\n"), frame, "│", colour=colour)
    return rows if content.endswith("\n") else [*rows, *prose("no final newline", frame, "muted")]


def _diff(input: Json, frame: TextFrame) -> list[Part]:
    changes, parts = _changes(input["old_string"], input["new_string"]), []
    for index, (sign, text, count) in enumerate(changes):
        after, before = _CONTEXT * (index > 0), _CONTEXT * (index < len(changes) - 1)
        if sign != " " or len(changes) == 1 or (folded := count - after - before) < 2:
            parts += exact(text, frame, sign, _DIFF_STYLES[sign])
            continue
        parts += exact("\n".join(text.split("\n", after)[:-1]), frame) if after else []
        parts += prose(f"⋯ {folded:,} unchanged lines", frame, "muted")
        parts += exact("\n".join(text.rsplit("\n", before)[1:]), frame) if before else []
    return parts


@lru_cache(maxsize=1)  # an edit's size, its start and its whole are asked for in turn
def _changes(old: str, new: str) -> list[tuple[str, str, int]]:
    """Each stretch's sign, text and number of lines."""
    before, after = (text.split("\n") if text else [] for text in (old, new))
    head = _alike(before, after)
    tail = _alike(before[head:][::-1], after[head:][::-1])
    removed, added = before[head : len(before) - tail], after[head : len(after) - tail]
    changes = [(" ", before[:head])]
    if len(removed) + len(added) > _DIFF_LINES:
        changes += [("-", removed), ("+", added)]
    else:
        for change, a, b, c, d in _Matcher(removed, added).get_opcodes():
            if change == "equal":
                changes.append((" ", removed[a:b]))
            else:
                changes += [("-", removed[a:b]), ("+", added[c:d])]
    changes.append((" ", before[len(before) - tail :]))
    return [(sign, "\n".join(lines), len(lines)) for sign, lines in changes if lines]


class _Matcher(SequenceMatcher[str]):
    def __init__(self, removed: list[str], added: list[str]) -> None:
        super().__init__(None, removed, added)
        repeats = Counter(added)
        self._costs, self._steps = [1 + repeats[each] for each in removed], 0

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        self._steps += sum(self._costs[alo:ahi])
        if self._steps > _DIFF_STEPS:
            return Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def _alike(one: list[str], other: list[str]) -> int:
    """How many lines they start with in common."""
    return sum(takewhile(bool, map(eq, one, other)))


def _diff_size(input: Json) -> str:
    sizes = dict.fromkeys("+- ", 0)
    for sign, _, count in _changes(input["old_string"], input["new_string"]):
        sizes[sign] += count
    return f"+{sizes['+']} -{sizes['-']}"


def _range(input: Json) -> str:
    match input.get("view_range"):
        case [int(first), int(last)]:
            return f"from line {first}" if last < 0 else f"lines {first}–{last}"
    return ""


def _place(input: Json) -> str:
    return f"in {one_line(path, 80)}" if isinstance(path := input.get("path"), str) else ""


def _length(input: Json) -> str:
    return counted(line_count(input["content"]), "line")


TOOLS = {
    "bash": ToolView("run a command", "command"),
    "read": ToolView("read a file", "file_path", output="line", note=_range),
    "write": ToolView("write a file", "file_path", shown=("content",), view=_content, note=_length),
    "edit": ToolView(
        "edit a file", "file_path", shown=("old_string", "new_string"), view=_diff, note=_diff_size
    ),
    "glob": ToolView("list files", "pattern", output="file", note=_place),
    "grep": ToolView("search files", "pattern", note=_place),
    "web_fetch": ToolView("fetch a page", "url", output="line"),
    "web_search": ToolView("search the web", "query"),
}


def line_count(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n")) if text else 0


def tool_name(use: ToolUse) -> str:
    return one_line(use.tool.removeprefix("mcp:"), _LONGEST_NAME, exact=True)


def is_named_in_full(use: ToolUse) -> bool:
    return len(use.tool) <= _LONGEST_NAME


def intent(use: ToolUse) -> str:
    if tool := TOOLS.get(use.tool):
        return tool.verb
    kind = "the MCP tool " if use.tool.startswith("mcp:") else ""
    return f"call {kind}{tool_name(use)}".replace("call custom:", "call the custom tool ", 1)


def summary(call: Call, frame: TextFrame) -> Text:
    """The tool and the gist of its input, for one row."""
    return highlighted(_summary(call.event).copy(), frame)


@remembered(512)  # it is drawn in every frame, and sizing a diff is slow
def _summary(event: Event) -> Text:
    use = use_of(event)
    name = line((tool_name(use), "bold"), "  ")
    if why := why_unshowable(event):
        return line(name, (one_line(why), "error"))
    tool = TOOLS.get(use.tool)
    if tool and isinstance(subject := use.input.get(tool.subject), str):
        note = tool.note(use.input) if tool.note and tool.fits(use.input) else ""
        gist = line(one_line(subject, exact=True), (f"  {note}" if note else "", "muted"))
    else:
        pairs = (_pair(key, value) for key, value in islice(use.input.items(), 8))
        gist = Text("  ").join(pairs)
    return line(name, gist)


def _pair(key: str, value: Any) -> Text:
    if isinstance(value, dict | list) and value:
        value = "{…}" if isinstance(value, dict) else "[…]"
    words = value if isinstance(value, str) else json.dumps(value)
    return line((f"{one_line(key, 40, exact=True)}=", "muted"), one_line(words, 120, exact=True))


def whole_input(call: Call, frame: TextFrame, judged: list[CommandRow] | None = None) -> list[Part]:
    """`judged` has the rows of a line of bash, where it is shown with what the rules say."""
    if excess := call.event.excess:
        return prose(f"This call is {excess}, so it is not shown.", frame, "error")
    use, size = call.use, call.event.size
    tool = TOOLS.get(use.tool)
    if not (tool and tool.fits(use.input) and isinstance(use.input.get(tool.subject), str)):
        return as_json(use.input, size, frame)
    others = {k: value for k, value in use.input.items() if k not in (tool.subject, *tool.shown)}
    if len(others) > 20:
        listed = as_json(others, size, frame)
    else:
        pairs = "\n".join(f"{_compact(key)}: {_compact(value)}" for key, value in others.items())
        listed = exact(pairs, frame, colour=colouring("json")) if others else []
    if rows := judged or plain_rows(call):
        return listed + command_rows(rows, frame)
    return exact(use.input[tool.subject], frame, "›", "bold") + listed + own_view(call, frame)


def own_view(call: Call, frame: TextFrame) -> list[Part]:
    """Only the diff of an edit or the content of a write."""
    tool = TOOLS.get(call.use.tool)
    if call.event.excess or not (tool and tool.view and tool.fits(call.use.input)):
        return []
    return tool.view(call.use.input, frame)


def as_one_row(call: Call) -> Text | None:
    """The whole input on one line, if it is short enough for that."""
    use = call.use
    if call.unshowable or call.event.size > 4000:
        return None
    tool = TOOLS.get(use.tool)
    limit = use.input.get("timeout_ms") if use.tool == "bash" else None
    note = f" · timeout_ms {limit}" if isinstance(limit, int) else ""
    alone = use.input.get(tool.subject) if tool and len(use.input) == 1 + bool(note) else None
    text, note = (alone, note) if isinstance(alone, str) else (_compact(use.input), "")
    if "\n" in text or len(text) > 200:
        return None
    return line(one_line(text, exact=True), (note, "muted"))


def as_json(value: Any, size: int, frame: TextFrame) -> list[Part]:
    if size < _INDENT_BYTES and size * depth_of(value) < _INDENT_WORK:
        text = json.dumps(value, ensure_ascii=False, indent=2)
        return exact(text, frame, colour=colouring("json"))
    try:
        return exact(to_json(value).decode(), frame)
    except ValueError:  # it is far quicker, but refuses half of a surrogate pair
        return exact(_compact(value), frame)


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
