"""A request's warnings: those of its input, and those of the scripts that its command names.

A script is known from the calls that wrote it. Unless the session is open and has been read, those
are not in state, so `read_scripts` fetches them.
"""

import asyncio
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from monitor.api.errors import ServiceError
from monitor.policy.effects.shell.lines import words_in
from monitor.policy.effects.warnings import warnings, warnings_among, warnings_in_script
from monitor.policy.policy import Circumstances
from monitor.policy.rules.projects import details_of
from monitor.policy.scripts import Script, runs_a_file, scripts_run, written_by_bash
from monitor.state.activity import Stage, stage
from monitor.state.calls import Call
from monitor.state.changes import derived
from monitor.state.files import File, Files, files_of
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.sync.session.following import LiveSession
from monitor.sync.session.writes import read_writes

_MOST_FILES = 4
# A path, a name with an extension, or a shell. Other commands are not worth any reads.
_MAY_NAME_A_FILE = re.compile(r"/[\w.]|\w\.[a-zA-Z]|\b(?:(?:ba|z|da)?sh|source)\s")


class ScriptWarning(NamedTuple):
    path: str
    words: str


class _Fetched(NamedTuple):
    warnings: Sequence[ScriptWarning] = ()  # of every file that the command names
    scripts: tuple[Script, ...] = ()  # those that it runs


def circumstances_of(request: Request) -> Circumstances:
    """What the policy has to know besides the call."""
    agent, call, details = request.thread.agent_name, request.call, details_of(request.session)
    if not _runs_a_file(request):
        return Circumstances(agent, (), details)
    if (fetched := _fetched(request.session).get(call.id)) is None:
        return Circumstances(agent, None, details)
    scripts = (*scripts_in(files_of(request.session), call), *fetched.scripts)
    return Circumstances(agent, tuple(dict.fromkeys(scripts)), details)


def scripts_in(files: Files, call: Call) -> tuple[Script, ...]:
    """The written files that the call runs."""
    return scripts_run(
        call.use, lambda name: [(f.path, files.content(f).text) for f in files.named(name)]
    )


def scripts_from_bash(session: Session, call: Call) -> tuple[Script, ...]:
    """Those that the call runs, and that a command wrote or is waiting to write."""
    if not runs_a_file(call.use):
        return ()
    commands = (each for each in session.approvals.calls.values() if each.use.tool == "bash")
    uses = [each.use for each in commands if stage(session, each) is not Stage.DENIED]
    return scripts_run(call.use, partial(written_by_bash, uses))


def awaits_scripts(request: Request) -> bool:
    """Whether rules cannot allow it yet, because it runs a file and the writes are unread."""
    return has_unread_scripts(request) and _runs_a_file(request)


def request_warnings(request: Request) -> list[str]:
    in_scripts = (warning.words for warning in script_warnings(request))
    return list(dict.fromkeys([*warnings(request.call), *in_scripts]))


def script_warnings(request: Request) -> list[ScriptWarning]:
    if not _command(request):
        return []
    fetched = _fetched(request.session).get(request.call.id, _Fetched()).warnings
    return list(dict.fromkeys([*_warnings_in(request, files_of(request.session)), *fetched]))


def named_files(request: Request, files: Files) -> list[File]:
    """The files that its command names, among those written in this session."""
    words = dict.fromkeys(words_in(_command(request)) if files.changed else ())
    return list(dict.fromkeys(file for word in words for file in files.named(word)))[:_MOST_FILES]


def has_unread_scripts(request: Request) -> bool:
    fetched = _fetched(request.session)
    if request.call.id in fetched or _MAY_NAME_A_FILE.search(_command(request)):
        return request.call.id not in fetched
    if not _runs_a_file(request):
        fetched[request.call.id] = _Fetched()  # this is asked again whenever anything changes
    return request.call.id not in fetched


async def read_scripts(live: LiveSession, requests: Iterable[Request]) -> None:
    """A failure to read them becomes a warning."""
    if not (due := list(filter(has_unread_scripts, requests))):
        return
    fetched = _fetched(live.session)
    try:
        source = await read_writes(live, {request.thread for request in due})
    except ServiceError:
        for request in due:
            unknown = scripts_run(request.call.use, lambda name: [(name, None)])
            fetched[request.call.id] = _Fetched(
                [ScriptWarning("a file", "could not be checked")], unknown
            )
        return
    while (files := files_of(source)).behind:
        await asyncio.sleep(0)
    for request in due:
        from_bash = scripts_from_bash(source, request.call)
        warned = [
            ScriptWarning(s.path, why) for s in from_bash for why in warnings_among(s.effects)
        ]
        fetched[request.call.id] = _Fetched(
            _warnings_in(request, files) + warned, scripts_in(files, request.call) + from_bash
        )
        await asyncio.sleep(0)


def _warnings_in(request: Request, files: Files) -> list[ScriptWarning]:
    texts = ((file.path, files.content(file).text or "") for file in named_files(request, files))
    return [ScriptWarning(path, why) for path, text in texts for why in warnings_in_script(text)]


def _runs_a_file(request: Request) -> bool:
    return bool(_command(request)) and runs_a_file(request.call.use)


def _command(request: Request) -> str:
    return "" if request.call.unshowable else request.call.use.command or ""


@derived()
def _fetched(session: Session) -> dict[str, _Fetched]:
    """A cache by call id. Unlike the session's events, it survives trimming."""
    return {}
