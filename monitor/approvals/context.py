"""Facts shown beside a request: earlier answers, conflicting edits and the files that it names."""

import time
from dataclasses import dataclass, field
from heapq import nlargest
from typing import NamedTuple

from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import ScriptWarning, circumstances_of, named_files, script_warnings
from monitor.policy.policy import Circumstances
from monitor.policy.rules.rule import canonical
from monitor.protocol.events import Event, remembered
from monitor.state.calls import use_of
from monitor.state.changes import Topic, derived
from monitor.state.files import Clash, FileContent, Touch, files_of
from monitor.state.requests import Request
from monitor.state.session import Session

_COMPARED = 1000  # how many of a session's newest requests are compared
_OWN = 200  # how many of this monitor's latest answers are compared


class Precedent(NamedTuple):
    """An answer to the same input."""

    asked_at: float
    verdict: str
    reason: str


class NamedFile(NamedTuple):
    """A file that a command names, and that was written in this session."""

    path: str
    change: Touch
    content: FileContent


@dataclass(frozen=True)
class RequestContext:
    precedents: tuple[Precedent, ...] = ()  # the latest last
    clash: Clash | None = None
    files: tuple[NamedFile, ...] = ()
    warnings: tuple[ScriptWarning, ...] = ()
    circumstances: Circumstances = field(default_factory=Circumstances, compare=False)
    now: float = field(default=0, compare=False)  # to show today's times without a date


def request_context(request: Request, inbox: Inbox) -> RequestContext:
    call, files = request.call, files_of(request.session)
    if call.unshowable:
        return RequestContext()
    named = tuple(NamedFile(f.path, f.last, files.content(f)) for f in named_files(request, files))
    warnings = tuple(script_warnings(request))
    precedents, clash = _precedents(request, inbox), files.clash(call)
    live = inbox.live(request.session)
    now = live.history.clock() if live else time.time()
    return RequestContext(precedents, clash, named, warnings, circumstances_of(request), now=now)


def _precedents(request: Request, inbox: Inbox) -> tuple[Precedent, ...]:
    """Includes this monitor's answers, since a session that is not open drops its closed calls."""
    input, found = _input_of(request.call.event), dict[str, Precedent]()
    for ours in list(inbox.answers_in(request.session))[-_OWN:]:
        event = ours.request.call.event
        if ours.stands and not ours.request.wants_result and _input_of(event) == input:
            found[event.id] = Precedent(event.at or 0, ours.verdict, ours.text)
    found |= _answers_by_input(request.session).get(input, {})
    found.pop(request.call.id, None)
    return tuple(sorted(found.values()))


@derived(Topic.REQUESTS)
def _answers_by_input(session: Session) -> dict[int, dict[str, Precedent]]:
    approvals, answers = session.approvals, dict[int, dict[str, Precedent]]()
    for call in nlargest(_COMPARED, approvals.asked.values(), key=lambda call: call.event.at or 0):
        if (answer := approvals.answer(call.id)) and answer.answer:
            precedent = Precedent(call.event.at or 0, answer.answer, _reason_in(answer))
            answers.setdefault(_input_of(call.event), {})[call.id] = precedent
    return answers


@remembered(4 * _COMPARED)
def _input_of(call: Event) -> int:
    use = use_of(call)
    return hash((use.tool, canonical(use)))


@remembered(2 * _COMPARED)
def _reason_in(answer: Event) -> str:
    return getattr(answer.body, "deny_message", None) or ""
