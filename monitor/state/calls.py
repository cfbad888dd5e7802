"""Tool calls, joined with their answers and results from whichever stream carried them."""

from dataclasses import dataclass
from functools import lru_cache

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.threads import Thread


@dataclass(slots=True, eq=False)
class Call:
    event: Event
    source: Thread  # where it was read; for its own thread, see Approvals.thread_of

    @property
    def id(self) -> str:
        return self.event.id

    @property
    def is_custom(self) -> bool:
        return self.event.type == "agent.custom_tool_use"

    @property
    def use(self) -> bodies.ToolUse:
        """The tool and its input. A malformed call has its whole event for input."""
        return use_of(self.event)

    @property
    def unshowable(self) -> str | None:
        """Why it cannot be shown as it would run. Such a call can be denied, but not allowed."""
        return _unshowable(self.event)


# The screen asks about the same few calls on every frame, and an input can be megabytes long.


@lru_cache(maxsize=128)
def use_of(event: Event) -> bodies.ToolUse:
    body = event.body
    if isinstance(body, bodies.ToolUse):
        return body
    return bodies.ToolUse(name="unreadable call", input=event.raw)


@lru_cache(maxsize=1024)
def _unshowable(event: Event) -> str | None:
    if event.kind is bodies.Malformed and isinstance(body := event.body, bodies.Malformed):
        return f"malformed ({body.problem})"
    return event.excess or (None if event.has_id else "without an id")
