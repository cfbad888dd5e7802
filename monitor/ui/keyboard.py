"""Takes every key through the guard to the screen on top.

Keys are handled here, one at a time, and not by Textual's bindings. Those pass through each
widget's queue, so a fast typist's key could act on a screen other than the one it was typed at.
"""

from functools import partial
from typing import TYPE_CHECKING

from textual import events

from monitor.ui.guard import QUIET, Stroke
from monitor.ui.keys import Guard, Key
from monitor.ui.view import View

if TYPE_CHECKING:
    from monitor.ui.app import MonitorApp

_PASTE_GAP = 0.06  # no hand follows Enter with another key this soon
_MARGIN = 0.02


class Keyboard:
    def __init__(self, app: "MonitorApp") -> None:
        self._app, self._guard = app, app.guard
        self._pending: tuple[View, Key, Stroke] | None = None

    async def take(self, view: View, event: events.Key | events.Paste, at: float) -> None:
        stroke = self._guard.press(at)
        self._spoil_pending()
        view.notice_key(stroke)
        key = view.key_for(_name(event)) if isinstance(event, events.Key) else None
        if key is None:
            is_text = isinstance(event, events.Paste) or event.is_printable
            view.other_key(is_text=is_text)
            if view.field:
                await view.field.take(event)
            return
        if why := view.why_not(key):
            self._app.say(why)
        elif key.guard in (Guard.LEADS, Guard.SENDS) and not stroke.follows_a_pause:
            self._ignore(key, "it came among other keys")
            view.other_key(is_text=isinstance(event, events.Key) and event.is_printable)
        elif key.guard is Guard.SENDS and not self._guard.has_seen_subject(stroke):
            self._ignore(key, "this had only just appeared")
        elif key.guard is Guard.SENDS:
            self._app.say(f"{key.spelled[0]}: {key.label}…", "accent")
            self._hold(view, key, stroke, QUIET)
        elif key.guard is Guard.SUBMITS:
            self._hold(view, key, stroke, _PASTE_GAP)
        else:
            view.perform(key)

    def _hold(self, view: View, key: Key, stroke: Stroke, seconds: float) -> None:
        self._pending = pending = (view, key, stroke)
        # In two steps: if the program stalled, keys typed meanwhile are read during the second.
        release = partial(self._release, pending)
        self._app.set_timer(seconds, partial(self._app.set_timer, _MARGIN, release))

    def _release(self, pending: tuple[View, Key, Stroke]) -> None:
        if pending is not self._pending:
            return
        (view, key, stroke), self._pending = pending, None
        self._app.painter.paint()  # so that the guard knows what is on screen now
        if key.guard is Guard.SENDS and not self._guard.stood_alone(stroke, self._app.steady()):
            self._ignore(key, "what it was for has changed")
        elif why := view.why_not(key):
            self._app.say(why)
        elif self._app.screen is view:
            self._app.say("")
            view.perform(key)
        self._app.painter.paint()

    def _spoil_pending(self) -> None:
        if self._pending:
            (view, key, _), self._pending = self._pending, None
            if key.guard is Guard.SUBMITS:
                view.take_line_break()
            else:
                self._ignore(key, "another key followed it")

    def _ignore(self, key: Key, why: str) -> None:
        self._app.say(f"Ignored {key.spelled[0]}: {why}. Press it on its own.", "warning")


def _name(event: events.Key) -> str:
    is_symbol = event.is_printable and event.key != "space" and "+" not in event.key
    return event.character if is_symbol and event.character else event.key
