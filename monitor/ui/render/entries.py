"""One renderer for each kind of entry. A kind that has none is a dim line with its type."""

from functools import singledispatch

from rich.text import Text

from monitor.protocol import bodies
from monitor.protocol.bodies import Body
from monitor.protocol.events import Event
from monitor.protocol.money import dollars
from monitor.protocol.resources import ADVISOR
from monitor.protocol.wire import MAX_BYTES
from monitor.state.transcript import Preview
from monitor.text import counted, one_line
from monitor.ui.render.calls import call_entry
from monitor.ui.render.context import RenderContext, Shown, folded
from monitor.ui.render.lines import Part, Piece, line, prose, ready, underlaid, wrap
from monitor.ui.render.markdown import markdown

_LONGEST_UNFOLDED = 100_000  # characters of one message
_RETRY_WORDS = {
    "retrying": "retrying",
    "exhausted": "retries exhausted",
    "terminal": "cannot be retried",
}
_STOP_WORDS = {
    "retries_exhausted": "stopped: its retries are exhausted",
    "budget_reached": "paused at the budget",
    "refusal": "stopped: the model refused",
}
_FIXED_NOTES: dict[type[Body], tuple[str, str, str]] = {
    bodies.Thinking: ("∴", "muted", "thought"),
    bodies.Compacted: ("≡", "muted", "context compacted"),
    bodies.Deleted: ("■", "warning", "the session was deleted"),
}


def render_entry(event: Event, context: RenderContext) -> Shown:
    if preview := context.thread.transcript.previews.get(event.id):
        return _preview(preview, context)
    if call := context.session.approvals.calls.get(event.id):
        return call_entry(call, context)
    if event.size > MAX_BYTES:
        words = f"{one_line(event.type)} is {event.excess}, so it is not shown"
        return _note(context, "✗", "error", words)
    return _render(event.body, event, context)


def _note(
    context: RenderContext, glyph: str, style: str, *pieces: Piece, text: str | None = None
) -> Shown:
    """A heading, with any plain text folded under it."""
    heading = ready(*wrap(underlaid(line(*pieces), style), context.frame))
    body = prose(text, context.frame) if text else []
    if text and not context.whole:
        body = folded(body, context.frame, text.count("\n") + 1)
    return Shown((glyph, style), [heading, *body])


def _speech(text: str, context: RenderContext, style: str = "") -> list[Part]:
    if len(text) <= _LONGEST_UNFOLDED:
        return markdown(text, context.frame, style) or [ready(line(("(no text)", "muted")))]
    parts = prose(text, context.frame, style)
    return parts if context.whole else folded(parts, context.frame, text.count("\n") + 1, rows=20)


def _letter(context: RenderContext, glyph: str, style: str, heading: Text, text: str) -> Shown:
    return Shown((glyph, style), [ready(*wrap(heading, context.frame)), *_speech(text, context)])


def _name(context: RenderContext, thread_id: str | None, given: str | None = None) -> str:
    if thread := context.session.threads.get(thread_id):
        return context.session.threads.name(thread)
    return one_line(given or "another thread")


def _preview(preview: Preview, context: RenderContext) -> Shown:
    is_open = not (preview.cut_short or preview.stalled)
    if preview.entry.event.kind is bodies.Thinking:
        return _note(context, "∴", "preview", "thinking…" if is_open else "thinking was cut short")

    if is_open:
        return Shown(("✎", "accent"), _speech(preview.text + "▍", context, "preview"))
    why = "cut short" if preview.cut_short else "the rest of this preview was lost"
    ending = ready(*wrap(line((f"… {why}", "warning")), context.frame))
    parts = _speech(preview.text, context, "preview") if preview.text else []
    return Shown(("✎", "warning"), [*parts, ending])


@singledispatch
def _render(body: Body, event: Event, context: RenderContext) -> Shown:
    return _note(context, *_FIXED_NOTES.get(type(body), ("·", "muted", one_line(event.type))))


@_render.register
def _malformed(body: bodies.Malformed, event: Event, context: RenderContext) -> Shown:
    what = one_line(event.type) or "event"
    return _note(context, "✗", "error", f"malformed {what}: {one_line(body.problem)}")


@_render.register
def _agent_message(body: bodies.AgentMessage, event: Event, context: RenderContext) -> Shown:
    return Shown(("◆", "accent"), _speech(body.text, context))


@_render.register
def _user_message(body: bodies.UserMessage, event: Event, context: RenderContext) -> Shown:
    heading = line(("User", "success.bold"), ("  queued" if event.is_queued else "", "warning"))
    return _letter(context, "❯", "success.bold", heading, body.text)


@_render.register
def _system_message(body: bodies.SystemMessage, event: Event, context: RenderContext) -> Shown:
    return _note(context, "❯", "muted", "System", text=body.text)


@_render.register
def _sent(body: bodies.Sent, event: Event, context: RenderContext) -> Shown:
    heading = line(("to ", "muted"), (_name(context, body.peer, body.peer_name), "special.bold"))
    return _letter(context, "→", "special", heading, body.text)


@_render.register
def _received(body: bodies.Received, event: Event, context: RenderContext) -> Shown:
    peer = context.session.threads.get(body.peer)
    is_advice = body.peer_name == ADVISOR or bool(peer and peer.is_advisor)
    name = (_name(context, body.peer, body.peer_name), "special.bold")
    heading = line(("advice from " if is_advice else "from ", "muted"), name)
    return _letter(context, "←", "special", heading, body.text)


@_render.register
def _interrupt(body: bodies.Interrupt, event: Event, context: RenderContext) -> Shown:
    everyone = (
        "all threads" if context.thread.is_primary else context.session.threads.name(context.thread)
    )
    whom = _name(context, body.session_thread_id) if body.session_thread_id else everyone
    return _note(context, "■", "warning", f"interrupt: {whom}", "  queued" * event.is_queued)


@_render.register
def _stray_result(body: bodies.ToolResult, event: Event, context: RenderContext) -> Shown:
    glyph = ("✗", "error") if body.is_error else ("✓", "muted")
    return _note(context, *glyph, f"result of call {one_line(body.call_id)}", text=body.text)


@_render.register
def _stray_answer(body: bodies.Confirmation, event: Event, context: RenderContext) -> Shown:
    glyph, verb = ("›", "allowed") if body.result == "allow" else ("⊘", "denied")
    whose = f"{_name(context, event.thread_id)}'s" if event.thread_id else "the"
    words = f"{verb} {whose} call {one_line(body.call_id)}"
    return _note(context, glyph, "muted", words, text=body.deny_message)


@_render.register
def _status(body: bodies.Status, event: Event, context: RenderContext) -> Shown:
    who = _name(context, event.thread_id) if event.thread_id else "the session"
    if words := _STOP_WORDS.get(event.stop_reason or ""):
        explanation = body.stop_details.explanation if body.stop_details else None
        return _note(context, "■", "warning", f"{who} {words}", text=explanation)
    reason = f" ({one_line(event.stop_reason)})" if event.stop_reason else ""
    return _note(context, "·", "muted", f"{who} is {event.status}{reason}")


@_render.register
def _thread_created(body: bodies.ThreadCreated, event: Event, context: RenderContext) -> Shown:
    return _note(context, "+", "muted", f"started {_name(context, body.session_thread_id)}")


@_render.register
def _failure(body: bodies.Failure, event: Event, context: RenderContext) -> Shown:
    what = one_line(body.error.type or "error").replace("_", " ")
    what += f" · MCP server {one_line(server)}" if (server := body.error.mcp_server_name) else ""
    retry = _RETRY_WORDS.get(event.retry_status or "") or one_line(event.retry_status or "")
    glyph = ("↻", "warning") if event.retry_status == "retrying" else ("✗", "error")
    return _note(context, *glyph, what, f" · {retry}" if retry else "", text=body.error.message)


@_render.register
def _updated(body: bodies.Updated, event: Event, context: RenderContext) -> Shown:
    changes = []
    if "title" in body.model_fields_set:
        changes.append(f"title is now {one_line(body.title or 'empty')}")
    if "budget" in body.model_fields_set:
        cap = body.budget.max_list_cost if body.budget else None
        changes.append(f"budget is now {dollars(cap.cents)}" if cap else "budget removed")
    return _note(context, "·", "muted", " · ".join(changes) or "session updated")


@_render.register
def _usage(body: bodies.UsageReport, event: Event, context: RenderContext) -> Shown:
    cents = body.usage.cents
    return _note(
        context, "·", "muted", "usage", "" if cents is None else f": {dollars(cents)} so far"
    )


@_render.register
def _model_end(body: bodies.ModelEnd, event: Event, context: RenderContext) -> Shown:
    words = "model request failed" if body.is_error else "model request ended"
    if usage := body.model_usage:
        words += f": {usage.input_tokens or 0:,} tokens in, {usage.output_tokens or 0:,} out"
    return _note(context, "·", "muted", words)


@_render.register
def _outcome(body: bodies.OutcomeDefined, event: Event, context: RenderContext) -> Shown:
    return _note(context, "◎", "info", "outcome defined", text=body.description)


@_render.register
def _evaluation(body: bodies.Evaluation, event: Event, context: RenderContext) -> Shown:
    style = "success" if body.result == "satisfied" else "warning"
    result = one_line(body.result or "evaluated").replace("_", " ")
    attempt = f" (revision {body.iteration})" if body.iteration else ""
    return _note(context, "◎", style, f"outcome: {result}{attempt}", text=body.explanation)


@_render.register
def _workflow(body: bodies.Workflow, event: Event, context: RenderContext) -> Shown:
    run = context.session.runs.get(body.workflow_run_id or "")
    step = event.type.removeprefix("workflow_run.").removeprefix("status_")
    if step.startswith("phase_"):
        phase = run.phases.get(body.workflow_run_phase_id, "") if run else ""
        step = f"phase {one_line(phase)} {step.removeprefix('phase_')}"
    elif body.phases:
        step += f" with {counted(len(body.phases), 'phase')}"
    elif body.result:
        step += f", {one_line(body.result.type)}"
    problem = body.error or (body.result.error if body.result else None)
    name = (one_line(run.name if run else "workflow"), "bold")
    style = "error" if problem else "info"
    return _note(
        context,
        "▸",
        style,
        name,
        f": {step}",
        text=problem.message if problem else body.description,
    )
