"""Markdown, drawn so that nothing in the source is lost: HTML stays text, and links show targets.

The source is cut into sections that are rendered and cached separately, so one more delta on a
long preview costs only its last section. A section that is too much work is shown as plain text.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache, partial

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode as Node
from rich.text import Text

from monitor.text import fold_blanks, visible, without_secrets
from monitor.ui.render.lines import Part, TextFrame, fit, highlighted, hung, joined, line, wrap
from monitor.ui.render.syntax import colouring

_SHORTEST_SECTION, _LONGEST_SECTION = 300, 1500
_MOST_STEPS = 1200  # of the parser, on one section: ten times what a manual takes
_MOST_TOKENS = 1500  # short rows of a table are filled out, so these can outnumber the characters
_DEEPEST = 12  # the parser drops what is nested past 20
_FENCE = re.compile(r"^( {0,3}(`{3,}|~{3,}))([^`\n]*)$", re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n\n(?=\S)")
_EMPHASIS = {"strong": "bold", "em": "italic", "s": "strike"}


def markdown(source: str, frame: TextFrame, style: str = "") -> list[Part]:
    return [_part(text, gap, frame, style) for text, gap in _sections(without_secrets(source))]


@lru_cache(maxsize=512)
def _part(source: str, gap: bool, frame: TextFrame, style: str) -> Part:
    return Part(source, partial(_section, source, gap, frame, style))


def _sections(source: str) -> Iterator[tuple[str, bool]]:
    """Each with whether a blank line follows. One that starts inside a fence reopens it."""
    start, fence = 0, ""
    while start < len(source):
        limit = start + _LONGEST_SECTION
        found = _PARAGRAPH_BREAK.search(source, start + _SHORTEST_SECTION, limit)
        if found or limit >= len(source):
            end, resume = found.span() if found else (len(source), len(source))
        else:
            cuts = (source.rfind(blank, start + 1, limit) for blank in "\n ")
            end = next((cut for cut in cuts if cut > 0), limit)
            resume = end + (end < limit)
        text = fence + source[start:end]
        start, fence = resume, _open_fence(text) if "```" in text or "~~~" in text else ""
        yield text, bool(found)


@lru_cache(maxsize=512)
def _open_fence(text: str) -> str:
    opening = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[2].startswith(opening[2]) and not fence[3].strip():
            opening = None
    return f"{opening[0][:60]}\n" if opening else ""


@cache
def _parser() -> MarkdownIt:
    # An entity could smuggle in a control character, and a reference's definition would vanish.
    parser = MarkdownIt("commonmark", {"html": False})
    parser.enable(["table", "strikethrough"]).disable(["entity", "reference"])
    # First in every chain, so it is also asked whether each line ends a paragraph, quote or table.
    parser.block.ruler.before("table", "step", _step, {"alt": ["paragraph", "blockquote", "list"]})
    parser.inline.ruler.before("text", "step", _step)
    return parser


class _TooMuchError(Exception):
    pass


def _step(state: StateBlock | StateInline, *_: object) -> bool:
    """A rule that matches nothing, and counts the parser's work."""
    state.env["steps"] += 1
    if state.env["steps"] > _MOST_STEPS or len(state.tokens) > _MOST_TOKENS:
        raise _TooMuchError
    return False


def _parsed(source: str) -> list[Node]:
    tokens = _parser().parse(source, {"steps": 0})
    nested = (inner for token in tokens for inner in (token, *(token.children or ())))
    if any(token.level > _DEEPEST for token in nested):
        raise _TooMuchError
    return Node(tokens).children


def _section(source: str, gap: bool, frame: TextFrame, style: str) -> list[Text]:
    clean = visible(source)
    try:
        lines = _blocks(_parsed(clean), frame, clean.split("\n"))
    except _TooMuchError:
        lines = wrap(Text(fold_blanks(clean)), frame)
    for each in lines if style else ():
        each.stylize_before(style)
    return [*lines, Text()] if gap and lines else lines


def _blocks(nodes: list[Node], frame: TextFrame, source: list[str]) -> list[Text]:
    lines: list[Text] = []
    for node in nodes:
        if lines and node.map and not source[node.map[0] - 1].strip("> "):
            lines.append(Text())
        lines += _block(node, frame, source)
    return lines


def _block(node: Node, frame: TextFrame, source: list[str]) -> list[Text]:
    match node.type:
        case "heading":
            return wrap(_inline(node, "accent.bold"), frame)
        case "fence" | "code_block":
            return _code(node, frame)
        case "blockquote":
            bar = ("▎ ", "muted")
            return hung(_blocks(node.children, frame.narrowed(2), source), bar, bar)
        case "bullet_list" | "ordered_list":
            return [row for item in node.children for row in _item(item, frame, source)]
        case "table":
            return _table(node, frame, source)
        case "hr":
            return [line(("─" * frame.width, "faint"))]
    return wrap(_inline(node), frame)


def _item(item: Node, frame: TextFrame, source: list[str]) -> list[Text]:
    bullet = f"{item.info}. " if item.info else "• "
    lines = _blocks(item.children, frame.narrowed(len(bullet)), source)
    return hung(lines or [Text()], (bullet, "muted"))


def _code(node: Node, frame: TextFrame) -> list[Text]:
    code, language = Text(fold_blanks(node.content).removesuffix("\n")), node.info.strip()
    colour = colouring(language) if language else None
    if colour:
        colour(code)
    elif language:
        code = line((f"{language}\n", "muted"), code)
    bar = ("│ ", "faint")
    return hung(wrap(code, frame.narrowed(2)), bar, bar)


def _table(node: Node, frame: TextFrame, source: list[str]) -> list[Text]:
    rows = [
        [_inline(cell) for cell in row.children] for part in node.children for row in part.children
    ]
    widths = [max(cell.cell_len for cell in cells) for cells in zip(*rows, strict=True)]
    written = source[slice(*node.map)] if node.map else []
    # The parser drops cells beyond the header's, so such a table is shown as it was written.
    has_extra_cells = any(row.strip(" >|").count("|") >= len(widths) for row in written)
    if has_extra_cells or sum(widths) + 3 * (len(widths) - 1) > frame.width:
        return wrap(Text("\n".join(written)), frame)
    lines = [
        joined([fit(c, w, pad=True) for c, w in zip(row, widths, strict=True)], (" │ ", "faint"))
        for row in rows
    ]
    lines[0].stylize("bold")
    lines.insert(1, line(("─┼─".join("─" * width for width in widths), "faint")))
    return [highlighted(each, frame) for each in lines]


def _inline(node: Node, style: str = "") -> Text:
    match node.type:
        case "text":
            return line((fold_blanks(node.content), style))
        case "code_inline":
            return line((fold_blanks(node.content), "info"))
        case "softbreak" | "hardbreak":
            return Text("\n")
    text = line(*(_inline(child) for child in node.children))
    if node.type in ("link", "image"):
        text.stylize("underline")
        # The parser has decoded the target, so it has to be cleaned again.
        about = visible(" ".join(str(value) for value in node.attrs.values() if value))
        if not (about or text.plain):  # or a section of them would be work for no rows
            text.append("[]()")
        elif about != text.plain:
            text.append(f" ({about})", "muted")
    if style := style or _EMPHASIS.get(node.type, ""):
        text.stylize_before(style)
    return text
