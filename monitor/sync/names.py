"""Finds an agent, an environment, a vault or a thread by its name or its id."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from monitor.api.client import Client, ResourceKind
from monitor.api.errors import Refused, ServiceError
from monitor.text import one_line

_PREFIXES = {"agent": "agent_", "environment": "env_", "vault": "vlt_"}
_LISTED = 30  # candidates, in an error


class Candidate(NamedTuple):
    id: str
    name: str

    def __str__(self) -> str:
        return f"{one_line(self.id)}  {one_line(self.name)}"


class NoMatch(ServiceError):
    """Its text lists the candidates."""


async def candidates(client: Client, kind: ResourceKind) -> list[Candidate]:
    found = {}  # a list that shifts can repeat a row
    async for page in client.resources(kind):
        for raw in page.items:
            if isinstance(raw, dict) and isinstance(raw.get("id"), str):
                name = raw.get("name") or raw.get("display_name") or ""
                found[raw["id"]] = Candidate(raw["id"], str(name))
    return list(found.values())


async def resolve(client: Client, kind: ResourceKind, typed: str) -> str:
    """The id. Raises NoMatch unless exactly one has that id or name."""
    if re.fullmatch(_PREFIXES[kind] + "[0-9][0-9A-Za-z]{19,}", typed):
        return typed  # nobody's name, and an archived agent is not listed
    try:
        return one_of(await candidates(client, kind), typed, kind).id
    except Refused as error:
        if error.status in (403, 404) and typed.startswith(_PREFIXES[kind]):
            return typed  # a credential may be allowed to use what it cannot list
        raise


def one_of(known: Sequence[Candidate], typed: str, noun: str) -> Candidate:
    """An id comes before a name, and an exact name before one that differs in case or spacing."""
    matches = (
        [each for each in known if each.id == typed]
        or [each for each in known if each.name == typed]
        or [each for each in known if _plain(each.name) == _plain(typed)]
    )
    if len(matches) == 1:
        return matches[0]
    if matches:
        sentence = f"{len(matches)} {noun}s are called '{typed}'. Give the id of one:"
    else:
        advice = "Give one of these:" if known else "There are none to choose from."
        sentence = f"No {noun} has the name or id '{typed}'. {advice}"
    shown = matches or sorted(known, key=lambda each: _plain(typed) not in _plain(each.name))
    more = [f"and {len(shown) - _LISTED:,} more"] if len(shown) > _LISTED else []
    raise NoMatch("\n  ".join([sentence, *map(str, shown[:_LISTED]), *more]))


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
