"""Finds the first words of a command that say what it does: `npm run test`, `docker volume ls`.

Where the table leaves any doubt that further words could make it do something else, there are none.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise, takewhile
from posixpath import splitext

from monitor.policy.effects.forms import NamedBy
from monitor.policy.effects.model import CHECKS, READ_ONLY, Run
from monitor.policy.effects.programs import Program, program_named
from monitor.policy.effects.runs import look_up
from monitor.policy.effects.shell.words import Word

_MOST_WORDS = 8
_VERB = re.compile(r"[a-z][a-z\d_:-]*|[a-z]+(?:\.[a-z_]+)+")
_TASK = re.compile(r"[\w:][\w:./-]*")
_SCRIPT = re.compile(r"(?![./]*/(?:dev|proc)/)(?=.*[./])(?=.*\w)[\w./][\w./-]*")
_NO_TASK = re.compile(r"-|\w+=|\d+$")  # an option, a variable or a count
_ASKS_FOR_HELP = ("--help", "-h")
_SAYS_NOTHING = ("-q", "--quiet", "-v", "--verbose")
_ASKS_ABOUT_ITSELF = ("--help", "--version")


def naming_words(run: Run) -> list[str]:
    """Empty if no first words do."""
    literal = takewhile(lambda word: word.is_literal, run.bare_words[: _MOST_WORDS + 1])
    words = [word.text for word in literal]
    length = _length(words, run) if run.program and words else 0
    if words[length:] and words[length] in _ASKS_FOR_HELP and may_take_a_verb(words[:length], run):
        length += 1
    return words[:length] if length <= _MOST_WORDS else []


def may_take_a_verb(words: list[str], run: Run) -> bool:
    """Whether the last of these words may be a group of verbs, as in `acme users`."""
    if not _verbs(words[1:][-1:]) or splitext(words[-1])[1]:
        return False
    row = named_by(words)
    return not (row and row.then == "tasks") and _length([*words, "verb"], run) > len(words)


def tasks_of(run: Run) -> list[Word]:
    """Its operands, if it runs each as a task, as make does. A word in doubt counts as one."""
    words = [word.text for word in run.bare_words]
    if not (words and (row := named_by(words)) and row.then == "tasks"):
        return []
    listed = [
        each.partition("=") for form in _program(words).forms for each in form.options.split()
    ]
    take_values = {option for option, equals, role in listed if equals and role != "?"}
    return [
        word
        for before, word in pairwise(run.bare_words[len(row.name.split()) - 1 :])
        if not (word.is_literal and (before.text in take_values or _NO_TASK.match(word.text)))
    ]


def named_by(words: Sequence[str]) -> NamedBy | None:
    """The row with the longest name that these words start with."""
    rows = (row for row in _program(words).named_by if _starts(words, row.name.split()))
    return max(rows, key=lambda row: (len(row.name.split()), "*" not in row.name), default=None)


def _length(words: list[str], run: Run) -> int:
    program = _program(words)
    if row := named_by(words):
        start = len(row.name.split())
        more = _after(row, words[start:], program)
        length = start + more if more or row.then == "nothing" else 0
    else:
        length = _subcommands(words, run, program)
    if length:
        return length
    verbs = 1 + _verbs(words[1:])
    asks = words[verbs:] in ([each] for each in _ASKS_ABOUT_ITSELF)
    return verbs + 1 if asks and not (row or run.runs_anything) else 0


def _subcommands(words: list[str], run: Run, program: Program) -> int:
    if not program.is_listed:
        return _of_script(words) if "/" in words[0] else _with_verbs(words)
    length = 1
    while _has_subcommands(words[:length], program):
        if not _verbs(words[length : length + 1]):
            return 0
        length += 1
    if any(_runs_what_follows(word) for word in words[1:length]):
        return 0
    if length == 1:
        forms = [form for form in program.forms if form.describes or form.warns]
        only_checks = forms and all(form.in_set in (READ_ONLY, CHECKS) for form in forms)
        return 1 if only_checks and not run.runs_anything else 0
    return 0 if run.runs_anything and len(run.name) >= length else length


def _after(row: NamedBy, rest: list[str], program: Program) -> int:
    """How many of the words that follow the row's name are needed. 0 if they are not there."""
    match row.then:
        case "verb":
            return _verbs(rest[:1])
        case "verbs":
            return _verbs(rest)
        case "task" | "tasks":
            tasks = len(list(takewhile(_TASK.fullmatch, rest)))
            return tasks if row.then == "tasks" else min(tasks, 1)
        case "mode":
            at = len(list(takewhile(_SAYS_NOTHING.__contains__, rest)))
            is_named = rest[at:] and rest[at] != "--" and not _takes_a_script(rest[at], program)
            return at + 1 if is_named else 0
        case "script" if rest[:1] == ["-m"]:
            return length + 1 if (length := _of_command(rest[1:])) else 0
        case "script" if rest:
            return _of_script(rest)
        case "command":
            return _of_command(rest)
    return 0


def _of_command(words: list[str]) -> int:
    if not (words and _TASK.fullmatch(words[0])):
        return 0
    return _length(words, look_up(list(map(Word, words)), None, None, None).run)


def _with_verbs(words: list[str]) -> int:
    """A program that is not in the table may run whatever it is given, so it needs a verb."""
    verbs = _verbs(words[1:])
    return 1 + verbs if verbs and not any(map(_runs_what_follows, words[1 : 1 + verbs])) else 0


def _of_script(words: list[str]) -> int:
    """`./check.sh` is a task by itself, but `./tool` may have verbs, even after its options."""
    if not _SCRIPT.fullmatch(words[0]):
        return 0
    if _verbs(words[1:]):
        return _with_verbs(words)
    return len(words) if words[1:] or splitext(words[0])[1] else 0


def _verbs(words: Sequence[str]) -> int:
    return len(list(takewhile(_VERB.fullmatch, words)))


def _runs_what_follows(verb: str) -> bool:
    return any(_starts(["", verb], row.name.split()) for row in program_named("*").named_by)


def _takes_a_script(option: str, program: Program) -> bool:
    listed = (each for form in program.forms for each in f"{form.options} {form.untrusted}".split())
    return f"{option}=script" in listed


def _has_subcommands(words: list[str], program: Program) -> bool:
    names = (form.name.split() for form in program.forms)
    return any(
        len(name) > len(words) and name[len(words)][0] != "-" and _starts(words, name[: len(words)])
        for name in names
        if not name[0].startswith("*")
    )


def _program(words: Sequence[str]) -> Program:
    return program_named(words[0].rpartition("/")[2])


def _starts(words: Sequence[str], name: Sequence[str]) -> bool:
    """Whether the words after the program start with the subcommands in a row's name."""
    return len(words) >= len(name) and all(
        any(fnmatchcase(word, each) for each in part.split("|"))
        for word, part in zip(words[1:], name[1:], strict=False)
    )
