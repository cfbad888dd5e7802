"""The warnings of a call.

A command can be written to avoid every warning, so having none never means that it is safe.
"""

from collections.abc import Iterable

from monitor.policy.effects.model import Effect, Loss
from monitor.policy.effects.requests import effects_of, effects_of_script
from monitor.protocol.bodies import ToolUse
from monitor.protocol.events import Event, remembered
from monitor.state.calls import Call, use_of


def warnings(call: Call) -> list[str]:
    """A few words for each warning."""
    return _of_event(call.event)


@remembered(1024)
def _of_event(event: Event) -> list[str]:
    return warnings_in(use_of(event))


def warnings_in(use: ToolUse) -> list[str]:
    return warnings_among(effect for step in effects_of(use) for effect in step.effects)


def warnings_in_script(text: str) -> list[str]:
    return warnings_among(effects_of_script(text))


def warnings_among(effects: Iterable[Effect]) -> list[str]:
    return list(dict.fromkeys(effect.words for effect in effects if isinstance(effect, Loss)))
