"""A project picks sessions. Its rules apply to every thread of those sessions."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count

from monitor.policy.rules.match import Match
from monitor.state.changes import Topic, derived
from monitor.state.session import Session

_BEFORE_THE_HOST = re.compile(r"^(?:[a-z+]+://)?(?:[^/@]*:[^@]*@)?(?:[^/]*@)?(?:www\.)?")
_AFTER_THE_HOST = re.compile(r"^([^/:]*):(?:(?:22|80|443)/|(?!\d+/))")  # a usual port, or ssh's `:`
_REPOSITORY = re.compile(
    r"github\.com(?:/[\w.-]+){2}|(?!github\.com/)[\w-]+[.:][\w.:-]+(?:/[\w.~%+-]+)+"
)
_LONGEST_NAME = 40  # of a project that the monitor names


@dataclass(frozen=True)
class Project:
    """Two files may use one name. Each table's rules still follow its own selectors."""

    name: str
    coordinator: str | None = None  # a name or an id
    repository: str | None = None  # as `repository_name` spells it
    environment: str | None = None
    metadata: tuple[tuple[str, str], ...] = ()  # sorted

    @property
    def selectors(self) -> dict[str, str]:
        """By their keys in the file."""
        named = {
            "coordinator": self.coordinator,
            "repository": self.repository,
            "environment": self.environment,
        }
        given = {key: value for key, value in named.items() if value}
        return given | {f"metadata.{key}": value for key, value in self.metadata}

    @property
    def narrowness(self) -> tuple[int, ...]:
        """A sort key that is greater for a project that is likely to have fewer sessions."""
        return len(self.selectors), bool(self.repository), bool(self.coordinator)

    @property
    def description(self) -> str:
        """Such as `repository github.com/acme/shop and metadata.stage prod`."""
        return " and ".join(f"{key} {value}" for key, value in self.selectors.items())


@dataclass(frozen=True)
class SessionDetails:
    """The facts about a session that projects select by. None means unknown."""

    coordinator: str | None = None
    coordinator_id: str | None = None
    repositories: tuple[str, ...] | None = None
    environment: str | None = None
    metadata: tuple[tuple[str, str | None], ...] = ()  # None for a key that it does not have
    has_all_metadata: bool = False

    def is_in(self, project: Project) -> Match:
        return min(self._matches(project), default=Match.NO)

    def _matches(self, project: Project) -> Iterator[Match]:
        if wanted := project.coordinator:
            name = self.coordinator and self.coordinator.strip().casefold()
            is_it = wanted == self.coordinator_id or wanted.casefold() == name
            yield _match(is_it, is_known=bool(name and self.coordinator_id))
        if wanted := project.repository:
            yield _match(
                wanted in (self.repositories or ()), is_known=self.repositories is not None
            )
        if wanted := project.environment:
            yield _match(wanted == self.environment, is_known=self.environment is not None)
        known = dict(self.metadata)
        for key, value in project.metadata:
            yield _match(known.get(key) == value, is_known=self.has_all_metadata or key in known)

    def to_log(self, projects: Collection[Project]) -> "SessionDetails":
        """Metadata can hold anything, so only the keys that these projects pick by are kept."""
        known, keys = dict(self.metadata), {key for each in projects for key, _ in each.metadata}
        kept = ((key, known.get(key)) for key in sorted(keys) if self.has_all_metadata)
        return replace(self, metadata=tuple(kept), has_all_metadata=False)


@dataclass(frozen=True)
class InProjects:
    """Used in place of a session that is in exactly these projects."""

    names: frozenset[str] = frozenset()

    def is_in(self, project: Project) -> Match:
        return _match(project.name in self.names, is_known=True)


def _match(matches: bool, *, is_known: bool) -> Match:
    return Match.YES if matches else Match.NO if is_known else Match.UNSURE


@derived(Topic.DETAILS)
def details_of(session: Session) -> SessionDetails:
    if not (info := session.info):
        return SessionDetails()
    agent, metadata = session.agent, session.metadata
    urls = (each.url for each in info.resources if each.url and each.type.endswith("repository"))
    repositories = tuple(dict.fromkeys(map(repository_name, urls)))
    return SessionDetails(
        coordinator=agent.name if agent else None,
        coordinator_id=agent.id if agent else None,
        repositories=repositories if "resources" in info.model_fields_set else None,
        environment=info.environment_id,
        metadata=tuple(sorted((metadata or {}).items())),
        has_all_metadata=metadata is not None,
    )


def project_names(projects: Collection[Project]) -> str:
    """Such as `projects shop, infra`. Empty for none."""
    names = dict.fromkeys(project.name for project in projects)
    return f"project{'s' * (len(names) > 1)} {', '.join(names)}" if names else ""


def repository_name(url: str) -> str:
    """`github.com/acme/shop`, however its URL is spelled, and without any credentials."""
    address = _BEFORE_THE_HOST.sub("", url.strip().lower())
    address = _AFTER_THE_HOST.sub(r"\1/", re.split("[?#]", address)[0])
    parts = [part for part in address.split("/") if part]
    if parts[:1] == ["github.com"]:
        del parts[3:]  # a page of the repository, such as /tree/main
    return "/".join(parts).removesuffix(".git").removesuffix("/")


def is_repository_name(name: str) -> bool:
    return bool(_REPOSITORY.fullmatch(name))


def new_project(session: SessionDetails, taken: Collection[str]) -> Project | None:
    """A project for the session's first repository, or else its coordinator, or else None."""
    if repository := next(filter(is_repository_name, session.repositories or ()), None):
        return Project(_unused_name(repository.rpartition("/")[2], taken), repository=repository)
    name = (session.coordinator or "").strip()
    coordinator = name if name and name.isprintable() else session.coordinator_id
    return Project(_unused_name(coordinator, taken), coordinator) if coordinator else None


def _unused_name(text: str, taken: Collection[str]) -> str:
    """A new project name that needs no quotes in TOML or in a shell."""
    stem = "-".join(re.findall(r"[a-z0-9_]+", text.lower()))[:_LONGEST_NAME] or "project"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)
