"""Finds commands and paths in what cannot be parsed: code, prose, and unknown programs' arguments.

What is found here may never run. It gives warnings, and makes ask and deny rules unsure.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from monitor.policy.effects.forms import Arguments
from monitor.policy.effects.programs import program_named
from monitor.policy.effects.shell.words import Word

_MOST_WORDS = 40  # of one suspected command
_NAME = re.compile(r"[\w.+@:-]+")
_QUOTING = re.compile(r"\\\n|['\"\\]")
_MESSAGE_OPTION = re.compile(
    r"-[a-z]{0,3}m|--(?:message|body|title|subject|notes|description|comment|grep|search)"
)
_STARTS_A_PROCESS = re.compile(
    r"\b(?:system|[pP]open|exec[A-Za-z_]{0,12}|spawn[A-Za-z]{0,4}|run|call|check_call|check_output"
    r"""|getoutput|shell_exec|passthru|Command)[ (\[]{1,4}f?(?=['"`])([^)\n]{0,500})"""
)
_DELETES_A_TREE = re.compile(
    r"\b(?:rmtree|rimraf|rm_rf|rm_r|remove_tree|RemoveAll|remove_dir_all)\b"
    r"|\b(?:rm|rmdir|remove)(?:Sync)?\([^\n]{0,200}recursive"
)
_DELETES_A_FILE = re.compile(
    r"""\b(?:os\.remove|File\.delete|(?:unlink|rm)(?:Sync)?)[ (]{1,3}['"](/[^\s'"]{1,300})['"]"""
)
_INSTALLS = re.compile(
    r"(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|poetry|cargo|gem|brew|apt|apt-get|apk|dnf|yum|conda)"
    r"(?: -\S+| pip| global)* (?:install|i|add) "
)
_STRING = re.compile(r"""(?=['"`]([^\s'"`]{1,300})['"`])""")


def unexplained_words(words: Sequence[Word], found: Arguments | None) -> list[Word]:
    """The arguments that may hold a command: not a message, a search pattern or a known path."""
    explained = {
        word
        for role, word in (found.roles if found else ())
        if role != "mention" and not re.match(r"[\w.]+=", word.text)
    }
    return [
        word
        for before, word in pairwise(words)
        if word not in explained
        and not _MESSAGE_OPTION.fullmatch(before.text)
        and not _MESSAGE_OPTION.fullmatch(word.text.partition("=")[0])
    ]


def names_in(words: Sequence[Word]) -> frozenset[str]:
    texts = [word.text for word in words]
    inside = _NAME.findall(_QUOTING.sub("", " ".join(texts)))
    return frozenset((*texts, *inside, *(text.rpartition("/")[2] for text in texts)))


def without_packages(words: Sequence[Word], unexplained: list[Word]) -> list[Word]:
    """`npm install rimraf jest` names a program without running it."""
    installs = _INSTALLS.match(" ".join(word.text for word in words[:8]))
    return [word for word in unexplained if " " in word.text] if installs else unexplained


def commands_among(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Any program may be a wrapper, as in `strace rm -r a` and `tmux new 'rm -r a'`."""
    for at, word in enumerate(words):
        if " " in word.text:
            yield from commands_in_text(re.sub(r"^[\w.-]+=!?", "", word.text))
        elif at + 1 < len(words) and _has_warnings(word.text):
            yield words[at : at + _MOST_WORDS]


def commands_in_text(text: str) -> Iterator[Sequence[Word]]:
    # The shell drops quotes and backslashes, so r""m and \rm are both rm.
    for piece in dict.fromkeys(re.split(r"[;&|\n`()]", _QUOTING.sub("", text))):
        yield from commands_among(list(map(Word, piece.split())))


def _has_warnings(text: str) -> bool:
    return any(form.warns or form.effects for form in program_named(text.rpartition("/")[2]).forms)


def scripts_in_code(code: str) -> list[str]:
    """What calls such as `os.system("…")` and `run(["rm", "-r"])` would start."""
    return [re.sub(r"""['"`,\[\]]""", " ", call) for call in _STARTS_A_PROCESS.findall(code)]


def deleted_by_code(code: str) -> list[Word]:
    return list(map(Word, _DELETES_A_FILE.findall(code)))


def deletes_a_tree(code: str) -> bool:
    return bool(_DELETES_A_TREE.search(code))


def paths_in_code(code: str) -> list[Word]:
    return [Word(text) for text in _STRING.findall(code) if re.search(r"[./_]", text)]
