"""Splits a line of bash into its commands.

The grammar gives the position of each token, but it can disagree with bash, so its output is
checked. A command is understood only if each token has a listed kind and spelling. A line is
understood only if there is nothing but blanks between its tokens. Anything else is still searched
for commands to deny.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from monitor.policy.effects.shell.grammar import parse
from monitor.policy.effects.shell.words import ANYTHING, Word, document_in, plain_words, read_word

if TYPE_CHECKING:
    from tree_sitter import Node

LONGEST = 50_000  # characters

_GROUPS = {"program", "list", "pipeline", "redirected_statement", "command"}
_GROUPS |= {"file_redirect", "heredoc_redirect"}
_GROUPS |= {"variable_assignments", "declaration_command", "unset_command"}
_WORDS = {"word", "number", "string", "raw_string", "concatenation"}
_UNKNOWN_WORDS = {"simple_expansion", "expansion", "command_substitution", "process_substitution"}
_UNKNOWN_WORDS |= {"ansi_c_string", "translated_string", "arithmetic_expansion", "brace_expression"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_WHOLE = _WORDS | _UNKNOWN_WORDS | {"command_name", "variable_assignment", "heredoc_body"}
_SEPARATORS = {"&&", "||", ";", "|", "|&"}
_REDIRECTIONS = {">", ">>", ">|", "&>", "&>>", ">&", "<"}
_BLANKS = re.compile(r"(?:[ \t]\\\n|[ \t\n])*+")
_LOST_DASH = re.compile(r"[ \t]++-[ \t]++")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_QUOTED_END = re.compile(r"""(['"])([A-Za-z_][A-Za-z0-9_]*)\1""")
ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)=(.*)", re.DOTALL)
_NOT_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr")
_DEVICE = re.compile(r"(?:^|/)(?:dev|proc)/")  # bash itself connects for /dev/tcp/HOST/PORT


class Redirection(NamedTuple):
    tool: Literal["read", "write"]
    path: Word


@dataclass(eq=False, slots=True)
class Command:
    start: int = 0
    words: list[Word] = field(default_factory=list)
    redirections: list[Redirection] = field(default_factory=list)
    inner: list[Command] = field(default_factory=list)  # those of its substitutions, at any depth
    variables: list[tuple[str, Word]] = field(default_factory=list)  # those set before its words
    other_words: list[Word] = field(default_factory=list)  # such as those that a loop goes over
    follows: str = ""  # the operator before it, such as && or |. Empty at the start of a line.
    input: str | None = None  # the text of its here-document or here-string
    document: int | None = None  # where its here-document starts
    obstacle: str | None = None  # why it is not understood
    is_plain: bool = False  # whether it is the whole line, and only plain words

    def doubt(self, obstacle: str) -> None:
        self.obstacle = self.obstacle or obstacle


class Line(NamedTuple):
    commands: list[Command]
    is_sound: bool = True  # false if bash might split the line differently


def read_line(text: str) -> Line:
    return _read(text) if len(text) <= LONGEST else Line([], is_sound=False)


def words_in(text: str) -> list[str]:
    """The words of every command, and the files that they are redirected to, without quotes."""
    return [
        word.text
        for outer in read_line(text).commands
        for command in (outer, *outer.inner)
        for word in (*command.words, *(path for _, path in command.redirections))
        if word.is_known
    ]


@lru_cache(maxsize=128)  # the warnings, the policy and the screen each ask about the same line
def _read(text: str) -> Line:
    if plain := plain_words(text):
        return Line([Command(words=list(map(read_word, plain)), is_plain=True)])
    if not (root := parse(text)):
        return Line([], is_sound=False)
    reader = _Reader(text, root, 0)
    is_sound = reader.is_sound and not text[reader.at :].strip(" \t\n")
    due = reader.substitutions
    while due:
        outer, node = due.pop()
        inner = _Reader(text, node, node.start_byte)
        outer.inner += inner.commands
        due += [(outer, deeper) for _, deeper in inner.substitutions]
        is_sound = is_sound and inner.is_sound
    return Line(reader.commands, is_sound and not root.has_error and not _CONTROL.search(text))


def _leaves(parent: Node, whole: set[str]) -> Iterator[tuple[Node, bool]]:
    """The nodes in order, each with whether it lies only within listed groups."""
    due = [(node, True) for node in reversed(parent.children)]
    while due:
        node, is_listed = due.pop()
        if node.type in whole or not node.child_count:
            yield node, is_listed
        else:
            is_listed = is_listed and node.type in _GROUPS
            due += [(child, is_listed) for child in reversed(node.children)]


class _Reader:
    """Reads tokens in order, because in `a && b >f` the grammar attaches >f to the whole list."""

    def __init__(self, text: str, parent: Node, at: int) -> None:
        self.text, self.at = text, at
        self.commands: list[Command] = []
        self.substitutions: list[tuple[Command, Node]] = []
        self.is_sound = True
        self._open: Command | None = None
        self._operator = ""  # the one since the last command
        self._previous = ""  # the kind of the last token
        # The open here-document's command and end marker.
        self._document: tuple[Command, str | None] | None = None
        self._document_end: int | None = None
        for node, is_listed in _leaves(parent, _WHOLE):
            self._take(node, is_listed)
        self._require(not self._document)

    def _require(self, agrees: object) -> None:
        self.is_sound = self.is_sound and bool(agrees)

    def _take(self, node: Node, is_listed: bool) -> None:
        kind, start, end = node.type, node.start_byte, node.end_byte
        typed, gap = self.text[start:end], self.text[self.at : start]
        if kind in ("<<", "file_descriptor") and _LOST_DASH.fullmatch(gap):
            self._add_lost_dash()
        else:
            self._require(_BLANKS.fullmatch(gap))
        if "\n" in gap.replace("\\\n", ""):
            self._break_line(self.at + gap.replace("\\\n", "  ").index("\n") + 1)
        if kind in ("heredoc_body", "heredoc_end"):
            self._take_document(node)
        elif self._document_end is not None:
            self.is_sound = False
        elif kind == "comment":
            stands_apart = gap or not start
            self._require(stands_apart and "\n" not in typed and self.text[end : end + 1] in "\n")
        elif kind in _SEPARATORS or kind == "&":
            self._require(self._open and typed == kind and self._previous not in _REDIRECTIONS)
            if self._open and kind == "&":
                self._open.doubt("runs in the background")
            self._open, self._operator = None, kind
        else:
            if self._open and self._open.words and kind == "command_name":
                self._open, self.is_sound = None, False
            if not self._open:
                self._open, self._operator = Command(start, follows=self._operator), ""
                self.commands.append(self._open)
            self._extend(self._open, node, typed, is_apart=bool(gap))
            if not is_listed:
                self._open.doubt("has more than commands, lists and pipes")
        self._previous, self.at = kind, end

    def _add_lost_dash(self) -> None:
        """The grammar skips the - of `git commit -F - <<'EOF'`."""
        if self._open and self._open.words and self._previous not in _REDIRECTIONS:
            self._open.words.append(Word("-"))
        else:
            self.is_sound = False

    def _break_line(self, next_line: int) -> None:
        self._require(self._previous not in (*_REDIRECTIONS, "<<", "file_descriptor"))
        self._open = None
        if self._document and self._document_end is None:
            command, last = self._document
            command.document = next_line
            found = last and re.compile(f"^{last}$", re.M).search(self.text, next_line)
            self._document_end = found.end() if found else -1

    def _take_document(self, node: Node) -> None:
        if not self._document:
            self.is_sound = False
            return
        command, last = self._document
        if node.type == "heredoc_end":
            self._require(not last or node.end_byte == self._document_end)
            command.input = self.text[command.document or node.start_byte : node.start_byte]
            self._document = self._document_end = None
        elif not last:
            self._search(command, node)

    def _extend(self, command: Command, node: Node, typed: str, *, is_apart: bool) -> None:
        kind = node.type
        follows_word = not is_apart and (
            self._previous in _WHOLE or self._previous in ("heredoc_start", "variable_name")
        )
        if kind == "file_descriptor":
            self._require(not follows_word and self.text[node.end_byte : node.end_byte + 1] in "<>")
            if typed not in ("1", "2"):
                command.doubt("opens a file descriptor")
        elif kind in _REDIRECTIONS or kind == "<<":
            before = self.text[max(0, node.start_byte - 1) : node.start_byte]
            # Where it touches a number or {name}, bash may take that for the descriptor.
            self._require(typed == kind and not (follows_word and before in "0123456789}"))
        elif kind == "heredoc_start":
            quoted = _QUOTED_END.fullmatch(typed) if self._previous == "<<" else None
            self._require(not self._document)
            self._document = command, quoted[2] if quoted else None
            if not quoted:
                command.doubt("has a here-document that the shell expands")
        elif kind == "variable_assignment":
            self._require(not follows_word and self._previous not in _REDIRECTIONS)
            self._add_variable(command, node, typed)
        elif kind in _WHOLE or kind == "variable_name":
            self._require(not follows_word and not typed[:1].isspace())
            self._add_word(command, node, typed)
        elif kind in ("export", "declare", "typeset", "readonly", "local", "unset"):
            self._require(typed == kind and not command.words and not follows_word)
            self._require(self.text[node.end_byte : node.end_byte + 1] in " \t\n")
            command.words.append(Word(kind))
        else:
            command.doubt("has more than commands, lists and pipes")

    def _add_variable(self, command: Command, node: Node, typed: str) -> None:
        if command.words:  # as after export
            self._add_word(command, node, typed)
            return
        found = ASSIGNMENT.fullmatch(typed)
        name, value = found.groups() if found else (typed.partition("=")[0], None)
        word = ANYTHING if value is None else read_word(value) if value else Word("")
        command.variables.append((name, word))
        if not word.is_known or document_in(value or "") is not None:
            command.doubt("sets a variable to what is not known until it runs")
            self._search(command, node)

    def _add_word(self, command: Command, node: Node, typed: str) -> None:
        word = read_word(typed)
        if not word.is_known:
            command.doubt("has a word that is not known until it runs")
            self._search(command, node)
        elif document_in(typed) is not None:
            self._require(not self._document)
            command.inner.append(Command(node.start_byte, [Word("cat")]))
        if self._previous in _REDIRECTIONS:
            _redirect(command, self._previous, word)
        elif self._previous == "<<<":
            command.input = word.text
        elif node.type == "command_name":
            command.words.append(word if "=" not in typed else ANYTHING)
        elif command.words:
            command.words.append(word)
        else:
            command.other_words.append(word)
            command.doubt("has more than commands, lists and pipes")

    def _search(self, command: Command, node: Node) -> None:
        found = [node] if node.type in _SUBSTITUTIONS else dict(_leaves(node, _SUBSTITUTIONS))
        self.substitutions += [(command, each) for each in found if each.type in _SUBSTITUTIONS]


def _redirect(command: Command, operator: str, target: Word) -> None:
    if target.is_literal and target.text in (("1", "2") if operator == ">&" else _NOT_FILES):
        return
    if operator == ">&" or not target.is_literal or _DEVICE.search(target.text):
        command.doubt("redirects to what may not be a file")
    command.redirections.append(Redirection("read" if operator == "<" else "write", target))
