"""Tool calls, joined with their answers and results from whichever stream carried them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from monitor.protocol import bodies
from monitor.protocol.events import Event, remembered
from monitor.protocol.wire import Json, dumps
from monitor.state.threads import Thread

_SUBJECTS = ("command", "file_path", "url", "query", "pattern")


class Call(NamedTuple):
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
    def description(self) -> str:
        return describe_call(self.use.tool, self.use.input)

    @property
    def unshowable(self) -> str | None:
        """Why the call cannot be shown faithfully. Such a call can be denied, but not allowed."""
        return why_unshowable(self.event)


class Calls(Mapping[str, Call]):
    """Every call of a session, by id. There can be very many, so each is made when asked for."""

    def __init__(self) -> None:
        self._sources: dict[str, Thread] = {}

    def add(self, event: Event, source: Thread) -> None:
        self._sources.setdefault(event.id, source)

    def __getitem__(self, call_id: str) -> Call:
        source = self._sources[call_id]
        return Call(source.transcript.by_id[call_id].event, source)

    def __contains__(self, call_id: object) -> bool:
        return call_id in self._sources

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


# The screen asks about the same few calls on every frame, and an input can be megabytes long.


@remembered(128)
def use_of(event: Event) -> bodies.ToolUse:
    body = event.body
    if isinstance(body, bodies.ToolUse):
        return body
    return bodies.ToolUse(name="unreadable call", input=event.raw)


@remembered(1024)
def why_unshowable(event: Event) -> str | None:
    if event.kind is bodies.Malformed and isinstance(body := event.body, bodies.Malformed):
        return f"malformed ({body.problem})"
    return event.excess or (None if event.has_id else "without an id")


def describe_call(tool: str, given: Json) -> str:
    """A call in a few words: the tool, and what it acts on."""
    is_built_in = ":" not in tool
    subjects = (given[key] for key in _SUBJECTS if is_built_in and isinstance(given.get(key), str))
    return f"{tool} {next(subjects, None) or dumps(given, ensure_ascii=False)}"
