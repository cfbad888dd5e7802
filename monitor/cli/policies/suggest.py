"""`policy suggest`: rules for what a person has allowed again and again, by project."""

from argparse import Namespace
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from monitor.approvals.rulebook import Rulebook
from monitor.cli.output import say, show
from monitor.cli.policies.loading import load_rulebook
from monitor.cli.policies.logged_calls import (
    asker_key,
    call_key,
    call_of,
    is_a_timeout,
    is_by_a_person,
    logged_answers,
)
from monitor.cli.progress import progress_bar
from monitor.cli.wiring import decision_log
from monitor.policy.policy import Circumstances
from monitor.policy.rules.document import quoted
from monitor.policy.rules.match import Match
from monitor.policy.rules.projects import Project, SessionDetails, new_project
from monitor.policy.rules.rule import Rule
from monitor.policy.suggestions import REPEATEDLY, Answered, suggestions
from monitor.records.decisions import Decision
from monitor.records.policy_file import default_path
from monitor.text import counted

_MOST_ALLOWED = 5000  # distinct calls; the most recently allowed are kept


@dataclass
class _Repeated:
    decision: Decision
    times: int = 0


class _Projects:
    """Where `s` would save a session's rules. A new project is named once, for all its sessions."""

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook, self._new = rulebook, list[Project]()

    def of(self, session: SessionDetails) -> Project | None:
        if self._rulebook.projects_of(session):
            return self._rulebook.project_to_save_in(session)
        if known := next((each for each in self._new if session.is_in(each) is Match.YES), None):
            return known
        taken = {each.name for each in (*self._rulebook.projects, *self._new)}
        if project := new_project(session, taken):
            self._new.append(project)
        return project


def suggest(arguments: Namespace) -> None:
    rulebook, path = load_rulebook(arguments), decision_log(arguments).path
    allowed, denied = _read(path)
    with progress_bar() as progress:

        def answered(
            calls: Collection[_Repeated],
            words: str,
            project_of: Callable[[SessionDetails], Project | None] = lambda _: None,
        ) -> Iterator[Answered]:
            for done, each in enumerate(calls):
                progress(done, len(calls), words)
                logged, session = each.decision, each.decision.session_details
                call = call_of(logged.tool, logged.input)
                given = Circumstances(logged.agent, (), session)
                yield Answered(call, given, each.times, project_of(session))

        found = suggestions(
            answered(allowed, "Looking for rules", _Projects(rulebook).of),
            answered(denied, "Checking them against denials"),
            rulebook.policy(None),
        )
    if not found:
        total = counted(sum(each.times for each in allowed), "call")
        say(
            f"Nothing to suggest from the {total} that you allowed in {path}. "
            f"A rule needs {REPEATEDLY} in one project that the policy leaves open, and no denial."
        )
        return
    file = (arguments.policies or [default_path()])[-1]
    say(f"Paste those that you want into {file}. Where it has the list already, add to that.")
    for line in _as_toml(found):
        show(line)


def _read(path: Path) -> tuple[Collection[_Repeated], Collection[_Repeated]]:
    """The distinct calls that a person allowed, and those that were denied. No denial is lost."""
    allowed, denied = OrderedDict[object, _Repeated](), dict[object, _Repeated]()
    has_dropped = False
    with closing(logged_answers(path)) as answers:
        for each in answers:
            if each.result == "allow" and is_by_a_person(each):
                repeated = allowed.pop(key := _key(each), None) or _Repeated(each)
                repeated.times += 1
                allowed[key] = repeated
                if len(allowed) > _MOST_ALLOWED:
                    allowed.popitem(last=False)
                    has_dropped = True
            elif each.result == "deny" and not is_a_timeout(each):
                denied[_key(each)] = _Repeated(each)
    if has_dropped:
        say(f"Counting only the latest {_MOST_ALLOWED:,} different calls that you allowed.")
    return allowed.values(), denied.values()


def _key(logged: Decision) -> object:
    return call_key(logged), asker_key(logged)


def _as_toml(found: list[tuple[Rule, int]]) -> Iterator[str]:
    """A whole policy file. Rules for every session come first, as TOML needs."""
    lines = defaultdict[Project | None, list[str]](list)
    for rule, count in found:
        lines[rule.project].append(f"  {quoted(str(rule))},  # allowed {count:,} times")
    for at, project in enumerate(sorted(lines, key=lambda each: each.name if each else "")):
        yield from [""] * bool(at)
        if project:
            is_bare = project.name.isascii() and project.name.replace("-", "_").isidentifier()
            yield f"[projects.{project.name if is_bare else quoted(project.name)}]"
            for key, value in project.selectors.items():
                table, dot, name = key.partition(".")
                yield f"{table}{dot}{dot and quoted(name)} = {quoted(value)}"
        yield from ("allow = [", *lines[project], "]")
