"""A call, its answer and its result, as one entry."""

import json
from collections.abc import Sequence

from rich.text import Text

from monitor.approvals.answers import Answer, Recorded, Sending, Withdrawing
from monitor.approvals.inbox import Inbox
from monitor.policy.effects.warnings import warnings
from monitor.policy.rules.scopes import Exact
from monitor.protocol.bodies import Confirmation, Content, Malformed
from monitor.state.activity import Stage, stage
from monitor.state.calls import Call
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.text import counted, duration, one_line, visible, without_secrets
from monitor.ui.render.context import FOLDED_ROWS, RenderContext, Shown, fold_notice, folded
from monitor.ui.render.figures import fine_duration
from monitor.ui.render.lines import (
    CHUNK,
    Part,
    TextFrame,
    at_most,
    fit,
    highlighted,
    line,
    prose,
    ready,
    spread,
    underlaid,
)
from monitor.ui.render.tools import TOOLS, line_count, own_view, summary, whole_input

_FAILURE_ROWS = 6

GLYPHS = {
    Stage.WAITING: ("!", "warning.bold"),
    Stage.AWAITS_RESULT: ("?", "info.bold"),
    Stage.ALLOWED: ("›", "accent"),
    Stage.RUNNING: ("›", "accent"),
    Stage.RAN: ("✓", "success"),
    Stage.FAILED: ("✗", "error"),
    Stage.DENIED: ("⊘", "error"),
    Stage.ABANDONED: ("–", "muted"),
    Stage.NO_RESULT: ("–", "muted"),
}


def progress(request: Request, inbox: Inbox, at: float) -> tuple[Stage, str]:
    """How far the call has come, and the words for that."""
    call, approvals = request.call, request.session.approvals
    now, ours = stage(request.session, call), inbox.own_answer(request)
    if ours and isinstance(ours.state, Sending | Withdrawing) and now is Stage.WAITING:
        return Stage.ALLOWED, "sending"
    if ours and now in (Stage.WAITING, Stage.ALLOWED) and isinstance(ours.state, Recorded):
        return Stage.ALLOWED, "recorded"
    began = (approvals.answer(call.id) or call.event).at
    result = approvals.result(call.id)
    if now in (Stage.RAN, Stage.FAILED) and result and result.at and began:
        words = f"{now} " if now is Stage.FAILED or approvals.asks(call) else ""
        return now, words + fine_duration(result.at - began)
    if now in (Stage.WAITING, Stage.RUNNING) and began:
        return now, f"{now} {duration(at - began)}"
    return now, "needs a result" if now is Stage.AWAITS_RESULT else str(now)


def call_entry(call: Call, context: RenderContext) -> Shown:
    session, frame, request = context.session, context.frame, Request(context.session, call)
    now, words = progress(request, context.inbox, context.now)
    is_own = request.thread is context.thread
    output, tool = output_of(session, call), TOOLS.get(call.use.tool)
    only_counted = bool(tool and tool.output and now is Stage.RAN and not context.whole)
    if tool and only_counted and frame.width > 50:
        words = f"{counted(line_count(output), tool.output)}  {words}"
    gist = summary(call, frame)
    state = line((words, "muted" if now is Stage.RAN else GLYPHS[now][1]))
    if is_own:
        parts = [ready(spread(gist, state, frame.width))]
    else:
        asker = line((at_most(request.asker, frame.width // 2), "special"), (" asks", "muted"))
        parts = [ready(spread(asker, state, frame.width), fit(gist, frame.width))]
    parts += [ready(fit(note, frame.width)) for note in _notes(request, context.inbox)]
    if context.whole:
        parts += whole_input(call, frame)
    elif is_own and (view := own_view(call, frame)):
        parts += folded(view, frame, sum(line_count(part.source) for part in view), rows=6)
        only_counted = now is Stage.RAN  # "File updated" would add nothing
    only_counted |= now is Stage.DENIED  # its result only repeats the reason
    if output and context.whole:
        parts += [ready(Text()), *prose(output.rstrip("\n"), frame)]
    elif output and is_own and not only_counted:
        parts += _end_of(output, frame) if now is Stage.FAILED else _start_of(output, frame)
    return Shown(GLYPHS[now], parts)


def run_entry(calls: Sequence[Call], context: RenderContext) -> Shown:
    """Calls that rules allowed: how many, whose, and the latest."""
    session, frame = context.session, context.frame
    askers = list(dict.fromkeys(map(session.approvals.thread_of, calls)))
    whose = "" if askers == [context.thread] else f"  {session.threads.names(askers)}"
    heading = line((f"{len(calls):,} calls allowed by rules", "info"), (whose, "special"))
    latest = underlaid(line("last: ", summary(calls[-1], frame)), "muted")
    return Shown(("▸", "info"), [ready(fit(heading, frame.width), fit(latest, frame.width))])


def _end_of(output: str, frame: TextFrame) -> list[Part]:
    """A failure says why at its end."""
    output = without_secrets(output).rstrip()
    end = "\n".join(output[-CHUNK // 2 :].split("\n")[-_FAILURE_ROWS:])
    rows = [row for part in prose(end, frame, "error") for row in part.lines]
    if len(end) == len(output) and len(rows) <= _FAILURE_ROWS:
        return [ready(*rows)]
    return [ready(fold_notice(line_count(output), frame), *rows[1 - _FAILURE_ROWS :])]


def _start_of(output: str, frame: TextFrame) -> list[Part]:
    count, output, style = line_count(output), without_secrets(output), "muted"
    if count == 1:  # it may be a sentence, so it is wrapped
        start = output[: CHUNK // 2].rstrip("\n") + "…" * (len(output) > CHUNK // 2)
        return folded(prose(start, frame, style), frame, count)
    first = output.split("\n", FOLDED_ROWS + 2)[: min(count, FOLDED_ROWS + 2)]
    heads = (each[: 2 * frame.width] for each in first)
    rows = (highlighted(line((visible(head.removesuffix("\r")), style)), frame) for head in heads)
    return folded([ready(*(fit(row, frame.width) for row in rows))], frame, count)


def output_of(session: Session, call: Call) -> str:
    result = session.approvals.result(call.id)
    if result and (excess := result.excess):
        return f"The result is {excess}, so it is not shown."
    body = result and result.body
    if isinstance(body, Malformed):
        return f"The result is malformed ({body.problem}), so it is not shown."
    return body.text if isinstance(body, Content) else ""


def denial_reason(session: Session, call: Call) -> str | None:
    answer = session.approvals.answer(call.id)
    if answer and isinstance(body := answer.body, Confirmation):
        return body.deny_message
    return call.use.why_it_asks if call.event.permission == "deny" else None


def _notes(request: Request, inbox: Inbox) -> list[Text]:
    notes = []
    if (author := inbox.author(request)) and author.rule:
        is_allowed = author.verdict == "allow"
        verb = "allowed" if is_allowed else "denied"
        notes.append(line((f"{verb} by rule {one_line(author.rule, exact=True)}", "info")))
        notes += [line((f"▲ {each}", "warning")) for each in warnings(request.call) if is_allowed]
    if reason := denial_reason(request.session, request.call):
        notes.append(line(("reason: ", "muted"), one_line(reason)))
    return notes


def warnings_passed(answer: Answer) -> list[str]:
    """Those of a call that a rule allowed. Finding them is slow, and only an exact rule can."""
    is_exact = any(isinstance(rule.scope, Exact) for rule in answer.rules)
    return warnings(answer.request.call) if is_exact and answer.verdict == "allow" else []


def call_text(session: Session, call: Call) -> str:
    """For the clipboard: the command or the input, and then the output."""
    if (command := call.use.command) is None:
        command = "" if call.event.excess else json.dumps(call.use.input, ensure_ascii=False)
    return "\n\n".join(filter(None, (command, output_of(session, call))))
