"""What `policy init`, `policy check` and `policy suggest` do."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from monitor.approvals.deny_after import DENY_AFTER
from monitor.cli.output import PROGRAM, CommandError, json_line, say, show, table
from monitor.cli.supervising import rulebook_for
from monitor.cli.wiring import decision_log
from monitor.policy.policy import Policy, Ruling
from monitor.policy.rules.document import quoted
from monitor.policy.rules.rule import VERDICTS, canonical
from monitor.policy.suggestions import REPEATEDLY, Answered, suggestions
from monitor.protocol.events import parse_event
from monitor.protocol.wire import Json, loads
from monitor.records.answer_history import summary
from monitor.records.decisions import Decision
from monitor.records.policy_file import PolicyFile, default_path
from monitor.records.replay import Unreadable, replay
from monitor.state.calls import Call
from monitor.state.threads import Thread
from monitor.text import counted, one_line


def init(arguments: Namespace) -> None:
    path = arguments.policy or default_path()
    try:
        PolicyFile(path).create()
    except OSError as error:
        if path.exists():
            raise CommandError(f"{path} is already there, and is left as it is: edit it.") from None
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
    say(f"Wrote {path}. It allows nothing until you take the # from a rule, or add one.")


def check(arguments: Namespace) -> None:
    policy = _policy(arguments)
    if arguments.files:
        calls = list(_saved_calls(arguments.files))
    else:
        calls = [Answered(_call("bash", {"command": arguments.line}), None)]
    judged = [(call, policy.decide(call, arguments.agent or agent)) for call, agent in calls]
    if arguments.json:
        for call, decision in judged:
            json_line(
                {
                    "call": call.id if arguments.files else None,
                    "tool": call.use.tool,
                    "decision": _verdict(decision),
                    "rules": list(map(str, decision.rules)),
                    "reason": decision.reason,
                }
            )
    elif arguments.files:
        rows = [(c.id, _verdict(d), _subject(c), _why(d)) for c, d in judged]
        table(("call", "decision", "input", "why"), rows)
        counts = Counter(_verdict(decision) for _, decision in judged)
        tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS)
        say(f"{counted(len(judged), 'call')}: {tally}.")
    else:
        _explain(policy, *judged[0], arguments.agent)


def suggest(arguments: Namespace) -> None:
    policy, path = _policy(arguments), decision_log(arguments).path
    allowed: dict[tuple[str, str], Answered] = {}
    denied = []
    for each in _decisions(path):
        call = _call(each.tool, each.input)
        if each.result == "allow" and each.by in ("key", "command"):
            allowed[each.session, each.call] = Answered(call, each.agent)
        elif each.result == "deny" and not (each.rule or "").startswith(DENY_AFTER):
            denied.append(call)
    if not (found := suggestions(allowed.values(), denied, policy)):
        say(
            f"Nothing to suggest from the {counted(len(allowed), 'call')} that you allowed in "
            f"{path}. A rule needs {REPEATEDLY} that the policy does not cover, and no denial."
        )
        return
    say(f"Add those that you want to `allow` in {(arguments.policies or [default_path()])[-1]}:")
    for rule, count in found:
        show(f"  {quoted(str(rule))},  # allowed {count:,} times")


def _policy(arguments: Namespace) -> Policy:
    rulebook = rulebook_for(arguments)
    if rulebook.trouble:
        say(rulebook.trouble)
    file = rulebook.file
    if arguments.action == "check" and file and not (arguments.rules or file.stamp()):
        say(f"There is no {file.path}, so every call is asked. `{PROGRAM} policy init` writes one.")
    return rulebook.policy(None)


def _call(tool: str, input: Json) -> Call:
    kind, _, name = tool.partition(":")
    event = {"id": "call", "type": "agent.tool_use", "name": tool, "input": input}
    if kind == "mcp":
        server, _, name = name.partition("/")
        event |= {"type": "agent.mcp_tool_use", "mcp_server_name": server, "name": name}
    elif kind == "custom":
        event |= {"type": "agent.custom_tool_use", "name": name}
    return Call(parse_event(event), Thread(""))


def _saved_calls(paths: Sequence[Path]) -> Iterator[Answered]:
    try:
        saved = replay(paths)
    except Unreadable as error:
        hint = " To judge a line of bash, use --command." * (not paths[0].exists())
        raise CommandError(f"{error}{hint}") from None
    for problem in saved.problems:
        say(problem)
    together = saved.session.approvals
    for call in together.calls.values():
        yield Answered(call, together.thread_of(call).agent_name)
    # Files that were not saved from one session may use the same id for different calls.
    for path in paths if len(paths) > 1 else ():
        with suppress(Unreadable):
            apart = replay([path]).session.approvals
            for call in apart.calls.values():
                if canonical(call.use) != canonical(together.calls.get(call.id, call).use):
                    yield Answered(call, apart.thread_of(call).agent_name)


def _decisions(path: Path) -> Iterator[Decision]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        yield Decision.model_validate(loads(line))
                except ValueError:
                    say(f"{path}: line {number} is damaged, and is left out.")
    except FileNotFoundError:
        return
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None


def _explain(policy: Policy, call: Call, decision: Ruling, agent: str | None) -> None:
    show(f"{_verdict(decision)}: {_why(decision)}")
    if len(rows := policy.rows(call, agent)) > 1:
        for row in rows:
            mark = (
                row.caught_by.verdict if row.caught_by else "covered" if row.is_covered else "new"
            )
            text = one_line(row.text.rstrip(), len(row.text), exact=True)
            show(f"  {mark if row.starts_command else '':8}{text}")


def _verdict(decision: Ruling) -> str:
    return type(decision).__name__.lower()


def _why(decision: Ruling) -> str:
    rules = ", ".join(f"{one_line(str(rule), 80)} ({rule.source})" for rule in decision.rules)
    return ": ".join(filter(None, (rules, decision.reason)))


def _subject(call: Call) -> str:
    return one_line(summary(call.use.tool, call.use.input), 47)
