"""The paths that a command reads, writes and deletes, by the roles that its row gives its words."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from monitor.policy.effects.forms import Arguments
from monitor.policy.effects.locations import Location, locate
from monitor.policy.effects.model import Delete, Enter, Mention, PathEffect, Read, Write
from monitor.policy.effects.shell.words import Word

_NOT_FILES = ("-", "", "/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")
_KINDS: dict[str, type[PathEffect]] = {"write": Write, "delete": Delete, "target": Write}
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
            yield from _copies(found, word, is_recursive)
        elif role in _KINDS:
            yield _KINDS[role](found.locate(word), is_recursive)
            if may_recurse and not is_recursive:
                yield _KINDS[role](found.locate(word), True, is_certain=False)


def _copies(found: Arguments, target: Word, is_recursive: bool) -> Iterator[Write]:
    """`cp a b` writes b, or b/a if b is a folder."""
    sources = [word for word in found.operands if word is not target]
    is_a_folder = (
        len(sources) > 1
        or target.text.rpartition("/")[2] in ("", ".", "..")
        or not any(word is target for word in found.operands)
    )
    if not is_a_folder:
        yield Write(found.locate(target), is_recursive)
    for source in sources:
        name = source.text.rstrip("/").rpartition("/")[2]
        if source.text.endswith("/") and is_recursive and is_a_folder:
            yield Write(found.locate(target), True, is_certain=False)  # as BSD's cp and rsync do
        path = f"{target.text.rstrip('/')}/{'.' if name == '..' else name}"
        stem = None if source.is_literal and target.is_literal else ""
        word = Word(path, stem, source.is_known and target.is_known)
        yield Write(found.locate(word), is_recursive, is_certain=is_a_folder)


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
