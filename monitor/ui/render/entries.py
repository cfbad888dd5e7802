"""How each kind of entry is drawn. A kind that is not listed is a dim line with its type."""

from collections.abc import Iterator
from dataclasses import dataclass

from monitor.protocol import bodies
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


@dataclass(frozen=True)
class _Note:
    """An entry that is a heading, with any plain text folded under it."""

    glyph: str
    style: str
    heading: Piece
    text: str | None = None


def render_entry(event: Event, context: RenderContext) -> Shown:
    if preview := context.thread.transcript.previews.get(event.id):
        return _preview(preview, context)
    if call := context.session.approvals.calls.get(event.id):
        return call_entry(call, context)
    if event.size > MAX_BYTES:
        words = f"{one_line(event.type)} is {event.excess}, so it is not shown"
        return _drawn(_Note("✗", "error", words), context)
    match body := event.body:
        case bodies.AgentMessage():
            return Shown(("◆", "accent"), _message(body.text, context))
        case bodies.UserMessage():
            glyph = "❯", "success.bold"
            heading = line(("User", "success.bold"), ("  queued" * event.is_queued, "warning"))
        case bodies.Handoff():
            glyph = "→" if isinstance(body, bodies.Sent) else "←", "special"
            name = _name(context, body.peer, body.peer_name)
            heading = line((_direction(body, context), "muted"), (name, "special.bold"))
        case _:
            return _drawn(_note(event, context), context)
    return Shown(glyph, [ready(*wrap(heading, context.frame)), *_message(body.text, context)])


def _drawn(note: _Note, context: RenderContext) -> Shown:
    heading = ready(*wrap(underlaid(line(note.heading), note.style), context.frame))
    body = prose(note.text, context.frame) if note.text else []
    if note.text and not context.whole:
        body = folded(body, context.frame, note.text.count("\n") + 1)
    return Shown((note.glyph, note.style), [heading, *body])


def _message(text: str, context: RenderContext, style: str = "") -> list[Part]:
    if len(text) <= _LONGEST_UNFOLDED:
        return markdown(text, context.frame, style) or [ready(line(("(no text)", "muted")))]
    parts = prose(text, context.frame, style)
    return parts if context.whole else folded(parts, context.frame, text.count("\n") + 1, rows=20)


def _direction(handoff: bodies.Handoff, context: RenderContext) -> str:
    if isinstance(handoff, bodies.Sent):
        return "to "
    peer = context.session.threads.get(handoff.peer)
    return "advice from " if handoff.peer_name == ADVISOR or (peer and peer.is_advisor) else "from "


def _name(context: RenderContext, thread_id: str | None, given: str | None = None) -> str:
    if thread := context.session.threads.get(thread_id):
        return context.session.threads.name(thread)
    return one_line(given or "another thread")


def _preview(preview: Preview, context: RenderContext) -> Shown:
    is_open = not (preview.cut_short or preview.stalled)
    if preview.entry.event.kind is bodies.Thinking:
        words = "thinking…" if is_open else "thinking was cut short"
        return _drawn(_Note("∴", "preview", words), context)
    if is_open:
        return Shown(("✎", "accent"), _message(preview.text + "▍", context, "preview"))
    why = "cut short" if preview.cut_short else "the rest of this preview was lost"
    ending = ready(*wrap(line((f"… {why}", "warning")), context.frame))
    parts = _message(preview.text, context, "preview") if preview.text else []
    return Shown(("✎", "warning"), [*parts, ending])


def _note(event: Event, context: RenderContext) -> _Note:
    match body := event.body:
        case bodies.Thinking():
            return _Note("∴", "muted", "thought")
        case bodies.Compacted():
            return _Note("≡", "muted", "context compacted")
        case bodies.Deleted():
            return _Note("■", "warning", "the session was deleted")
        case bodies.Malformed():
            what = one_line(event.type) or "event"
            return _Note("✗", "error", f"malformed {what}: {one_line(body.problem)}")
        case bodies.SystemMessage():
            return _Note("❯", "muted", "System", body.text)
        case bodies.Interrupt(session_thread_id=target):
            here = context.thread
            everyone = "all threads" if here.is_primary else context.session.threads.name(here)
            whom = _name(context, target) if target else everyone
            return _Note("■", "warning", f"interrupt: {whom}" + "  queued" * event.is_queued)
        case bodies.ToolResult():  # an entry only where its call is not in the transcript
            glyph, style = ("✗", "error") if body.is_error else ("✓", "muted")
            return _Note(glyph, style, f"result of call {one_line(body.call_id)}", body.text)
        case bodies.Confirmation():  # likewise
            glyph, verb = ("›", "allowed") if body.result == "allow" else ("⊘", "denied")
            whose = f"{_name(context, event.thread_id)}'s" if event.thread_id else "the"
            words = f"{verb} {whose} call {one_line(body.call_id)}"
            return _Note(glyph, "muted", words, body.deny_message)
        case bodies.Status():
            who = _name(context, event.thread_id) if event.thread_id else "the session"
            if stop := _STOP_WORDS.get(event.stop_reason or ""):
                explanation = body.stop_details.explanation if body.stop_details else None
                return _Note("■", "warning", f"{who} {stop}", explanation)
            reason = f" ({one_line(event.stop_reason)})" if event.stop_reason else ""
            return _Note("·", "muted", f"{who} is {event.status}{reason}")
        case bodies.ThreadCreated():
            return _Note("+", "muted", f"started {_name(context, body.session_thread_id)}")
        case bodies.Failure():
            return _failure(body.error, event.retry_status or "")
        case bodies.Updated():
            return _Note("·", "muted", " · ".join(_changes(body)) or "session updated")
        case bodies.UsageReport():
            so_far = "" if (cents := body.usage.cents) is None else f": {dollars(cents)} so far"
            return _Note("·", "muted", f"usage{so_far}")
        case bodies.ModelEnd(model_usage=usage):
            words = "model request failed" if body.is_error else "model request ended"
            if usage:
                read, written = usage.input_tokens or 0, usage.output_tokens or 0
                words += f": {read:,} tokens in, {written:,} out"
            return _Note("·", "muted", words)
        case bodies.OutcomeDefined():
            return _Note("◎", "info", "outcome defined", body.description)
        case bodies.Evaluation():
            result, style = grade_words(body)
            attempt = f" (revision {body.iteration})" if body.iteration else ""
            return _Note("◎", style, f"outcome: {result}{attempt}", body.explanation)
        case bodies.Workflow():
            return _workflow(body, event, context)
    return _Note("·", "muted", one_line(event.type))


def grade_words(grade: bodies.Evaluation) -> tuple[str, str]:
    """An evaluation's result, and its style."""
    style = "success" if grade.result == "satisfied" else "warning"
    return one_line(grade.result or "evaluated").replace("_", " "), style


def _failure(error: bodies.Problem, retry_status: str) -> _Note:
    what = one_line(error.type or "error").replace("_", " ")
    what += f" · MCP server {one_line(server)}" if (server := error.mcp_server_name) else ""
    retry = _RETRY_WORDS.get(retry_status) or one_line(retry_status)
    glyph, style = ("↻", "warning") if retry_status == "retrying" else ("✗", "error")
    return _Note(glyph, style, f"{what} · {retry}" if retry else what, error.message)


def _changes(body: bodies.Updated) -> Iterator[str]:
    if "title" in body.model_fields_set:
        yield f"title is now {one_line(body.title or 'empty')}"
    if "budget" in body.model_fields_set:
        cap = body.budget.max_list_cost if body.budget else None
        yield f"budget is now {dollars(cap.cents)}" if cap else "budget removed"
    if body.metadata is not None:
        yield "metadata changed"


def _workflow(body: bodies.Workflow, event: Event, context: RenderContext) -> _Note:
    run = context.session.runs.get(body.workflow_run_id or "")
    step = event.type.removeprefix("workflow_run.").removeprefix("status_")
    if step.startswith("phase_"):
        phase = run.phases.get(body.workflow_run_phase_id, "") if run else ""
        step = f"phase {one_line(phase)} {step.removeprefix('phase_')}"
    elif body.phases:
        step += f" with {counted(len(body.phases), 'phase')}"
    elif body.result:
        step += f", {one_line(body.result.type)}"
    heading = line((one_line(run.name if run else "workflow"), "bold"), f": {step}")
    if problem := body.error or (body.result.error if body.result else None):
        return _Note("▸", "error", heading, problem.message)
    return _Note("▸", "info", heading, body.description)
