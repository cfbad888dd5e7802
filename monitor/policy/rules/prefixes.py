"""The first words of a command, as a rule gives them: `AWS_PROFILE=dev aws s3 ls`, `make test-*`.

`covers` is for allowing, and takes nothing on trust. `catches` is for asking and denying, and looks
through other spellings.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from monitor.policy.effects.model import Effect, Loss, Run, SetVariable, Step
from monitor.policy.effects.naming import tasks_of
from monitor.policy.effects.requests import effects_of_line
from monitor.policy.effects.shell.words import Word, read_word
from monitor.policy.rules.match import Match
from monitor.policy.rules.wanted import Wanted, last_name

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_MOST_TRIED = 8  # words that fit a closing *


@dataclass(frozen=True)
class Prefix:
    typed: tuple[str, ...]  # without the closing *
    is_open: bool = False  # whether a * ends the last word

    def __str__(self) -> str:
        return " ".join(self.typed) + "*" * self.is_open

    @cached_property
    def variables(self) -> dict[str, str]:
        pairs = (each.partition("=") for each in takewhile(_ASSIGNMENT.match, self.typed))
        return {name: read_word(value).text if value else "" for name, _, value in pairs}

    @cached_property
    def words(self) -> tuple[Word, ...]:
        """Those of the command, after the variables."""
        start = len(list(takewhile(_ASSIGNMENT.match, self.typed)))
        return tuple(map(read_word, self.typed[start:]))

    @cached_property
    def effects(self) -> list[Effect]:
        """What the prefix does when it is taken as a whole command."""
        return [effect for step in effects_of_line(" ".join(self.typed)) for effect in step.effects]

    @cached_property
    def tasks(self) -> list[Word]:
        """Those that it names for a runner of several, such as make."""
        return [task for e in self.effects if isinstance(e, Run) for task in tasks_of(e)]

    @property
    def keys(self) -> list[str]:
        """Words that a command must have for the prefix to bear on it."""
        if not (texts := [word.text for word in self.words[: len(self.words) - self.is_open]]):
            return []
        wanted = Wanted.named_by(texts)
        return [] if self.variables else [wanted.program, *map(last_name, wanted.operands)]

    # Allowing

    def covers(self, run: Run, step: Step) -> bool:
        """A word that xargs supplies could be an option that earns a warning, so none may be."""
        if not (self._starts(run.words) or self._starts(run.bare_words)):
            return False
        if self.tasks and not all(map(self._names_task, _tasks_run_by(run, step))):
            return False
        given = {(e.name, e.value) for e in step.effects if isinstance(e, SetVariable)}
        named = {(name, Word(value)) for name, value in self.variables.items()}
        is_known = all(word.is_known for word in run.words)
        return is_known and named == {pair for pair in given if pair[0] in self.variables}

    def _starts(self, words: Sequence[Word]) -> bool:
        if not self.words or len(words) < len(self.words):
            return False
        *first, last = words[: len(self.words)]
        if self.is_open and last.is_literal and last.text.startswith(self.words[-1].text):
            last = self.words[-1]
        return (*first, last) == self.words

    def _names_task(self, task: Word) -> bool:
        ends_open = self.is_open and self.tasks[-1] == self.words[-1]
        fits = ends_open and task.is_literal and task.text.startswith(self.words[-1].text)
        return fits or task in self.tasks

    def is_all_of(self, run: Run) -> bool:
        return not self.is_open and self.words == run.words

    def names(self, loss: Loss) -> bool:
        """`git reset --hard` names the loss of uncommitted work, and `git reset` does not."""
        return not loss.needs_exact_rule and loss in self.effects

    # Asking and denying

    def catches(self, effect: Effect, step: Step) -> Match:
        if isinstance(effect, SetVariable):
            if not self.words:
                return self._is_set(effect)
            # After an export, any later command may be the one that the rule means.
            return min(Match.UNSURE, self._is_set(effect)) if effect.outlasts_command else Match.NO
        if not (isinstance(effect, Run) and self.words):
            return Match.NO
        matches = [Match.YES if self._starts(effect.words) else self._catches_rearranged(effect)]
        for name in self.variables:
            given = (e for e in step.effects if isinstance(e, SetVariable) and e.name == name)
            matches.append(max(map(self._is_set, given), default=Match.NO))
        return min(matches) if effect.program else Match.UNSURE

    def _is_set(self, variable: SetVariable) -> Match:
        if (value := self.variables.get(variable.name)) is None:
            return Match.NO
        if variable.value == Word(value):
            return Match.YES
        return Match.UNSURE if variable.value.may_be(value) else Match.NO

    @cached_property
    def _wanted(self) -> Wanted:
        return Wanted.named_by([word.text for word in self.words])

    def _catches_rearranged(self, run: Run) -> Match:
        return self._catches_open(run) if self.is_open else self._wanted.match(run)

    def _catches_open(self, run: Run) -> Match:
        """Tries each word of the command that the * could complete."""
        *first, start = (word.text for word in self.words)
        texts = {run.program or "", *run.mentions, *(word.text for word in run.arguments)}
        fitting = [text for text in texts if text.startswith(start)]
        matches = [Wanted.named_by([*first, each]).match(run) for each in fitting[:_MOST_TRIED]]
        # Whoever writes `deploy:*` may well mean `deploy` too.
        possible = [start, start.removesuffix(":") or start]
        possible += [word.text for word in run.arguments if word.stem and word.text in fitting][:1]
        is_possible = any(Wanted.named_by([*first, each]).match(run) for each in possible)
        is_unsure = is_possible or len(fitting) > _MOST_TRIED
        return max([*matches, Match.UNSURE if is_unsure else Match.NO])


def _tasks_run_by(run: Run, step: Step) -> list[Word]:
    """Through a wrapper too, as in `bundle exec rake docs`."""
    runs = (e for e in step.effects if isinstance(e, Run) and run in (e, *e.causes()))
    return [task for each in runs for task in tasks_of(each)]
