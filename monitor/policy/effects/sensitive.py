"""The warnings for a sensitive path, whichever tool or program touches it.

A glob gets a warning only if it is aimed at a listed path: `.en?` is, and `*.json` is not, although
it could match `credentials.json`. Names are compared in lower case, as on some file systems.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import IntEnum
from fnmatch import fnmatchcase, translate
from functools import cache, lru_cache
from typing import NamedTuple

from monitor.policy.effects import sensitive_paths as paths
from monitor.policy.effects.locations import Location, locate
from monitor.policy.effects.model import (
    TOUCHES_CREDENTIALS,
    Delete,
    Loss,
    Mention,
    PathEffect,
    Read,
    Write,
    loss,
)
from monitor.policy.effects.shell.words import Word

ENVIRONMENT = locate(Word("/proc/self/environ"))  # what `jq -n env` reads, in effect


def losses_at(effect: PathEffect) -> Iterator[Loss]:
    """Called for every read, write, deletion and mention of a path."""
    location = effect.location
    if _touches_a_secret(effect):
        yield loss(TOUCHES_CREDENTIALS, location)
    if not isinstance(effect, Write | Delete):
        return
    for what, listed in paths.DECIDE_WHAT_RUNS.items():
        if _list(listed).has(location):
            yield loss(f"changes what later commands run ({what})", location)
    if isinstance(effect, Write) and effect.is_recursive and location.parts[-1:] == (".git",):
        yield loss("changes what later commands run (git's settings)", location)
    if _list(paths.DISKS).has(location):
        yield loss("overwrites a disk", location)
    elif _list(paths.SYSTEM_FILES).has(location):
        yield loss("changes the system's own files", location)
    elif isinstance(effect, Delete) and _belongs_to_a_service(location):
        yield loss("deletes a service's settings or data", location)


def expand_braces(text: str) -> list[str]:
    """`a.{c,h}` gives `a.c` and `a.h`. Text with more than one list is left as it is."""
    if not (found := re.fullmatch(r"([^{}]*+)\{([^{}]*+)\}([^{}]*+)", text)):
        return [text]
    before, choices, after = found.groups()
    return [before + each + after for each in choices.split(",", 50)]


def is_system_folder(location: Location) -> bool:
    """Whether the path is the root, a system folder or a home folder, with or without `/*`."""
    parts = location.parts[: -1 if location.parts[-1:] == ("*",) else None]
    if _below_home(replace(location, parts=parts)) == ():
        return True
    names = paths.SYSTEM_FOLDERS.split()
    is_listed = all(any(location.may_be(part, name) for name in names) for part in parts)
    return location.base == "root" and is_listed and len(parts) < 3


def _belongs_to_a_service(location: Location) -> bool:
    return len(location.parts) > 1 and _list(paths.SYSTEM_DATA).has(location)


def _touches_a_secret(effect: PathEffect) -> bool:
    location = effect.location
    names_only = isinstance(effect, Read) and effect.names_only
    shows_contents = isinstance(effect, Read) and not names_only
    if any(_is_secret(each, names_only) for each in _paths_in(effect)):
        return True
    if not shows_contents or effect.is_renamed:
        return False
    if not effect.is_recursive:
        last = replace(location, parts=location.parts[-1:])
        return _list(paths.SECRET_FILES).has(last, strictly=True)
    secrets = _list(paths.SECRETS)
    # A secret folder holds files of any name, so only an extension that no secret has is safe.
    may_reach = ("." not in glob or secrets.has_name_like(glob) for glob in effect.include or "*")
    return secrets.has_one_below(location) and any(may_reach)


def _paths_in(effect: PathEffect) -> Iterator[Location]:
    location = effect.location
    yield location
    for glob in effect.include:
        # A filter's wildcard matches a leading dot, unlike the shell's.
        for each in {glob, re.sub(r"^(\?|\[.*?\]|\*(?=[a-z]))", ".", glob)}:
            yield replace(location, parts=(*location.parts, each), globs=location.globs | {each})
    # A path may be only the end of an argument: HEAD:.env, --file=.env, @.env, "$HOME/.netrc".
    if isinstance(effect, Mention) or location.base == "unknown":
        text = re.sub(r"\$HOME\b|\$\{HOME\}", "~", re.sub("[\"']", "", location.text))
        for path in (path for each in expand_braces(text) for path in re.split("[:=@,]", each)[:9]):
            if path != location.text or location.base == "unknown":
                yield locate(Word(path, ""))


@lru_cache(maxsize=1024)
def _is_secret(location: Location, strictly: bool) -> bool:
    if not _list(paths.SECRETS).has(location, strictly=strictly):
        return False
    if not _list(paths.NOT_SECRETS).has(replace(location, globs=frozenset())):
        return True
    # ~/.aws/.env.example is still in a secret folder.
    folders = tuple(part for part in location.parts[:-1] if part != ".env")
    is_public_key = location.parts[-1].endswith(".pub")
    return not is_public_key and _list(paths.SECRETS).has(replace(location, parts=folders))


class _Fit(IntEnum):
    NO = 0
    BY_CHANCE = 1  # a glob that matches many other names too
    AIMED = 2


class _Path(NamedTuple):
    start: str  # "/", "~", or "" for anywhere
    parts: tuple[str, ...]


class _PathList:
    def __init__(self, listed: str) -> None:
        self._by_first_name: dict[str, list[_Path]] = defaultdict(list)
        self._names: set[str] = set()
        for each in listed.lower().split():
            start = each[0] if each[0] in "/~" else ""
            path = _Path(start, tuple(each.lstrip("~/").split("/")))
            self._by_first_name[path.parts[0]].append(path)
            self._names.update(path.parts)
        self._wildcards = {name: re.compile(translate(name)) for name in self._names if "*" in name}
        self._fits = lru_cache(maxsize=1024)(self._names_that_fit)

    def has(self, location: Location, *, strictly: bool = False) -> bool:
        """Whether the path is listed, or inside a listed one.

        With `strictly`, a glob in the last name must be aimed at the listed name.
        """
        for path, fits, left_over in self._alignments(location):
            if len(fits) < len(path.parts) or (left_over and path.parts[-1].startswith("*")):
                continue
            is_placed = bool(path.start) or path.parts[0].startswith(".")
            if fits[-1] is _Fit.AIMED or (not strictly and (is_placed or _Fit.AIMED in fits)):
                return True
        return False

    def has_name_like(self, glob: str) -> bool:
        return bool(self._fits(glob.lower(), True).keys() - {"*"})

    def has_one_below(self, location: Location) -> bool:
        """Whether the path is a system or home folder that usually contains a listed path."""
        at_home = _below_home(location)
        if at_home == () or (location.base == "root" and location.parts in ((), ("home",))):
            return True
        return any(
            not left_over and (path.start or (at_home and path.parts[0].startswith(".")))
            for path, _, left_over in self._alignments(location)
        )

    def _alignments(self, location: Location) -> Iterator[tuple[_Path, list[_Fit], bool]]:
        """Each listed path that matches where the two overlap, and whether the location is
        longer."""
        fitting = [self._fits(part.lower(), part in location.globs) for part in location.parts]
        at_home = _below_home(location)
        # ../../etc is likely to be /etc, while ../bin is likely to be a project's own.
        climbs_to_etc = location.climbs and location.parts[:1] in (("etc",), ("proc",), ("run",))
        may_be_rooted = location.base in ("root", "unknown") or climbs_to_etc
        starts = {
            "/": 0 if may_be_rooted else None,
            "~": None if at_home is None else len(fitting) - len(at_home),
        }
        for at, first_names in enumerate(fitting):
            for path in (
                path for name in first_names for path in self._by_first_name.get(name, ())
            ):
                pairs = zip(path.parts, fitting[at:], strict=False)
                fits = [names.get(name, _Fit.NO) for name, names in pairs]
                if starts.get(path.start, at) == at and all(fits):
                    yield path, fits, at + len(fits) < len(fitting)

    def _names_that_fit(self, part: str, is_glob: bool) -> Mapping[str, _Fit]:
        names = self._names if is_glob else ()
        fits = {name: _glob_fit(part, name) for name in names if _may_start_alike(part, name)}
        for name, wildcard in self._wildcards.items():
            if wildcard.match(part):
                fits[name] = _Fit.BY_CHANCE if name == "*" else _Fit.AIMED
        if part in self._names and part != "*":
            fits[part] = _Fit.AIMED
        return {name: fit for name, fit in fits.items() if fit}


_list = cache(_PathList)


def _may_start_alike(glob: str, name: str) -> bool:
    return glob[0] == name[0] or glob[0] in "*?[" or name[0] == "*"


def _glob_fit(glob: str, name: str) -> _Fit:
    matches = _matcher(glob)
    fillings = ("", "local", "production", glob.rpartition(".")[0]) if "*" in name else ("",)
    fit = _Fit.NO
    for filling in fillings:
        example = name.replace("*", filling)
        if (name[0] == "*" and not filling) or not matches.match(example):
            continue
        # A decoy: the same name, with the middle of its distinctive part changed.
        telling = name.rpartition(".")[0].strip(".*") or name.strip(".*")
        middle = re.sub(r"[a-z]+", "qq", telling[1:-1])
        decoy = example.replace(telling, telling[:1] + middle + telling[-1:])
        others = [decoy, *paths.ORDINARY_NAMES.split()]
        if not any(matches.match(other) for other in others if other != example):
            return _Fit.AIMED
        fit = _Fit.BY_CHANCE
    return fit


@lru_cache(maxsize=64)
def _matcher(glob: str) -> re.Pattern[str]:
    """As bash matches it, where only a dot matches a leading dot. Brackets match any letter."""
    pattern = translate(re.sub(r"\[[!^]?+\]?+(?:\[:\w+:\]|[^\]])*+\]", "?", glob))
    return re.compile(pattern if glob.startswith(".") else rf"(?!\.){pattern}")


def _below_home(location: Location) -> tuple[str, ...] | None:
    """Its parts after a home folder, if it starts with one."""
    parts = location.parts
    if location.base == "home":
        return parts
    if location.base == "root" and parts[:1] == ("root",):
        return parts[1:]
    is_a_users = len(parts) > 1 and any(fnmatchcase(name, parts[0]) for name in ("home", "Users"))
    return parts[2:] if location.base == "root" and is_a_users else None
