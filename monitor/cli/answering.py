"""Answers one named call, for the allow and deny commands."""

from argparse import Namespace
from contextlib import aclosing

from monitor.api.pace import Priority
from monitor.approvals.answers import Answer, Failed, Recorded, Verdict
from monitor.approvals.rulebook import Rulebook
from monitor.cli.output import PROGRAM, CommandError, say
from monitor.cli.wiring import client_for, decision_log
from monitor.state.requests import Request
from monitor.supervisor import Supervisor
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.tasks import until

_DONE = {"allow": "allowed", "deny": "denied"}


async def answer(arguments: Namespace, verdict: Verdict, reason: str = "") -> None:
    async with aclosing(client_for(arguments)) as client:
        supervisor = Supervisor(
            Fleet(client), decision_log(arguments), Rulebook(), attends_all=True
        )
        supervisor.start()
        try:
            live = supervisor.fleet.get_or_add(arguments.session)
            if not (call := await live.find_call(arguments.call, Priority.APPROVALS)):
                raise CommandError(
                    f"Session {arguments.session} has no request {arguments.call}: "
                    f"`{PROGRAM} pending` lists the waiting requests."
                )
            say(await _send(supervisor, Request(live.session, call), verdict, reason))
        finally:
            for unsent in await supervisor.stop():
                say(unsent)


async def _send(supervisor: Supervisor, request: Request, verdict: Verdict, reason: str) -> str:
    inbox, said = supervisor.inbox, list[str]()
    supervisor.fleet.tell = lambda words, *, bad=False: said.append(words)
    if request.is_open and verdict == "allow" and (why := request.call.unshowable):
        raise CommandError(f"This call is {why}: it can be denied, but not allowed.")
    sent = inbox.answer([request], verdict, reason, by="command")
    await until(inbox.changes, lambda: not inbox.in_flight)
    ours = sent[0] if sent else Answer(request, verdict)
    for words in said:
        if words != ours.complaint:
            say(words)
    subject = f"{request.asker}'s {request.call.use.tool} ({request.call.id})"
    if isinstance(ours.state, Recorded):
        return f"{_DONE[verdict].capitalize()} {subject}."
    if ours.first_in_history == verdict:
        return f"{subject} was {_DONE[verdict]} already."
    if isinstance(ours.state, Failed):
        raise CommandError(ours.complaint or "")
    if not request.session.approvals.asks(request.call):
        raise CommandError(f"{subject} does not ask for approval.")
    raise CommandError(
        f"{subject} is closed: {request.how_it_closed.replace(' elsewhere', '', 1)}."
    )
