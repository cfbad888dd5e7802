"""How bash reads one word. Any spelling that is not listed here is unknown."""

import re
from typing import NamedTuple


class Word(NamedTuple):
    text: str  # without its quotes
    stem: str | None = None  # if bash expands it, how each of the resulting words starts
    is_known: bool = True  # false if it depends on a variable or a substitution

    @property
    def is_literal(self) -> bool:
        return self.stem is None

    @property
    def is_single(self) -> bool:
        """Whether it stays one word, as `~/src` does and `*.py` may not."""
        return self.is_literal or (self.is_known and not re.search(r"[*?\[]", self.text))

    def may_be(self, text: str) -> bool:
        return text == self.text or (self.stem is not None and text.startswith(self.stem))


ANYTHING = Word("", "", is_known=False)
SUPPLIED = Word("{}", "", is_known=False)  # the names that xargs or find -exec add to a command

# A plain word has no character that is special to the shell in its position.
_BARE = r"[A-Za-z0-9_@%+=:,./-]"
_QUOTABLE = r"[A-Za-z0-9_@%+=:,./ *?^~-]"
_PLAIN_WORD = re.compile(rf"(?:{_BARE}|'{_QUOTABLE}*+'|\"{_QUOTABLE}*+\")++")
_PLAIN_COMMAND = re.compile(rf" *+(?:{_PLAIN_WORD.pattern} *+)++")
_UNQUOTED = re.compile(rf"{_BARE}++")

# A ! is accepted only where history expansion would also ignore it.
_PIECE = re.compile(
    r"""(?P<bare>(?:[\w@%+=:,./^~*?\[\]{}#-]|!(?==|\Z))++)
    | \\(?P<escaped>[ -~])
    | '(?P<single>[^']*+)'
    | "(?P<double>(?:[^"\\$`!] | \\[\s\S] | !(?=[ \n="]) | \$(?=[" |/).,:]|\\[^\n]))*+)"
    """,
    re.VERBOSE,
)
_ESCAPE_IN_QUOTES = re.compile(r'\\(?:\n|([$`"\\]))')
_EXPANDS = re.compile(r"[*?\[]|(?<![^=:])~")
_DOCUMENT = re.compile(r""""\$\(cat <<[ ]?(['"])([A-Za-z_]\w*+)\1\n(.*\n)\2\n[ \t]*\)\"""", re.S)


def plain_words(text: str) -> tuple[str, ...]:
    """The words as typed, if the text is a single plain command. Otherwise empty."""
    words = tuple(_PLAIN_WORD.findall(text)) if _PLAIN_COMMAND.fullmatch(text) else ()
    return () if words and "=" in words[0] else words


def read_word(typed: str) -> Word:
    if _UNQUOTED.fullmatch(typed):
        return Word(typed)
    if (document := document_in(typed)) is not None:
        return Word(document)
    pieces, masked, at = [], [], 0
    while found := _PIECE.match(typed, at):
        kind, at = found.lastgroup or "", found.end()
        piece = _ESCAPE_IN_QUOTES.sub(r"\1", found[kind]) if kind == "double" else found[kind]
        pieces.append(piece)
        masked.append(piece if kind == "bare" else "_" * len(piece))
    text, unquoted = "".join(pieces), "".join(masked)
    has_brace_list = re.search(r",|\.\.", unquoted.partition("{")[2])
    if not typed or at < len(typed) or typed[0] == "#" or has_brace_list:
        return Word(typed, "", is_known=False)
    if expands := _EXPANDS.search(unquoted):
        return Word(text, "/" if typed[0] == "~" else text[: expands.start()])
    return Word(text)


def document_in(typed: str) -> str | None:
    """The text of `"$(cat <<'EOF' … EOF)"`, which is how agents write a commit's message."""
    if not (found := _DOCUMENT.fullmatch(typed)):
        return None
    _, end, body = found.groups()
    # Within $( ), bash also ends the document at `EOF)`, and some versions join continued lines.
    return None if f"\n{end}" in f"\n{body}" or "\\\n" in body else body.rstrip("\n")


def program_of(word: Word) -> str | None:
    """The name of the program without its folder, or None if it is unknown."""
    name = word.text.rpartition("/")[2]
    return name if word.is_literal or (word.is_known and not _EXPANDS.search(name)) else None
