"""When the screen is painted: after a key at once, otherwise at most 30 times a second."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from textual.screen import Screen

from monitor.ui.screens.view import View
from monitor.ui.shell import Shell

_FRAME = 1 / 30
_TICK = 1.0  # for the clocks on screen
_SLOW_TICK = 3.0  # once nothing has moved for this long, no clock shows seconds


class Painter:
    def __init__(self, app: Shell) -> None:
        self._app = app
        self._painted_at = self._covered_painted_at = 0.0
        self._stack: list[Screen[Any]] = []

    async def run(self, before_a_frame: Callable[[], None]) -> None:
        now = self._app.steady
        while True:
            is_still = now() - max(self._app.moved_at, self._app.guard.last_input) >= _SLOW_TICK
            with suppress(TimeoutError):
                async with asyncio.timeout(_SLOW_TICK if is_still else _TICK):
                    await self._app.stale.wait()
            await asyncio.sleep(self._painted_at + _FRAME - now())
            self._app.stale.clear()
            before_a_frame()
            if now() - self._painted_at >= _FRAME / 2:
                self.paint()
            else:  # a key's frame is on its way to the terminal, and must not wait behind this one
                self._app.stale.set()

    def paint(self) -> None:
        """Bring the screens up to date, and tell the guard what a key would now answer."""
        app = self._app
        now = self._painted_at = app.steady()
        # What a dialog covers is dimmed, which is slow: it is painted seldom, and not between keys.
        is_due = now - max(self._covered_painted_at, app.guard.last_input) >= _TICK
        if with_covered := is_due or app.screen_stack != self._stack:
            self._covered_painted_at, self._stack = now, app.screen_stack
        for view in app.screen_stack if with_covered else app.screen_stack[-1:]:
            if isinstance(view, View) and view.is_mounted:
                view.catch_up()
                view.redraw()
        top = app.screen_stack[-1] if app.screen_stack else None
        subject = top.subject if isinstance(top, View) and top.is_mounted else None
        app.guard.show(None if subject is None else (top, subject), app.steady())
