"""Colours code. A lexer only ever adds styles, so it cannot change what the text says.

A lexer can backtrack for very long, or be slow to load. Neither can be told from the text, so
lexers are limited by processor time, and what they do not get to stays plain.
"""

import signal
import time
from contextlib import suppress
from functools import cache, partial

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, get_all_lexers
from pygments.token import Token
from rich.text import Text

from monitor.ui.render.lines import Highlighter

_FOR_ONE_TEXT = 0.03  # seconds: ten times what a part takes
_AT_A_STRETCH, _SHARE = 0.12, 0.25  # seconds, and then this much of the time that passes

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


class _TimeLimit:
    def __init__(self) -> None:
        self._left, self._counted_at = _AT_A_STRETCH, time.monotonic()

    @property
    def is_spent(self) -> bool:
        before, self._counted_at = self._counted_at, time.monotonic()
        self._left = min(self._left + (self._counted_at - before) * _SHARE, _AT_A_STRETCH)
        return self._left <= 0

    def spend(self, seconds: float) -> None:
        self._left -= seconds


_time_limit = _TimeLimit()


def colouring(language: str) -> Highlighter | None:
    """For a language's name, or a file's."""
    language = language[-20:].rpartition(".")[2]
    language = _BY_SUFFIX.get(language, language).lower()
    return partial(_colour, language) if language in _languages() else None


@cache
def _languages() -> frozenset[str]:
    return frozenset(name for _, names, *_ in get_all_lexers(plugins=False) for name in names)


@cache
def _lexer(language: str) -> Lexer:
    return find_lexer_class_by_name(language)()


def _colour(language: str, text: Text) -> None:
    if _time_limit.is_spent:
        return
    began, lexer = time.thread_time(), _lexer(language)
    tokens = _tokens(lexer, text.plain + "\n")
    _time_limit.spend(time.thread_time() - began)
    for start, token, length in tokens:
        if style := _style(token, is_shell=lexer.name == "Bash"):
            text.stylize(style, start, start + length)


def _tokens(lexer: Lexer, code: str) -> list[tuple[int, tuple[str, ...], int]]:
    """None of them if the lexer fails or overruns. Only a signal can stop a regular expression."""
    tokens: list[tuple[int, tuple[str, ...], int]] = []
    signal.signal(signal.SIGVTALRM, _overrun)
    try:
        with suppress(Exception):
            # It repeats, since an exception that lands in a finalizer is dropped.
            signal.setitimer(signal.ITIMER_VIRTUAL, _FOR_ONE_TEXT, _FOR_ONE_TEXT)
            found = lexer.get_tokens_unprocessed(code)
            tokens = [(start, token, len(value)) for start, token, value in found]
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return tokens


def _overrun(*_: object) -> None:
    raise TimeoutError


@cache
def _style(token: tuple[str, ...], *, is_shell: bool) -> str | None:
    styles = _SHELL_STYLES if is_shell else _STYLES
    return next((style for kind, style in styles.items() if token[: len(kind)] == kind), None)
