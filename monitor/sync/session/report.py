"""Reads what came of a session: its last message, its denied calls and its failed threads.

A session that is not open keeps few events, so the report is read into a copy that is then dropped.
One filtered walk of the primary tells nearly everything, because every answer and every change of
a child's status is copied there. Two things are not, and only they make a child worth reading: a
call that `auto` denied, and the error that terminated it.
"""

from collections.abc import Iterator
from math import inf

from monitor.api.pace import Priority
from monitor.protocol import bodies
from monitor.protocol.resources import Agent
from monitor.records.store import DiskStore
from monitor.state.activity import Activity, activity, last_words
from monitor.state.row import BY_A_CLIENT, Denial, Report
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.session.history import History
from monitor.text import one_line

_TYPES = (
    *bodies.STATUS_TYPES,
    *sorted(bodies.CALL_TYPES),
    "agent.message",
    "session.thread_created",
    "span.outcome_evaluation_end",
)


async def read_report(
    history: History, priority: Priority, most_children: int | None = None
) -> Report:
    """Of the session that `history` reads. That session's state is left as it is."""
    session = Session(history.session.id, DiskStore())
    if info := history.session.info:
        session.update(info)
    reader = History(history.client, session)
    await reader.read_back(priority, types=_TYPES)
    if session.threads.all[1:]:
        await reader.know_threads(priority)
    children = [child for child in session.threads.all[1:] if _may_tell_more(session, child)]
    for child in children[:most_children]:
        await reader.read_child(child, priority)
    failed = (t for t in session.threads.all[1:] if activity(session, t) is Activity.FAILED)
    grades = session.primary.transcript.of_kind(bodies.Evaluation)
    grade = grades[-1].event.body if grades else None
    return Report(
        last_words(session.primary),
        tuple(_denials(session)),
        tuple(map(session.threads.name, failed)),
        getattr(grade, "result", None),
        getattr(grade, "explanation", None),
        is_whole=most_children is None or len(children) <= most_children,
    )


def ended_at_work(session: Session, child: Thread) -> bool:
    """It may have failed, which only its own events tell."""
    statuses = [entry.event for entry in session.primary.transcript.statuses(child.id)[-2:]]
    return bool(statuses) and statuses[-1].status == "terminated" and statuses[0].status != "idle"


def _may_tell_more(session: Session, child: Thread) -> bool:
    if ended_at_work(session, child):
        return True
    agent = child.info and child.info.agent
    return not agent or _uses_auto(agent)


def _uses_auto(agent: Agent) -> bool:
    configs = (each for tool in agent.tools for each in (tool, tool.default_config, *tool.configs))
    return any(c and c.permission_policy and c.permission_policy.type == "auto" for c in configs)


def _denials(session: Session) -> Iterator[Denial]:
    approvals = session.approvals
    denied = (call for call in approvals.calls.values() if approvals.is_denied(call))
    for call in sorted(denied, key=lambda call: call.event.at or inf):
        use, by = call.use, BY_A_CLIENT
        if call.event.permission == "deny":
            by = "auto" if (use.why_it_asks or "").startswith("auto") else "the service"
        thread = session.threads.name(approvals.thread_of(call))
        yield Denial(call.id, thread, one_line(call.description, 200), by)
