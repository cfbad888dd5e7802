"""The rows of the table of programs. Each file in `programs/` has a list of them called ROWS.

    Form("git reset", when="--hard --merge", warns="discards uncommitted work", ...)
    Form("cp", "-r -a -f -v", "read... target", FILES, recursive_when="-r -a", ...)
    Form("npm|pnpm run", "--silent", "task", CHECKS, patterns={"task": "test|lint"}, ...)
    GlobalOptions("git", "-C=folder --no-pager", untrusted="-c= --git-dir=mention")

A row with `operands` or `in_set` *describes* a command. Of those that apply, the ones with the
longest name count. The command is in a row's set only if it *fits*: every option is listed, and
every operand has a role. So an option that a program gains later is not allowed. A command that
does not fit still has the effects of its roles, and each of its arguments is a Mention.

`warns` holds for every row that applies, whether or not the command fits.

Name: the program, then its subcommands. `a|b` gives alternatives, and `*` is a wildcard, as in
"aws * delete-*". A row for the program `*` applies if no other row describes or warns.

Options:
    -x --long     takes no value, though a long option may have one joined on with =
    -x= --long=   takes a value, joined on or as the next word
    -x=read       the same, with a role. `--rawfile=text,read` takes two values.
    -x==          takes the next word as its value, and is never joined with other letters
    -x=?          takes a value only if it is joined on, as in `sed -i.bak`. May have a role too.
    -NUMBER       a count, as in `git log -5`
    *             any other option is harmless too

Operands: a role for each, as in "text read...". One role may end in `...`, for any number. Fewer
operands than roles still fit. Roles can be combined, as in "read+delete".
    text                 not a path
    read write delete    a path. With `**`, as in "delete**", all that is below it too.
    list                 a path of which only names and sizes are read
    target               where cp and mv put the other operands: a file, or a folder
    mention              a path with which the program may do anything
    enter                a folder that the shell moves to
    folder               the working folder of this one command, as in `git -C`
    include exclude      a glob for the names of the files that a recursive search reaches
    command              this word and the rest are a command. After an option, up to ; or +.
    variables            with `command`: NAME=value words may come first
    script               a line of bash. With `command`, the words are joined to make it.
    code                 a program in another language
    any key of `patterns`: a literal word that matches this regular expression or function

Conditions (`when`, `unless`, `recursive_when`, `names_only_when`): any one of these words.
    -f --force    an option. Letters may be run together, and a long name may be cut short.
    -X=DELETE     an option with this value, in any case
    --            the word that ends the options
    db:drop*      an operand, in any case
A tuple for `when` needs each of its strings to hold. `test` is for all other conditions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import Literal, NamedTuple

from monitor.policy.effects.locations import Location, locate
from monitor.policy.effects.model import Effect
from monitor.policy.effects.shell.words import Word


@dataclass(frozen=True, eq=False)
class Form:
    name: str
    options: str = ""
    operands: str | None = None
    in_set: str | None = None
    _: KW_ONLY
    # Lines of bash. The row applies to each example, which also fits if the row has a set.
    examples: Sequence[str]
    but_not: Sequence[str]
    when: str | tuple[str, ...] = ()
    unless: str = ""
    test: Callable[[Arguments], object] | None = None
    warns: str | None = None
    untrusted: str = ""  # options that can be parsed, but keep the command out of the set
    after_dashes: str | None = None  # the options after --, if those are passed to another program
    options_first: bool = False  # whether all after the first operand are operands, as for xxd
    patterns: Mapping[str, str | Callable[[str], object]] = field(default_factory=dict)
    default: str | None = None  # the operand that `...` stands for if there is none, such as "."
    recursive_when: str = ""
    names_only_when: str = ""
    # For a program with a language of its own. Yielding an Unknown means that it does not fit.
    effects: Callable[[Arguments], Iterable[Effect | Starts]] | None = None
    input_role: str | None = None  # "script" or "code", if it runs its input when given no other
    runs_anything: bool = False  # implied by the roles command, script and code
    is_remote: bool = False  # whether the command that it starts runs on another machine
    prints: Callable[[Arguments], str | None] | None = None  # its output, if known
    downloads: bool = False  # whether what it prints may come from the network

    @property
    def describes(self) -> bool:
        return self.operands is not None or self.in_set is not None


@dataclass(frozen=True, eq=False)
class GlobalOptions:
    """The options that come before a program's subcommand. Rows for one program add up."""

    name: str
    options: str = ""
    _: KW_ONLY
    untrusted: str = ""
    anywhere: bool = False  # whether they may follow the subcommand too, as kubectl's may
    has_letters: bool = True  # false if -abc is one option and not three, as for find and go


@dataclass(frozen=True, eq=False)
class NamedBy:
    """What must follow a program and its subcommands before the words say what it will do.

    Most programs need no such row: the names of their forms tell where their subcommands end.
    """

    name: str
    then: Literal[
        "nothing",
        "verb",  # one more subcommand
        "verbs",  # every plain word that follows
        "task",
        "tasks",  # as for make, which runs each operand
        "mode",  # an option or an operand, as in `git branch --list`
        "script",  # a file or a module, and then its verbs
        "command",  # another program, and then what names that
        "anything",  # no words do: later ones can change what it does
    ]
    examples: Mapping[str, str | None]  # commands, each with the words that name it


class Starts(NamedTuple):
    """A command that a program starts. Its effects are looked up in turn."""

    words: Sequence[Word]
    is_script: bool = False  # whether the words are joined and given to a shell
    takes_variables: bool = False


class Option(NamedTuple):
    name: str
    values: tuple[Word, ...] = ()
    is_listed: bool = True


@dataclass(eq=False, slots=True)
class Arguments:
    """A command's words, as one row reads them."""

    form: Form
    words: Sequence[Word]  # all of them, from the program on
    input: str | None = None  # its standard input, if known
    folder: Location | None = None  # the working folder, if that is known
    name: list[str] = field(default_factory=list)  # the program and its subcommands, as typed
    options: list[Option] = field(default_factory=list)
    operands: list[Word] = field(default_factory=list)
    roles: list[tuple[str, Word]] = field(default_factory=list)  # of operands and options' values
    starts: list[Starts] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # why the command does not fit

    def has(self, condition: str, *, exactly: bool = False) -> bool:
        """Whether any word of the condition holds. With `exactly`, abbreviations do not count."""
        return any(self._has(*wanted, exactly) for wanted in _words_of(condition))

    def _has(self, name: str, value: str, exactly: bool) -> bool:
        if not name.startswith("-"):
            return any(fnmatchcase(word.text.lower(), name.lower()) for word in self.operands)
        for option in self.options:
            is_short_for = not (exactly or option.is_listed) and len(option.name) > 2
            if option.name == name or (is_short_for and name.startswith(option.name)):
                given = [word.text.lower() for word in option.values]
                if value and any(fnmatchcase(each, value) for each in given):
                    return True
                if not value and not (exactly and {"false", "none", "0"}.intersection(given)):
                    return True
        return False

    def values(self, names: str) -> list[Word]:
        """The values given to any of these options."""
        wanted = names.split()
        return [word for option in self.options if option.name in wanted for word in option.values]

    def with_role(self, role: str) -> list[Word]:
        return [word for each, word in self.roles if each == role]

    def locate(self, word: Word) -> Location:
        return locate(word, self.folder)

    @property
    def text(self) -> str:
        """Its arguments and its input, a line for each. This is where to look for SQL."""
        return "\n".join([*(word.text for word in self.words[1:]), self.input or ""])


@cache
def _words_of(condition: str) -> list[tuple[str, str]]:
    pairs = (
        each.partition("=") if each[0] == "-" else (each, "", "") for each in condition.split()
    )
    return [(name, value.lower()) for name, _, value in pairs]
