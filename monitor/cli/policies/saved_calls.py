"""The calls in saved files, which may come from many sessions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from monitor.approvals.warnings import scripts_from_bash, scripts_in
from monitor.cli.output import CommandError, say
from monitor.policy.policy import Circumstances
from monitor.policy.rules.projects import details_of
from monitor.policy.rules.rule import canonical
from monitor.records.replay import Unreadable, replay, session_id_in
from monitor.state.calls import Call
from monitor.state.files import files_of
from monitor.state.session import Session


def saved_calls(paths: Sequence[Path]) -> Iterator[tuple[Call, Circumstances]]:
    try:
        for files in _by_session(paths):
            yield from _calls_of_one_session(files)
    except Unreadable as error:
        hint = " To judge a line of bash, use --command." * (not paths[0].exists())
        raise CommandError(f"{error}{hint}") from None


def _by_session(paths: Sequence[Path]) -> list[list[Path]]:
    """A file that names no session belongs to the only one in its folder, or the only one."""
    named = {path: session_id_in(path) if path.is_file() else None for path in paths}
    everywhere, by_folder = set(filter(None, named.values())), defaultdict[Path, set[str]](set)
    for path, session_id in named.items():
        if session_id:
            by_folder[path.parent].add(session_id)
    groups = defaultdict[str | None, list[Path]](list)
    for path, session_id in named.items():
        candidates = {session_id} if session_id else by_folder[path.parent] or everywhere
        groups[min(candidates) if len(candidates) == 1 else None].append(path)
    return list(groups.values())


def _calls_of_one_session(paths: Sequence[Path]) -> Iterator[tuple[Call, Circumstances]]:
    """Read together, as one file may name the agent whose calls are in another."""
    saved = replay(paths)
    for problem in saved.problems:
        say(problem)
    together = saved.session.approvals
    for call in together.calls.values():
        yield call, _circumstances(saved.session, call)
    # Files that name no session may yet be from several, and use one id for different calls.
    for path in paths if len(paths) > 1 else ():
        with suppress(Unreadable):
            apart = replay([path]).session
            for call in apart.approvals.calls.values():
                if canonical(call.use) != canonical(together.calls.get(call.id, call).use):
                    yield call, _circumstances(apart, call)


def _circumstances(session: Session, call: Call) -> Circumstances:
    """A script is judged as it was last written in the files, even if that was after the call."""
    while (files := files_of(session)).behind:
        pass
    agent = session.approvals.thread_of(call).agent_name
    return Circumstances(
        agent, scripts_in(files, call) + scripts_from_bash(session, call), details_of(session)
    )
