"""Who approved what: each answer in a session, joined with this machine's decision log.

It receives every event, but keeps only those about a request, to save memory. `Approvals` decides
whether a request is still open.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from monitor.protocol import bodies
from monitor.protocol.events import Event, parse_event
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.protocol.wire import timestamp
from monitor.records.decisions import Decision
from monitor.state.calls import Call, describe_call
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import without_secrets

TYPES = (*bodies.DECIDING_TYPES, "session.thread_created")  # all that it needs of the primary
HEADINGS = ("Time", "Agent", "Result", "By", "Call", "Reason")

_IF_TAKEN = {True: "", None: " (unconfirmed)", False: " (not taken)"}


class AnswerHistory:
    def __init__(self, session: Any, logged: Iterable[Decision]) -> None:
        info = SessionInfo.read(session)
        self.session = Session(info.id if info else "unknown")
        if info:
            self.session.update(info)
        self._logged: defaultdict[str, list[Decision]] = defaultdict(list)
        for decision in logged:
            self._logged[decision.call].append(decision)
        self._kept = set(self._logged)  # ids of the calls that matter
        self._unfinished: dict[str, Event] = {}  # the others, any of which may yet turn out to ask
        self._deliveries: defaultdict[Thread, Delivery] = defaultdict(Delivery)

    def add_thread(self, raw: Any) -> None:
        if info := ThreadInfo.read(raw):
            self.session.threads.update(info)

    def add(self, source: Thread, event: Event) -> None:
        """Take a thread's next event, oldest first."""
        self.session.threads.add_from(event, source)
        if kept := self._to_keep(event):
            self.session.add(source, kept, self._deliveries[source])

    def _to_keep(self, event: Event) -> list[Event]:
        if event.type in bodies.CALL_TYPES:
            if event.permission == "ask" or event.id in self._kept:
                return [*self._matter(event.id), event]
            if event.permission != "deny":
                self._unfinished[event.id] = event
        elif event.kind is bodies.Confirmation and event.call_id:
            return [*self._matter(event.call_id), event]
        elif event.call_id in self._kept:
            return [parse_event(event.raw | {"content": None})]
        elif event.call_id:
            self._unfinished.pop(event.call_id, None)
        elif event.kind in (bodies.SessionStatus, bodies.ThreadStatus):
            if asking := [call_id for call_id in event.listed if self._may_ask(call_id)]:
                return [*self._matter(*asking), event]
            if self.session.approvals.waiting.requests:
                return [event]
        return []

    def _may_ask(self, call_id: str) -> bool:
        """An idle event also lists the calls that wait for a program to run them."""
        call = self._unfinished.get(call_id)
        return not call or (call.permission is None and call.type != "agent.custom_tool_use")

    def _matter(self, *call_ids: str) -> list[Event]:
        """Keep these calls from now on. Returns the events that were held back for them."""
        self._kept.update(call_ids)
        return [self._unfinished.pop(each) for each in call_ids if each in self._unfinished]

    def answers(self) -> list[Decision]:
        """Oldest first. A custom tool's result is an answer where a monitor sent it."""
        approvals, found = self.session.approvals, []
        for call_id in self._kept:
            if answer := approvals.answer(call_id):
                found.append((answer, self._confirmed(call_id, answer)))
            if result := approvals.result(call_id):
                word = "error" if result.is_error else "result"
                if ours := self._ours(call_id, word):
                    found.append((result, ours))
        found.sort(key=lambda pair: (pair[0].at or float("inf"), pair[1].call))
        return [
            decision.model_copy(update={"time": timestamp(event.at)}) if event.at else decision
            for event, decision in found
        ]

    def unanswered(self) -> list[tuple[Call, bool]]:
        """The requests that got no answer, each with whether it still waits."""
        approvals = self.session.approvals
        calls = (call for call in approvals.asked.values() if not approvals.answer(call.id))
        return [(call, approvals.is_open(call)) for call in calls]

    def _confirmed(self, call_id: str, answer: Event) -> Decision:
        result, reason = answer.answer or "", getattr(answer.body, "deny_message", None)
        if ours := self._ours(call_id, result, reason):
            return ours
        call = self.session.approvals.calls.get(call_id)
        thread = call and self.session.approvals.thread_of(call)
        return Decision(
            time="",
            session=self.session.id,
            thread=(thread.id if thread else answer.thread_id) or None,
            agent=thread.agent_name if thread else None,
            call=call_id,
            tool=call.use.tool if call else "unknown",
            input=call.use.input if call else {},
            result=result,
            reason=reason,
            by="elsewhere",
            rule=None,
            taken=True,
            error=None,
        )

    def _ours(self, call_id: str, result: str, reason: str | None = None) -> Decision | None:
        """The log's line for this exact answer. A late answer can get a 200 and have no effect."""
        lines = [
            line
            for line in self._logged.get(call_id, ())
            if line.result == result
            and line.taken is not False
            and (result != "deny" or (line.reason or "") == without_secrets(reason or ""))
        ]
        return min(lines, key=lambda line: not line.taken, default=None)

    def cells(self, decision: Decision) -> list[str]:
        """As `cells`, with the agent named as in the tree."""
        threads = self.session.threads
        thread = threads.get(decision.thread)
        return answer_cells(decision, threads.label(thread) if thread else None)


def answer_cells(decision: Decision, agent: str | None = None) -> list[str]:
    """What a table says of an answer, under every heading but the first."""
    by = f"rule {decision.rule}" if decision.rule else decision.by
    return [
        agent or decision.agent or "",
        decision.result,
        by + _IF_TAKEN[decision.taken],
        describe_call(decision.tool, decision.input),
        decision.reason or "",
    ]
