"""Where cp, mv, ln and their like put each source."""

import posixpath
from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments
from monitor.policy.effects.model import Write
from monitor.policy.effects.shell.words import Word

_INTO = "-t --target-directory"


def joined_words(first: Word, separator: str, second: Word) -> Word:
    is_literal = first.is_literal and second.is_literal
    text, is_known = (
        first.text.rstrip(separator) + separator + second.text,
        first.is_known and second.is_known,
    )
    return Word(text, None if is_literal else "", is_known)


def sources_and_target(given: Arguments) -> tuple[list[Word], Word]:
    if into := given.values(_INTO):
        return given.operands + [word for word in into if not word.is_single], into[-1]
    if len(given.operands) == 1 and given.operands[0].is_single:
        return given.operands, Word(".")  # as in `ln -s ../a`
    *sources, target = given.operands or [Word(".")]
    # The last match of a glob is the target, and the others are sources.
    return sources if target.is_single else given.operands, target


def placed(given: Arguments, is_recursive: bool) -> Iterator[Write]:
    """Where the sources end up: at the target, or inside it if it is a folder."""
    sources, target = sources_and_target(given)
    looks_like_a_folder = target.text.rpartition("/")[2] in ("", ".", "..", "~")
    is_folder = given.has(_INTO) or len(given.operands) > 2 or looks_like_a_folder
    # A folder can be copied or moved to `new/`, which is then its name.
    may_be_new = is_recursive and len(sources) == 1 and target.text.endswith("/")
    # BSD's cp takes `a/` for what is inside a.
    may_merge = is_recursive and any(source.text.endswith("/") for source in sources)
    paths = [(target, not is_folder)] if not is_folder or may_be_new or may_merge else []
    if len(given.operands) == 1 and not given.operands[0].is_single and not given.has(_INTO):
        paths.append((Word("*", ""), False))  # the glob may have one match, as in `ln -s ../a*`
    if given.has("-T --no-target-directory"):
        paths, sources = [(target, True)], []
    for source in sources:
        name = (
            source.text if given.has("--parents") else posixpath.basename(source.text.rstrip("/"))
        )
        inside = source._replace(text="." if name == ".." else name)
        paths.append((joined_words(target, "/", inside), is_folder))
    for path, is_certain in paths:
        yield Write(given.locate(path), is_recursive, is_certain=is_certain)
        if given.has("-b --backup -S --suffix"):
            backup = joined_words(path._replace(text=path.text.rstrip("/")), "", Word("*", ""))
            yield Write(given.locate(backup), is_recursive, is_certain=False)
