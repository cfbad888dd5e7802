"""Drives the real app as a person would: by keys, and by what is on the screen.

The operator's clock can be put forward, so a pause before a key costs a test no time.
"""

import asyncio
import time

from textual import events
from textual.command import CommandInput, CommandList
from textual.pilot import Pilot

from monitor.records.replay import Replay
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.fleet.scope import Scope
from monitor.sync.session.link import Connecting
from monitor.ui.app import MonitorApp, Options, ReplayApp
from tests import internals
from tests.wiring import BRISK, until


class Recording:
    def __init__(self, *args):
        self.sequences, self.said = [], []
        self.held_timers = None  # a list takes the timers, for a test to run when it likes
        super().__init__(*args)

    def write_to_terminal(self, sequence):
        self.sequences.append(sequence)

    def say(self, words, style="info"):
        self.said.append(words)
        super().say(words, style)

    def tell(self, words, *, bad=False):
        self.said.append(words)
        super().tell(words, bad=bad)

    def set_timer(self, delay, callback=None, **rest):
        if self.held_timers is None:
            return super().set_timer(delay, callback, **rest)
        return self.held_timers.append(callback)


class RecordedMonitor(Recording, MonitorApp):
    pass


class RecordedReplay(Recording, ReplayApp):
    pass


class Operator:
    def __init__(self, wiring, app=None):
        self.wiring, self.app = wiring, app
        self._running = None
        self._skipped = 0.0

    def clock(self):
        return time.monotonic() + self._skipped

    def skips(self, seconds):
        self._skipped += seconds

    async def runs(self, app, size):
        self.app = app
        self._running = asyncio.create_task(app.run_async(headless=True, size=size))
        await until(lambda: self.has_left or self.screen.strip())

    async def opens(self, session_id, size=(100, 30), options=None, **fleet):
        supervisor = self.wiring.new_supervisor(**fleet)
        if session_id:
            supervisor.open(session_id)
        await self.runs(
            RecordedMonitor(supervisor, None, options or Options(False), self.clock), size
        )

    async def attaches(self, session, popup=False, notify_command=(), **rest):
        await self.opens(session.id, options=Options(popup, notify_command), **rest)
        live = self.app.fleet.current
        await self.until(
            lambda: live.session.primary.transcript.complete and live.link != Connecting()
        )
        await self.until(lambda: live.session.is_ready)
        await self.settles()

    async def watches(self, *sessions, size=(100, 30), options=None, pacing=BRISK, **fleet):
        supervisor = self.wiring.new_supervisor(many=True, pacing=pacing, **fleet)
        schedule = PollSchedule(supervisor.fleet, Scope(tuple(each.id for each in sessions)))
        await self.runs(
            RecordedMonitor(supervisor, schedule, options or Options(False), self.clock), size
        )

    async def replays(self, *paths, size=(100, 30)):
        await self.runs(RecordedReplay(Replay(paths), self.clock), size)

    async def leaves(self):
        if self._running:
            self.app.exit()
            await self._running
            if isinstance(self.app, MonitorApp):
                await self.app.supervisor.stop()
            if self.app.crash:
                raise self.app.crash
            assert not [words for words in self.app.said if "A bug in the monitor" in words]

    @property
    def has_left(self):
        return bool(self._running and self._running.done())

    @property
    def inbox(self):
        return self.app.inbox

    @property
    def session(self):
        return self.app.home.session

    @property
    def has_answered(self):
        return bool(self.inbox.answers_in(self.session))

    @property
    def view(self):
        return type(self.app.screen).__name__

    @property
    def rows(self):
        """Of the screen on top, without what it covers."""
        if not (self.app.is_running and self.app.screen_stack):
            return []
        return internals.rows_on_top(self.app)

    @property
    def screen(self):
        return "\n".join(self.rows)

    def row_with(self, text):
        return next(row for row in self.rows if text in row)

    async def until(self, condition):
        def holds():
            if self.app.crash:
                raise self.app.crash
            return condition()

        return await until(holds, lambda: self.screen)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def no_longer_sees(self, text):
        await self.until(lambda: text not in self.screen)

    async def is_on(self, view):
        await self.until(lambda: self.view == view)
        await self.settles()

    async def settles(self):
        """Until every key so far has been acted on, and the result is laid out and painted."""
        for _ in range(2):
            await self._refreshes()
            if self.app.is_running:
                with internals.within(self.app):
                    self.app.painter.paint()

    async def _refreshes(self):
        app, done = self.app, asyncio.Event()

        def is_done():
            if not done.is_set():  # asked again each time: a screen that closes drops the request
                app.call_after_refresh(done.set)
            return not app.is_running or (done.is_set() and not app.keyboard.is_holding)

        await self.until(is_done)

    async def waits(self, seconds):
        self._skipped += seconds
        self.app.changed()
        await self.settles()

    def hits(self, *keys, gap=0.0):
        """With no pause before them. They are dated `gap` apart, and read all at once."""
        self._skipped += gap * len(keys)
        now = time.monotonic()
        for index, key in enumerate(keys, 1):
            character = " " if key == "space" else key if len(key) == 1 else None
            event = events.Key(key, character)
            event.time = now - gap * (len(keys) - index)
            self.app.post_message(event)

    async def presses(self, *keys):
        """Each on its own, after a good look."""
        await self.settles()
        for key in keys:
            self._skipped += 1
            self.hits(key)
            await self.settles()

    async def types(self, text, gap=0.1):
        self._skipped += 1
        self.hits(*({" ": "space", "\n": "enter"}.get(letter, letter) for letter in text), gap=gap)
        await self.settles()

    async def pastes(self, text):
        self._skipped += 1
        self.app.post_message(events.Paste(text))
        await self.settles()

    async def clicks(self, text):
        y, row = next((y, row) for y, row in enumerate(self.rows) if text in row)
        with internals.within(self.app):
            await Pilot(self.app).click(offset=(row.index(text), y))
        await self.settles()

    async def turns_the_wheel(self, direction, over):
        y, row = next((y, row) for y, row in enumerate(self.rows) if over in row)
        turn = events.MouseScrollDown if direction == "down" else events.MouseScrollUp
        self.app.post_message(turn(None, row.index(over), y, 0, 0, 0, False, False, False))
        await self.settles()

    async def resizes(self, width, height):
        size = internals.set_size(self.app, width, height)
        self.app.post_message(events.Resize(size, size))
        await self.until(lambda: self.app.screen.size == size)
        await self.settles()

    async def opens_the_queue(self, count):
        await self.until(lambda: len(self.inbox.requests) == count)
        await self.presses("a")
        await self.sees(f"Approvals · 1 of {count}")

    async def reads_on(self):
        """Presses y for as long as it only turns the page. Returns every page."""
        pages = [self.screen]
        while "y read on" in self.screen:
            await self.presses("y")
            pages.append(self.screen)
        return "\n".join(pages)

    async def runs_command(self, words):
        await self.presses("ctrl+p")
        await self.picks(words)

    async def picks(self, words):
        """From Textual's palette, which searches in the background."""
        await self.until(lambda: self.view == "CommandPalette" and self.app.focused)
        palette = self.app.screen
        await self.types(words)
        found = palette.query_one(CommandList)
        await self.until(
            lambda: (
                palette.query_one(CommandInput).value == words
                and not any(
                    worker.node is palette and not worker.is_finished for worker in self.app.workers
                )
                and found.highlighted_option
                and found.highlighted_option.hit.text == words
            )
        )
        await self.presses("enter")
        await self.until(lambda: palette not in self.app.screen_stack)
