"""Tells a key that the operator meant from one that was typed into the wrong window.

A pause before the key is not enough: the first letter of a sentence has one. So a key that sends
must also have a pause after it, and its subject must have been on screen long enough to be seen.
"""

from dataclasses import dataclass
from math import inf

QUIET = 0.25
ON_SCREEN = 0.4
AFTER_A_SURPRISE = 0.75  # the modal opened by itself, or the terminal has just regained focus
HANDS_OFF = 3.0


@dataclass(frozen=True)
class Stroke:
    at: float
    follows_a_pause: bool


class KeyGuard:
    def __init__(self) -> None:
        self.last_key = -inf
        self.last_input = -inf
        self._subject: object = None
        self._shown_at = inf
        self._surprised_at = -inf

    def press(self, at: float) -> Stroke:
        """Any key at all, a repeat or a paste too."""
        stroke = Stroke(at, at - self.last_key >= QUIET)
        self.last_key = self.last_input = at
        return stroke

    def point(self, at: float) -> None:
        """The mouse was used."""
        self.last_input = at

    def show(self, subject: object, at: float) -> None:
        """What a key would answer is on screen now. None if nothing is."""
        if subject != self._subject:
            self._subject, self._shown_at = subject, inf if subject is None else at

    def surprise(self, at: float) -> None:
        self._surprised_at = at

    def has_seen_subject(self, stroke: Stroke) -> bool:
        since_surprise = stroke.at - self._surprised_at
        return stroke.at - self._shown_at >= ON_SCREEN and since_surprise >= AFTER_A_SURPRISE

    def stood_alone(self, stroke: Stroke, now: float) -> bool:
        """Whether a key that sends counts. If the subject changed after it, it was not seen."""
        nothing_after = self.last_key == stroke.at and now - stroke.at >= QUIET
        return stroke.follows_a_pause and nothing_after and self.has_seen_subject(stroke)

    def stay_ready(self) -> None:
        """The last key emptied the queue, so the operator is not busy with anything else."""
        self.last_input = self.last_key - HANDS_OFF

    def is_hands_off(self, now: float) -> bool:
        return now - self.last_input >= HANDS_OFF
