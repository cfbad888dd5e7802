"""The calls in the decision log, for the actions that judge them again."""

from collections import OrderedDict
from collections.abc import Generator
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

from monitor.approvals.deny_after import DENY_AFTER
from monitor.cli.log_reading import logged_batches
from monitor.protocol.events import parse_event
from monitor.protocol.wire import Json
from monitor.records.decisions import Decision
from monitor.state.calls import Call
from monitor.state.threads import Thread

_RECENT = 10_000  # answers, among which the attempts to send one are taken to lie


def logged_answers(path: Path) -> Generator[Decision, None, None]:
    """Each allow or deny once, oldest first. A person's counts even if it could not be sent."""
    recent = OrderedDict[tuple[str, str, str], None]()
    with closing(logged_batches(path, with_progress=True)) as batches:
        for batch in batches:
            for each in filter(_is_an_answer, batch):
                if (key := (each.session, each.call, each.result)) not in recent:
                    recent[key] = None
                    yield each
            while len(recent) > _RECENT:
                recent.popitem(last=False)


def _is_an_answer(decision: Decision) -> bool:
    was_meant = decision.taken is not False or is_by_a_person(decision)
    return was_meant and decision.result in ("allow", "deny")


def is_by_a_person(decision: Decision) -> bool:
    return decision.by in ("key", "command")


def is_a_timeout(decision: Decision) -> bool:
    return (decision.rule or "").startswith(DENY_AFTER)


# A policy cannot tell two answers apart if both of these are equal. They are made for every line.


def call_key(decision: Decision) -> bytes:
    """It is short, however long the input is."""
    return blake2b(ascii((decision.tool, decision.input)).encode(), digest_size=16).digest()


def asker_key(decision: Decision) -> tuple[object, ...]:
    coordinator, metadata = (decision.coordinator, decision.coordinator_id), repr(decision.metadata)
    return decision.agent, coordinator, decision.repositories, decision.environment, metadata


def call_of(tool: str, input: Json) -> Call:
    """`tool` is spelled as in the log."""
    kind, _, name = tool.partition(":")
    event = {"id": "call", "type": "agent.tool_use", "name": tool, "input": input}
    if kind == "mcp":
        server, _, name = name.partition("/")
        event |= {"type": "agent.mcp_tool_use", "mcp_server_name": server, "name": name}
    elif kind == "custom":
        event |= {"type": "agent.custom_tool_use", "name": name}
    return Call(parse_event(event), Thread(""))
