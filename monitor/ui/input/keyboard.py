"""Takes every key through the guard to the screen on top.

Keys are handled here, one at a time, and not by Textual's bindings. Those pass through each
widget's queue, so a fast typist's key could act on a screen other than the one it was typed at.
"""

import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Protocol

from textual import events

from monitor.ui.input.guard import QUIET, KeyGuard, Stroke
from monitor.ui.input.keys import Guard, Key

_PASTE_GAP = 0.06  # no hand follows Enter with another key this soon
_MARGIN = 0.02
_NOT_UTF8 = "\N{REPLACEMENT CHARACTER}"


class KeyTarget(Protocol):
    """A screen, as the keyboard needs it."""

    @property
    def is_active(self) -> bool: ...
    @property
    def field(self) -> object: ...
    def key_for(self, name: str) -> Key | None: ...
    def why_not(self, key: Key) -> str | None: ...
    def perform(self, key: Key) -> None: ...
    def notice_key(self, stroke: Stroke) -> None: ...
    def other_key(self, *, is_text: bool) -> None: ...
    def take_line_break(self) -> None: ...
    async def take_text(self, event: events.Key | events.Paste) -> None: ...


class Host(Protocol):
    steady: Callable[[], float]

    def say(self, words: str, style: str = ...) -> None: ...
    def set_timer(self, delay: float, callback: Callable[[], object], /) -> object: ...


class Keyboard:
    def __init__(self, guard: KeyGuard, app: Host, paint: Callable[[], None]) -> None:
        self._guard, self._app, self._paint = guard, app, paint
        self._pending: tuple[KeyTarget, Key, Stroke] | None = None

    @property
    def is_holding(self) -> bool:
        """A key waits to see whether another follows it."""
        return self._pending is not None

    async def take(self, view: KeyTarget, event: events.Key | events.Paste, at: float) -> None:
        stroke = self._guard.press(at)
        self._cancel_pending()
        view.notice_key(stroke)
        key = view.key_for(_name(event)) if isinstance(event, events.Key) else None
        if key is None:
            await self._take_other(view, event)
        elif why := view.why_not(key):
            self._app.say(why)
        elif key.guard in (Guard.LEADS, Guard.SENDS) and not stroke.follows_a_pause:
            self._ignore(key, "it came among other keys")
            view.other_key(is_text=bool(typed(event)))
        elif key.guard is Guard.SENDS and not self._guard.has_seen_subject(stroke):
            self._ignore(key, "this had only just appeared")
        elif key.guard is Guard.SENDS:
            self._app.say(f"{key.spelled[0]}: {key.label}…", "accent")
            self._hold(view, key, stroke, QUIET)
        elif key.guard is Guard.SUBMITS:
            self._hold(view, key, stroke, _PASTE_GAP)
        else:
            view.perform(key)

    async def _take_other(self, view: KeyTarget, event: events.Key | events.Paste) -> None:
        character = typed(event)
        view.other_key(is_text=isinstance(event, events.Paste) or bool(character))
        if why := _why_not_understood(view, character):
            self._app.say(why, "warning")
        else:
            await view.take_text(event)

    def _hold(self, view: KeyTarget, key: Key, stroke: Stroke, seconds: float) -> None:
        self._pending = pending = (view, key, stroke)
        # In two steps: if the program stalled, keys typed meanwhile are read during the second.
        release = partial(self._release, pending)
        self._app.set_timer(seconds, partial(self._app.set_timer, _MARGIN, release))

    def _release(self, pending: tuple[KeyTarget, Key, Stroke]) -> None:
        if pending is not self._pending:
            return
        (view, key, stroke), self._pending = pending, None
        self._paint()  # so that the guard knows what is on screen now
        if key.guard is Guard.SENDS and not self._guard.stood_alone(stroke, self._app.steady()):
            self._ignore(key, "what it was for has changed")
        elif why := view.why_not(key):
            self._app.say(why)
        elif view.is_active:
            self._app.say("")
            view.perform(key)
        self._paint()

    def _cancel_pending(self) -> None:
        if self._pending:
            (view, key, _), self._pending = self._pending, None
            if key.guard is Guard.SUBMITS:
                view.take_line_break()
            else:
                self._ignore(key, "another key followed it")

    def _ignore(self, key: Key, why: str) -> None:
        self._app.say(f"Ignored {key.spelled[0]}: {why}. Press it on its own.", "warning")


def typed(event: events.Key | events.Paste) -> str:
    """The character that a key types. Textual's `is_printable` omits wide spaces and joiners."""
    character = (isinstance(event, events.Key) and event.character) or ""
    return character if len(character) == 1 and unicodedata.category(character) != "Cc" else ""


def _why_not_understood(view: KeyTarget, character: str) -> str | None:
    """Which key was meant is never guessed: it could be one that answers."""
    if character == _NOT_UTF8:
        return "Ignored a byte that is not UTF-8. Set the terminal's encoding to UTF-8."
    if view.field:
        return None
    if not character.isascii():
        return f"Ignored {character}: keys are Latin. Switch the keyboard's layout or input mode."
    if character.isupper() and view.key_for(character.lower()):
        return f"Ignored {character}: the key is {character.lower()}. Is Caps Lock on?"
    return None


def _name(event: events.Key) -> str:
    is_symbol = event.is_printable and event.key != "space" and "+" not in event.key
    return event.character if is_symbol and event.character else event.key
