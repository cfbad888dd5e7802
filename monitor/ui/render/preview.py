"""The text under the overview's list: what came of the chosen session, or what it asks."""

from rich.text import Text

from monitor.state.requests import Request
from monitor.state.row import Report, Row
from monitor.state.standing import SessionState
from monitor.text import counted, one_line
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import Part, TextFrame, at_most, fit, joined, line, ready, spread
from monitor.ui.render.markdown import markdown
from monitor.ui.render.request_context import note
from monitor.ui.render.sessions import grade_of
from monitor.ui.render.tools import intent, whole_input

_LISTED = 3  # denied calls, the latest
_BY = {"key": "by key", "rule": "by a rule", "command": "by a command"}


def preview_heading(row: Row, tags: list[str], now: float, width: int) -> Text:
    """`tags` are its projects and metadata."""
    about = [(one_line(each), "muted") for each in (row.agent, *tags) if each]
    when = time_of_day(row.since, now, seconds=False) if row.since and row.state else ""
    title = one_line(row.title or row.session), "bold"
    return spread(joined([title, *about]), line((when, "muted")), width)


def request_preview(
    row: Row, request: Request, warnings: list[str], frame: TextFrame
) -> list[Part]:
    """To read only: a request is answered in the queue, which checks that all of it was seen."""
    use = request.call.use
    wish = f"waits for the result of {use.name}" if request.wants_result else None
    who = line(
        ("! ", "warning.bold"),
        (at_most(request.asker, 28), "special.bold"),
        f" {one_line(wish) if wish else f'wants to {intent(use)}'}",
        (f" · the oldest of {row.waiting:,}" if row.waiting > 1 else "", "muted"),
    )
    parts = [ready(fit(who, frame.width)), *_stall(row, frame)]
    parts += [note("▲", warning, "error.bold", frame) for warning in warnings]
    return parts + whole_input(request.call, frame)


def result_preview(row: Row, trouble: str | None, frame: TextFrame) -> list[Part]:
    """`trouble` is why its report could not be read."""
    parts = _stall(row, frame)
    if row.state is SessionState.FAILED:
        parts.append(note("✗", row.words, "error", frame))
    elif row.state is SessionState.AT_BUDGET:
        parts.append(note("$", "Stopped at its budget.", "error", frame))
    if row.report:
        parts += _findings(row.report, frame)
    elif row.has_stopped and trouble:
        parts.append(note("?", f"Denied calls are not counted yet. {trouble}", "warning", frame))
    if row.message and row.message.strip():
        return parts + markdown(row.message, frame)
    nothing = "The coordinator said nothing." if row.report else "No message has been read yet."
    return [*parts, ready(line((nothing, "muted")))]


def _stall(row: Row, frame: TextFrame) -> list[Part]:
    if not row.stall:
        return []
    name, words, _ = row.stall
    return [note("▲", f"{name or 'The coordinator'} {words}", "warning", frame)]


def _findings(report: Report, frame: TextFrame) -> list[Part]:
    parts = []
    if grade := grade_of(report):
        reason = f": {report.grade_reason}" if report.grade_reason else ""
        parts.append(note("◎", f"Outcome {grade[0]}{reason}", grade[1], frame))
    if failed := report.failed_threads:
        words = f"{counted(len(failed), 'thread')} failed: {', '.join(failed)}"
        parts.append(note("✗", words, "error", frame))
    if report.denials:
        parts.append(ready(fit(_denied(report), frame.width)))
    if not report.is_whole:
        words = "It has too many threads to read here, so more may have failed or been denied."
        parts.append(note("?", words, "muted", frame))
    return parts


def _denied(report: Report) -> Text:
    """On one line, so that the message stays in sight."""
    sources = report.denied_by
    by = [
        f"{count:,} " * (len(sources) > 1) + _BY.get(source, f"by {source}")
        for source, count in sources.items()
    ]
    latest = [*dict.fromkeys(denial.what for denial in reversed(report.denials))][:_LISTED]
    count = f"⊘ {len(report.denials):,} denied{':' * (len(by) > 1)} {', '.join(by)}"
    return joined([(count, "warning"), *((what, "muted") for what in latest)])
