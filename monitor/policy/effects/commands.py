"""The effects of a line of bash: of each command, and of whatever each one starts in turn."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from monitor.policy.effects import suspects
from monitor.policy.effects.forms import Starts
from monitor.policy.effects.locations import Location, locate
from monitor.policy.effects.model import (
    DELETES_RECURSIVELY,
    PIPES_A_DOWNLOAD,
    READ_ONLY,
    TOO_LONG,
    TRANSPARENT,
    Delete,
    Effect,
    Loss,
    PathEffect,
    Read,
    Run,
    Step,
    Unknown,
    Write,
    loss,
)
from monitor.policy.effects.pipelines import Pipe, effects_on_listed_files, folder_after
from monitor.policy.effects.roles import mentions
from monitor.policy.effects.runs import Lookup, look_up
from monitor.policy.effects.sensitive import losses_at
from monitor.policy.effects.shell.lines import ASSIGNMENT, LONGEST, Command, read_line
from monitor.policy.effects.shell.words import ANYTHING, SUPPLIED, Word
from monitor.policy.effects.variables import assignment

_DEEPEST = 8  # wrappers and shells within each other
_MOST_RUNS = 2_000  # in one request. Every four words count as a further run.
_TOO_MANY = Unknown("has too many commands to follow")
_EVALUATES = re.compile(r"\b(?:eval|exec|system)")


@dataclass(slots=True)
class _Budget:
    runs: int = _MOST_RUNS


@dataclass(frozen=True, slots=True)
class ShellState:
    """Where a command is run."""

    folder: Location | None = None
    by: Run | None = None
    depth: int = 0
    is_suspected: bool = False  # a guessed command; no further commands are guessed from it
    budget: _Budget = field(default_factory=_Budget)


def steps_of_line(text: str, shell: ShellState) -> list[Step]:
    line = read_line(text)
    steps = [] if line.is_sound else [Step(None, tuple(_of_unreadable_line(text, shell)))]
    folder = likely = shell.folder
    pipe = Pipe()
    for at, command in enumerate(line.commands):
        if shell.budget.runs < 0:
            # A single unknown run is enough to trigger every ask and deny rule.
            rest = (Step(each, (_TOO_MANY, loss(TOO_LONG))) for each in line.commands[at + 1 :])
            return [*steps, Step(command, _not_followed(shell)), *rest]
        if command.follows not in ("|", "|&"):
            pipe = Pipe()
            if at and command.follows != "&&":
                folder = None
        effects = _of_command(command, replace(shell, folder=folder), pipe)
        if likely != folder:  # as after `cd /etc;`, which may have failed
            effects += _warnings(_of_command(command, replace(shell, folder=likely), Pipe()))
        steps.append(Step(command, _without_repeats(effects)))
        is_piped = any(each.follows in ("|", "|&") for each in line.commands[at : at + 2])
        is_sure = not is_piped and command.follows != "||" and not command.obstacle
        folder, likely = folder_after(effects, shell.by, folder, likely, is_sure=is_sure)
    return steps


def _without_repeats(effects: list[Effect]) -> tuple[Effect, ...]:
    # Two runs with the same words each have their own effects, so both are kept.
    keys = (id(each) if isinstance(each, Run) else (each, id(each.by)) for each in effects)
    return tuple(dict(zip(keys, effects, strict=True)).values())


def with_warnings(effects: Iterable[Effect]) -> list[Effect]:
    """The effects, with a warning added after each one that touches a sensitive path."""
    found: list[Effect] = []
    for effect in effects:
        found.append(effect)
        if isinstance(effect, PathEffect):
            found += (replace(each, by=effect.by) for each in losses_at(effect))
    return found


def suspected_in_text(text: str, shell: ShellState) -> list[Effect]:
    """The warnings and paths in text that may be bash, code or prose."""
    return _of_suspects(suspects.commands_in_text(text), shell) + _of_code(text, shell)


def _of_unreadable_line(text: str, shell: ShellState) -> list[Effect]:
    effects = [Unknown("cannot be read with certainty", by=shell.by), _any_run(shell)]
    effects += suspected_in_text(text[:LONGEST], shell)
    return effects + [loss(TOO_LONG)] * (len(text) > LONGEST)


def _any_run(shell: ShellState) -> Effect:
    return Run((ANYTHING,), None, by=shell.by)


def _not_followed(shell: ShellState) -> tuple[Effect, ...]:
    return _TOO_MANY, _any_run(shell), loss(TOO_LONG)


def _warnings(effects: Iterable[Effect]) -> list[Effect]:
    return [each for each in effects if isinstance(each, Loss)]


def _caused(effects: Iterable[Effect], shell: ShellState) -> list[Effect]:
    return with_warnings(replace(each, by=shell.by) if shell.by else each for each in effects)


def _of_command(command: Command, shell: ShellState, pipe: Pipe) -> list[Effect]:
    own: list[Effect] = [Unknown(command.obstacle)] if command.obstacle else []
    for name, value in command.variables:
        own += assignment(name, value, shell.folder, outlasts_command=not command.words)
    own += mentions(command.other_words, shell.folder)
    effects = _caused(own, shell)

    substituted, inner_pipe = [], Pipe()
    for inner in command.inner:
        if inner.words != [Word("cat")] or command.obstacle:  # not `"$(cat <<'EOF' …)"`
            substituted += _of_command(inner, shell, inner_pipe)
    pipe.has_download |= inner_pipe.has_download
    effects += _caused(mentions(map(Word, (inner_pipe.text or "").split()), shell.folder), shell)
    if command.input is not None:
        pipe.text = command.input
    given = pipe.text
    if command.words:
        effects += _of_words(command.words, shell, pipe)
    effects += with_warnings(list(effects_on_listed_files(effects, given, pipe)))
    redirections = [
        Read(locate(path, shell.folder), is_redirection=True)
        if tool == "read"
        else Write(locate(path, shell.folder), is_redirection=True, text=pipe.text)
        for tool, path in command.redirections
    ]
    return effects + _caused(redirections, shell) + substituted


def _of_words(words: Sequence[Word], shell: ShellState, pipe: Pipe) -> list[Effect]:
    shell.budget.runs -= 1 + len(words) // 4
    if shell.budget.runs < 0 or shell.depth > _DEEPEST:
        return list(_not_followed(shell))
    given, pipe.text = pipe.text, None
    found = look_up(words, given, shell.folder, shell.by)
    run = found.run
    if TRANSPARENT in run.sets and not all(map(_is_safe_with_any_words, found.starts)):
        run = replace(run, sets=run.sets - {TRANSPARENT})
    folder = found.rows[0].folder if found.rows else shell.folder
    inside = replace(shell, folder=folder, by=run, depth=shell.depth + 1)

    own = found.effects
    if run.program in ("tee", "sponge"):
        own = [replace(each, text=given) if isinstance(each, Write) else each for each in own]
    effects = [run, *_caused(own, inside)]
    if pipe.has_download and _may_run_its_input(found):
        effects.append(replace(loss(PIPES_A_DOWNLOAD), by=run))
    is_remote = any(row.form.is_remote for row in found.rows)
    for starts in found.starts:
        pipe.text = given
        started = _of_started(starts, replace(inside, folder=None) if is_remote else inside, pipe)
        effects += [replace(each, is_certain=False) for each in started] if is_remote else started
    effects += _of_input(found, given, inside)
    for code in found.code:
        effects += _of_code(code.text, inside)
    suspected = suspects.without_packages(words, found.unexplained)
    effects += _of_suspects(suspects.commands_among(suspected), inside)
    for row in found.rows:
        pipe.has_download |= row.form.downloads
        if row.form.prints:
            pipe.text = row.form.prints(row)
    return effects


def _is_safe_with_any_words(starts: Starts) -> bool:
    """xargs may add any option, as in `echo --hard | xargs git reset`."""
    return SUPPLIED not in starts.words or (
        READ_ONLY in look_up(starts.words, None, None, None).run.sets
    )


def _may_run_its_input(found: Lookup) -> bool:
    if found.code and not any(_EVALUATES.search(w.text) or not w.is_known for w in found.code):
        return False
    return found.run.program is None or any(row.form.input_role for row in found.rows)


def _of_started(starts: Starts, shell: ShellState, pipe: Pipe) -> list[Effect]:
    words = list(starts.words)
    if starts.is_script:
        script = " ".join(_as_typed(word) for word in words)
        unknown = [] if all(word.is_literal for word in words) else [_any_run(shell)]
        return unknown + _of_script(script, shell)
    variables: list[Effect] = []
    at = 0
    while starts.takes_variables and at < len(words) and "=" in words[at].text:
        found = ASSIGNMENT.fullmatch(words[at].text)
        name, value = found.groups() if found else (words[at].text, "")
        variables += assignment(name, words[at]._replace(text=value), shell.folder)
        at += 1
    if variables and at == len(words):
        variables.append(Run((Word("printenv"),), "printenv"))  # as `env A=b` does
    return _caused(variables, shell) + (_of_words(words[at:], shell, pipe) if words[at:] else [])


def _as_typed(word: Word) -> str:
    """Strip the quotes from an unknown word, as the shell does before passing it on."""
    is_quoted = not word.is_known and word.text[:1] in "\"'" and word.text[-1:] == word.text[:1]
    return word.text[1:-1].replace('\\"', '"') if is_quoted else word.text


def _of_script(text: str, shell: ShellState) -> list[Effect]:
    return [effect for step in steps_of_line(text, shell) for effect in step.effects]


def _of_input(found: Lookup, given: str | None, shell: ShellState) -> list[Effect]:
    for row in found.rows:
        names_no_script = not row.operands or row.operands[0].text in ("-", "/dev/stdin")
        if found.starts or found.code or not (names_no_script or row.has("-s")):
            continue
        if row.form.input_role == "script":
            return [_any_run(shell), *_of_script(given or "", shell)]
        if row.form.input_role == "code" and given:
            return _of_code(given, shell)
    return []


def _of_code(code: str, shell: ShellState) -> list[Effect]:
    effects: list[Effect] = [loss(DELETES_RECURSIVELY)] * suspects.deletes_a_tree(code)
    effects += mentions(suspects.paths_in_code(code), shell.folder)
    effects = _caused(effects, shell)
    deleted = (Delete(locate(path)) for path in suspects.deleted_by_code(code))
    effects += _warnings(_caused(deleted, shell))
    if not shell.is_suspected:
        for script in suspects.scripts_in_code(code):
            effects += _warnings(_of_script(script, replace(shell, is_suspected=True)))
    return effects


def _of_suspects(commands: Iterable[Sequence[Word]], shell: ShellState) -> list[Effect]:
    found: list[Effect] = []
    for words in () if shell.is_suspected else commands:
        effects = _of_words(words, replace(shell, is_suspected=True), Pipe())
        found += (replace(each, by=shell.by) for each in _warnings(effects))
        if shell.budget.runs < 0:
            break
    return found
