"""A request as the queue shows it: its row, who asks and why, and its whole input."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial

from rich.cells import cell_len
from rich.text import Text

from monitor.approvals.answers import Answer, Failed, Withdrawn
from monitor.approvals.context import RequestContext
from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import circumstances_of, request_warnings
from monitor.policy.effects.warnings import warnings
from monitor.policy.policy import Ask, Policy
from monitor.policy.rows import rows_of
from monitor.policy.rules.rule import canonical
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.text import counted, duration, one_line
from monitor.ui.render.lines import (
    Part,
    TextFrame,
    at_most,
    column,
    exact,
    fit,
    highlighted,
    hung,
    joined,
    line,
    ready,
    spread,
)
from monitor.ui.render.request_context import note, notes
from monitor.ui.render.tools import (
    TOOLS,
    as_one_row,
    intent,
    is_named_in_full,
    summary,
    tool_name,
    whole_input,
)


def request_row(
    request: Request,
    now: float,
    width: int,
    mark: str = "",
    *,
    is_closed: bool = False,
    among_many: bool = False,
) -> Text:
    call = request.call
    sign = (" ▲ ", "error.bold") if request_warnings(request) or call.unshowable else "   "
    where = column(session_name(request), _name_width(width)) + "  " if among_many else ""
    who = (column(request.asker, _name_width(width * 2 // 3 if among_many else width)), "special")
    what = line((where, "muted"), who, sign, summary(call, TextFrame(width)))
    age = duration(now - call.event.at) if call.event.at else ""
    if is_closed:
        what.stylize("closed")
    left = line((f"{mark:2}", "accent.bold"), what)
    return spread(left, line(("closed" if is_closed else age, "muted")), width)


def session_name(request: Request) -> str:
    return one_line(request.session.title or request.session.id)


def who_asks(request: Request, policy: Policy) -> Text:
    """And why a person is asked: in the service's words and, if it has rules, the policy's."""
    call = request.call
    wish = f"waits for the result of {tool_name(call.use)}"
    reasons: list[str | None] = []
    if not request.wants_result:
        wish, reasons = f"wants to {intent(call.use)}", [call.use.why_it_asks]
        decision = policy.decide(call, given := circumstances_of(request))
        if policy.rules and isinstance(decision, Ask) and (decision.rules or not warnings(call)):
            reasons = [why for why in reasons if why != "always_ask"]
            notes = [row.note for row in rows_of(call, policy, given) if row.starts_command]
            if len(notes) != 1 or (decision.reason or "").removeprefix("it ") not in notes[0]:
                reasons.append(decision.reason)
    head = line((at_most(request.asker, 28), "special.bold"), (f" {wish}", "bold"))
    return joined([head, *((one_line(why), "muted") for why in reasons if why)])


def request_status(request: Request, answer: Answer | None, *, is_open: bool) -> Text:
    """What has become of the request, if anything has."""
    if not is_open:
        return line((f" Closed: {one_line(request.how_it_closed)} ", "warning.badge"))
    if answer and isinstance(answer.state, Withdrawn):
        return line((answer.state.why, "warning"))
    if answer and isinstance(answer.state, Failed):
        typed = f" You typed: “{one_line(answer.text, 40)}”." if answer.text else ""
        result = "Perhaps not sent." if answer.may_have_arrived else "Not sent."
        return line((f"{result}{typed} {one_line(answer.state.why)}", "error"))
    return Text()


def request_input(
    request: Request, policy: Policy, context: RequestContext, frame: TextFrame
) -> list[Part]:
    """All that must have been on screen before it is allowed."""
    call, tool = request.call, request.call.use.tool
    # Rows and headings shorten the name, and for any tool but a built-in one it says what will run.
    name = [] if tool in TOOLS else exact(tool, frame, "›", "bold")
    given = whole_input(call, frame, rows_of(call, policy, context.circumstances))
    return _remarks(request, context, frame) + name + given


def _remarks(request: Request, context: RequestContext, frame: TextFrame) -> list[Part]:
    if why := request.call.unshowable:
        words = f"This call is {one_line(why)}: it can be denied, but not allowed"
    else:
        words = " · ".join(warnings(request.call))
    own = [note("▲", words, "error.bold", frame)] if words else []
    return own + notes(request, context, frame)


def batch(
    requests: Mapping[Request, RequestContext],
    live: Collection[Request],
    inbox: Inbox,
    frame: TextFrame,
) -> list[Part]:
    """Every input whole, and a session's identical ones once. One that drops out keeps its rows."""
    by_session: defaultdict[Session, dict[object, list[Request]]] = defaultdict(dict)
    for request in requests:
        call = request.call
        alike: object = request if call.unshowable else (call.use.tool, canonical(call.use))
        alike = alike, requests[request].clash
        by_session[request.session].setdefault(alike, []).append(request)
    longest = max((cell_len(request.asker) for request in requests), default=0)
    names = min(max(longest, len("25 threads")), _name_width(frame.width))
    parts: list[Part] = []
    for session, groups in by_session.items():
        if inbox.is_for_many:
            title = line((one_line(session.title or session.id), "bold"))
            parts.append(ready(fit(title, frame.width)))
        policy = inbox.rulebook.policy(session.id)
        for group in groups.values():
            row, is_whole = _group_row(group, live, names, frame)
            first, inner = group[0], frame.narrowed(4)
            if is_whole:
                below = _remarks(first, requests[first], inner)
            else:
                below = request_input(first, policy, requests[first], inner)
            held = dict.fromkeys(filter(None, map(inbox.why_held, group)))
            below = [*(note("!", one_line(why), "warning", inner) for why in held), *below]
            parts += [ready(row), *(Part(part.source, partial(_indented, part)) for part in below)]
    return parts


def _group_row(
    group: list[Request], live: Collection[Request], room: int, frame: TextFrame
) -> tuple[Text, bool]:
    """And whether it holds the whole input."""
    call, left = group[0].call, [each for each in group if each in live]
    names = list(dict.fromkeys(each.asker for each in left or group))
    who = names[0] if len(names) == 1 else counted(len(names), "thread")
    count = (f"{len(left or group):>2}× " if len(group) > 1 else "    ", "accent.bold")
    head = line(count, (column(who, room), "special"), " ", (tool_name(call.use), "bold"), "  ")
    one_row = as_one_row(call)
    whole = highlighted(line(head, one_row or ""), frame)
    fits = one_row is not None and whole.cell_len <= frame.width and is_named_in_full(call.use)
    row = whole if fits else fit(head, frame.width)
    if gone := [each for each in group if each not in live]:
        how = "cannot be allowed" if call.unshowable else gone[0].how_it_closed
        words = f"{len(gone)} dropped out" if left else one_line(how, 40)
        if not left:
            row.stylize("closed")
        if not left or row.cell_len + len(words) < frame.width:  # it must not cover a live input
            row = spread(row, line((words, "warning")), frame.width)
    return row, fits


def _indented(part: Part) -> list[Text]:
    return hung(part.lines, "    ")


def _name_width(width: int) -> int:
    return min(max(width // 5, 10), 20)
