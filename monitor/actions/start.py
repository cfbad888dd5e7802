"""Creates a session, and checks that it took its first message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from monitor.actions.session import NotDone
from monitor.api.client import Client
from monitor.api.errors import BadReply, ServiceError
from monitor.api.pace import Priority
from monitor.api.retry import retry
from monitor.protocol.events import Event, parse_event
from monitor.protocol.repositories import Repository
from monitor.protocol.resources import SessionInfo
from monitor.protocol.wire import Json
from monitor.state.session import Session
from monitor.sync.session.history import History

_FIRST_EVENTS = ("user.message", "user.define_outcome")
_RETRIES = 4  # history can lag the reply that created the session


@dataclass(frozen=True)
class NewSession:
    agent: str
    environment: str
    vaults: Sequence[str] = ()
    title: str | None = None
    budget_cents: int | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    repositories: Sequence[Repository] = ()
    github_token: str = field(default="", repr=False)
    message: str = ""
    rubric: str = ""  # makes the message the description of an outcome, which is graded

    @property
    def initial_events(self) -> list[Json]:
        if self.rubric:
            rubric = {"type": "text", "content": self.rubric}
            return [{"type": "user.define_outcome", "description": self.message, "rubric": rubric}]
        content = [{"type": "text", "text": self.message}]
        return [{"type": "user.message", "content": content}] if self.message else []


async def create_session(client: Client, new: NewSession) -> SessionInfo:
    """After an error that `may_have_acted`, the session may exist. It is never created twice."""
    reply = await client.create(
        new.agent,
        new.environment,
        new.budget_cents,
        vault_ids=list(new.vaults),
        title=new.title,
        metadata=dict(new.metadata),
        resources=[each.resource(new.github_token) for each in new.repositories],
        initial_events=new.initial_events,
    )
    if not (info := SessionInfo.read(reply)):
        raise BadReply("The service's reply has no session id.")
    return info


async def check_first_message(client: Client, created: SessionInfo) -> None:
    """Raises NotDone if the message is missing, and another ServiceError if that is not known."""
    if created.status == "running":  # nothing else sets a new session to work
        return
    session = Session(created.id)

    async def first_event() -> Event | None:
        await History(client, session).read_session()
        if session.ended != "deleted":
            async for page in client.history(created.id, Priority.VIEW, types=_FIRST_EVENTS):
                for raw in page.items:
                    return parse_event(raw)
        return None

    try:
        backoff = client.settings.backoff(_RETRIES)
        event = await retry(
            first_event, backoff, when=lambda _: False, until=lambda found: found or session.ended
        )
    except ServiceError as error:
        raise ServiceError(f"The new session may not have its first message. {error}") from None
    if session.ended and (not event or event.is_queued):
        raise NotDone(f"The new session was {session.ended} before it took its first message.")
    if not event:
        raise NotDone("The new session did not take its first message.")
