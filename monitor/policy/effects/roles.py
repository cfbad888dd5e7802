"""The paths that a command reads, writes and deletes, by the roles that its row gives its words."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from monitor.policy.effects.forms import Arguments
from monitor.policy.effects.locations import Location, locate
from monitor.policy.effects.model import Delete, Enter, Mention, PathEffect, Read, Write
from monitor.policy.effects.shell.words import Word
from monitor.policy.effects.targets import placed

_NOT_FILES = ("-", "", "/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")
_KINDS: dict[str, type[PathEffect]] = {"write": Write, "delete": Delete}
# What comes before a path in `--file=a`, `-fa`, `HEAD:a` and `@a`
_BEFORE_A_PATH = re.compile(r"[^=]*=@?|-[A-Za-z](?=[./~])|[^:/]*:(?://(?=/)|(?!//))|@")
_ABSOLUTE_PATH = re.compile(r"""(?<![^\s'"(=<>])~?/[^\s'"();|&<>]+""")


def path_effects(found: Arguments) -> Iterator[PathEffect]:
    form = found.form
    recurses = found.has(form.recursive_when)
    # A file that is named -r would be taken for the option.
    globs = (word.text for word in found.operands if word.stem in ("", "-") and word.is_known)
    may_recurse = any(fnmatchcase(o, glob) for glob in globs for o in form.recursive_when.split())
    include, exclude = (tuple(w.text for w in found.with_role(r)) for r in ("include", "exclude"))
    names_only = found.has(form.names_only_when, exactly=True)
    for typed, word in found.roles:
        role = typed.removesuffix("**")
        is_recursive = recurses or role != typed
        if role == "mention":
            yield from mentions([word], found.folder)
        elif role == "enter":
            yield Enter(found.locate(word))
        elif role == "folder":
            yield Enter(found.folder or locate(word))
        elif word.is_literal and word.text in _NOT_FILES and role != "delete":
            continue
        elif role in ("read", "list"):
            location, is_a_list = found.locate(word), names_only or role == "list"
            yield Read(location, is_recursive, include, exclude, names_only=is_a_list)
            if may_recurse and not is_recursive and not is_a_list:
                yield Read(location, True, is_certain=False)
        elif role == "target":
            yield from placed(found, is_recursive)
        elif role in _KINDS:
            yield _KINDS[role](found.locate(word), is_recursive)
            if may_recurse and not is_recursive:
                yield _KINDS[role](found.locate(word), True, is_certain=False)


def mentions(words: Iterable[Word], folder: Location | None) -> Iterator[Mention]:
    """Each path that these arguments may name."""
    for word in dict.fromkeys(words):
        text = word.text
        texts = [] if text.startswith("-") or "\n" in text else [text]
        if " " in text or "\n" in text:
            texts += _ABSOLUTE_PATH.findall(text)
        elif before := _BEFORE_A_PATH.match(text):
            texts.append(text[before.end() :])
        for each in dict.fromkeys(texts):
            if each not in _NOT_FILES or not (word.is_known or each):
                stem = "/" if each.startswith("~") else word.stem
                yield Mention(locate(Word(each, stem, word.is_known), folder))
