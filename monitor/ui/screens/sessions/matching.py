"""What the overview's filter looks through."""

from collections.abc import Sequence

from monitor.approvals.rulebook import Rulebook
from monitor.policy.rules.projects import details_of
from monitor.state.activity import last_words
from monitor.state.changes import Topic, derived
from monitor.state.session import Session
from monitor.state.standing import standing
from monitor.sync.session.following import LiveSession


def tags_of(session: Session, rulebook: Rulebook) -> list[str]:
    """Its projects, and then its metadata as `--metadata` takes it."""
    projects = rulebook.projects_of(details_of(session)) if rulebook.projects else []
    pairs = (f"{key}={value}" for key, value in (session.metadata or {}).items())
    return [*(project.name for project in projects), *pairs]


def matches(live: LiveSession, words: Sequence[str], tags: Sequence[str]) -> bool:
    """Every word, in lower case, is somewhere in what is known of the session."""
    session, agent = live.session, live.session.agent
    state = standing(session).state if live.checked_at else None
    parts = (session.title, agent and agent.name, session.status, state, session.id, *tags)
    facts = " ".join(part for part in parts if part).casefold()
    message = (live.report.message or "").casefold() if live.report else _last_message(session)
    return all(word in facts or word in message for word in words)


@derived(*Topic)
def _last_message(session: Session) -> str:
    return (last_words(session.primary) or "").casefold()
