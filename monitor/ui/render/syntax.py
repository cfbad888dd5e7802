"""Colours code. A lexer only ever adds styles, so it cannot change what the text says."""

from functools import lru_cache

from pygments.lexers import find_lexer_class_by_name
from pygments.token import Token
from pygments.util import ClassNotFound
from rich.text import Text

from monitor.ui.render.lines import Highlighter

# Comments keep the plain colour: what a lexer takes for one, the shell may run.
_STYLES = {
    Token.Keyword: "special",
    Token.Name.Builtin: "accent",
    Token.Name.Function: "accent",
    Token.Name.Class: "accent",
    Token.Name.Tag: "accent",
    Token.Name.Variable: "info",
    Token.String: "success",
    Token.Number: "info",
}
_SHELL_STYLES = _STYLES | {Token.Operator: "warning.bold", Token.Punctuation: "warning.bold"}
_BY_SUFFIX = {"yml": "yaml", "h": "c", "txt": "text", "md": "text"}


@lru_cache(maxsize=64)
def colouring(language: str) -> Highlighter | None:
    """For a language's name, or a file's suffix."""
    try:
        lexer = find_lexer_class_by_name(_BY_SUFFIX.get(language, language))()
    except ClassNotFound:
        return None
    styles = _SHELL_STYLES if lexer.name == "Bash" else _STYLES

    def colour(text: Text) -> None:
        for start, token, value in lexer.get_tokens_unprocessed(text.plain + "\n"):
            if style := next(
                (style for kind, style in styles.items() if token[: len(kind)] == kind), None
            ):
                text.stylize(style, start, start + len(value))

    return colour
