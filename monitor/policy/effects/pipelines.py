"""What one command of a line passes to the next: its output, and the working folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from monitor.policy.effects.locations import ANYWHERE, Location, locate
from monitor.policy.effects.model import (
    DELETES_RECURSIVELY,
    ChangeShell,
    Delete,
    Effect,
    Enter,
    Read,
    Run,
    loss,
)
from monitor.policy.effects.shell.words import Word

_DEEPEST = 64  # folders. Following `cd a && cd a && …` without end would take quadratic time.


@dataclass(slots=True)
class Pipe:
    """What is known of the input of the next command in a pipeline."""

    text: str | None = None
    has_download: bool = False
    listings: list[Read] = field(default_factory=list)  # files whose names may be in the input


def effects_on_listed_files(
    effects: Sequence[Effect], given: str | None, pipe: Pipe
) -> Iterator[Effect]:
    """`find . -name .env | xargs cat` reads what find lists. Notes this command's listings too."""
    pipe.listings += [each for each in effects if isinstance(each, Read) and each.names_only]
    for effect in effects:
        if isinstance(effect, Read | Delete) and effect.location == ANYWHERE:
            if isinstance(effect, Delete) and any(each.is_recursive for each in pipe.listings):
                yield replace(loss(DELETES_RECURSIVELY), by=effect.by)
            elif isinstance(effect, Read) and not effect.names_only:
                listings = pipe.listings + _named_in(given or "")
                pipe.listings, given = [], None
                for each in listings:
                    yield replace(each, names_only=False, is_certain=False, by=effect.by)


def _named_in(text: str) -> list[Read]:
    """The files that a command such as echo may be naming for xargs."""
    return [Read(locate(Word(name, "")), names_only=True) for name in text.split()]


def folder_after(
    effects: Sequence[Effect],
    shell: Run | None,
    folder: Location | None,
    likely: Location | None,
    *,
    is_sure: bool,
) -> tuple[Location | None, Location | None]:
    """The working folder after the command succeeds, as a pair: certain, and likely."""
    for effect in effects:
        run = effect.by
        if isinstance(effect, ChangeShell):
            folder = None
        elif isinstance(effect, Enter) and run and run.program in ("cd", "pushd", "popd"):
            likely = effect.location if len(effect.location.parts) <= _DEEPEST else ANYWHERE
            folder = likely if is_sure and run.by is shell and run.sets else None
    return folder, likely
