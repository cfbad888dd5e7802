"""Where a command of a set, such as a build or a formatter, may write without a `change:` rule."""

from collections.abc import Sequence

from monitor.policy.effects.locations import Location

_WORKING_FOLDERS = (("workspace",), ("tmp",), ("var", "tmp"), ("mnt", "session", "outputs"))
_SYSTEM_FOLDERS = {"bin", "boot", "dev", "etc", "lib", "lib64", "proc", "run", "sbin", "sys", "usr"}


def is_in_the_project(location: Location, entered: Sequence[Location]) -> bool:
    """The project's folder is not known. It is taken to be the one that the agent works in."""
    if location.base == "relative":
        return not location.climbs
    if location.base == "root" and any(_is_in(location, each) for each in _WORKING_FOLDERS):
        return True
    return any(
        folder.base == location.base
        and _may_be_a_project(folder)
        and _is_in(location, folder.parts)
        for folder in entered
    )


def _is_in(location: Location, folder: tuple[str, ...]) -> bool:
    return location.parts[: len(folder)] == folder


def _may_be_a_project(folder: Location) -> bool:
    parts = folder.parts
    if not parts or folder.globs or folder.base == "unknown":
        return False
    if folder.base == "home":
        return not parts[0].startswith(".")
    home_ends = {"root": 1, "home": 2}.get(parts[0], 0)
    if home_ends:
        return len(parts) > home_ends and not parts[home_ends].startswith(".")
    return parts[0] not in _SYSTEM_FOLDERS or parts[:2] == ("usr", "src")
