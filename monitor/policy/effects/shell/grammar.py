"""Runs tree-sitter's bash grammar, which is loaded on first use, within a bound on its work.

Left alone, its time grows with the square of a long pipeline and of some syntax errors: a line
of 40,000 characters can hold it for ten seconds.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_MOST_BRANCHES = 2_000  # pipes and parentheses
_CHUNK = 256  # bytes
_MOST_PASSES = 16  # over the text. After an error, it reads the rest again for each token.


def parse(text: str) -> Node | None:
    """The tree, whose positions count the text's characters. None if it would take too long."""
    from tree_sitter import Parser

    if sum(map(text.count, "|()")) > _MOST_BRANCHES:
        return None
    source = text.encode("ascii", "replace")
    reads_left = (len(source) // _CHUNK + 8) * _MOST_PASSES

    def read(at: int, _: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[at : at + _CHUNK] if reads_left > 0 else b""

    tree = Parser(_language()).parse(read)
    return tree.root_node if reads_left > 0 else None


@cache
def _language() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
