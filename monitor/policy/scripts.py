"""The effects of the scripts that a command runs, if the monitor saw them being written."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from posixpath import basename, normpath
from typing import NamedTuple

from monitor.policy.effects.model import Effect, PathEffect, Read, Run, Step, Write
from monitor.policy.effects.requests import effects_of, effects_of_line, effects_of_script
from monitor.protocol.bodies import ToolUse
from monitor.state.files import may_be_one

_MOST_SCRIPTS = 16  # that are followed from one command
_SHELL = re.compile(r"\w{0,3}sh|source|\.")
_FIRST_LINE = re.compile(r"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(?:\S*/)?([\w.-]+)")
_WRITES = re.compile(r">(?!&)|\b(?:tee|sponge)\b")
_END = "END_OF_THE_SCRIPT"

# Given a path from a command, returns the path and text of each written file that it may mean.
WrittenFiles = Callable[[str], Iterable[tuple[str, str | None]]]


class Script(NamedTuple):
    word: str  # the word of the request that leads to it
    path: str
    runner: str | None  # the program that it is given to. None if it is run directly.
    text: str | None  # None if it was changed in a way that cannot be followed

    @property
    def effects(self) -> Sequence[Effect]:
        return _effects_of_script(self.text or "", self.runner)


def files_run(effects: Sequence[Effect]) -> Iterator[tuple[str, str | None]]:
    """Each word that may name a script to run, with the program that would run it."""
    for run in (effect for effect in effects if isinstance(effect, Run) and effect.words):
        if "/" in run.words[0].text and not run.sets:
            yield run.words[0].text, None
        is_wrapper = any(isinstance(each, Run) and each.by is run for each in effects)
        if run.runs_anything and not (run.sets or is_wrapper):
            texts = [word.text for word in run.arguments if word.is_known]
            texts += [str(e.location) for e in effects if isinstance(e, Read) and e.is_redirection]
            yield from ((text, run.program) for text in texts if not text.startswith("-"))


def runs_a_file(use: ToolUse) -> bool:
    return use.tool == "bash" and any(any(files_run(step.effects)) for step in effects_of(use))


def written_by_bash(uses: Iterable[ToolUse], name: str) -> list[tuple[str, str]]:
    """The files that may be `name`, each with all that `cat >`, `echo >>` or tee put in it."""
    texts: dict[str, list[str]] = {}
    name = normpath(name)
    for use in uses:
        command = use.input.get("command") if use.tool == "bash" else None
        if not (isinstance(command, str) and basename(name) in command and _WRITES.search(command)):
            continue
        for effect in (effect for step in effects_of(use) for effect in step.effects):
            if isinstance(effect, Write) and effect.text:
                texts.setdefault(normpath(str(effect.location)), []).append(effect.text)
    named = (path for path in texts if may_be_one(name, path))
    return [(path, "\n".join(dict.fromkeys(texts[path]))) for path in named]


def scripts_run(use: ToolUse, written: WrittenFiles) -> tuple[Script, ...]:
    """The written files that a call runs, and those that they run in turn."""
    steps: Sequence[Step] = effects_of(use) if use.tool == "bash" else ()
    due = [(word, word, runner) for step in steps for word, runner in files_run(step.effects)]
    found: dict[tuple[str, str, str | None], Script] = {}
    for word, name, runner in due:
        for path, text in written(name):
            if (word, path, text) not in found:
                script = Script(word, path, runner, text if len(found) < _MOST_SCRIPTS else None)
                found[word, path, text] = script
                due += [(word, *inner) for inner in files_run(script.effects)]
    return tuple(found.values())


@lru_cache(maxsize=32)
def _effects_of_script(text: str, runner: str | None) -> list[Effect]:
    """Paths that the script computes are left out: only a path that it names can stop it."""
    runner = runner or (found[1] if (found := _FIRST_LINE.match(text)) else "sh")
    if _SHELL.fullmatch(runner):
        effects = effects_of_script(text)
    else:  # as if the program were given the text as its input
        steps = effects_of_line(f"{runner} <<'{_END}'\n{text}\n{_END}")
        effects = tuple(effect for step in steps for effect in step.effects)
    return [e for e in effects if not (isinstance(e, PathEffect) and e.location.base == "unknown")]
