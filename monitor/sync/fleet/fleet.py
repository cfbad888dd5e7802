"""The sessions in scope, and which of them is open. Attaching to one session is a fleet of one."""

import asyncio
from collections.abc import Callable
from functools import partial

from monitor.api.client import Client
from monitor.state.changes import Changes
from monitor.sync.pacing import USUAL, Pacing
from monitor.sync.session.following import Depth, LiveSession
from monitor.sync.tasks import Tasks, Tell, ignore

Listener = Callable[[LiveSession], None]


class Fleet:
    def __init__(self, client: Client, pacing: Pacing = USUAL) -> None:
        self.client, self.pacing, self.clock = client, pacing, client.clock
        self.tell: Tell = ignore  # whoever shows the fleet replaces it
        self.tasks = Tasks(lambda words, *, bad=False: self.tell(words, bad=bad))
        self.changes = Changes()
        self.on_add: list[Listener] = []
        self.on_change: list[Listener] = []
        self.on_drop: list[Listener] = []
        self.sessions: dict[str, LiveSession] = {}
        self.metadata: tuple[tuple[str, str], ...] = ()  # that a session needs, to be answered
        self.current: LiveSession | None = None
        self.list_trouble: str | None = None  # why new sessions cannot be found
        self.failure: str | None = None  # why there is nothing to show
        self._telling: asyncio.TimerHandle | None = None

    def get_or_add(self, session_id: str) -> LiveSession:
        if session_id not in self.sessions:
            live = LiveSession(self.client, session_id, self.tasks, self.pacing)
            self.sessions[session_id], live.required_metadata = live, self.metadata
            live.session.changes.listeners.append(partial(self._changed, live))
            for listener in self.on_add:
                listener(live)
        return self.sessions[session_id]

    def drop(self, live: LiveSession) -> None:
        if live is not self.current:
            live.set_depth(Depth.POLLED)
            for listener in self.on_drop:
                listener(live)
            self.sessions.pop(live.session.id, None)
            self.changes.announce()

    def open(self, live: LiveSession) -> None:
        self.current = live
        live.set_depth(Depth.OPEN)

    def close(self, *, keeps_streaming: bool) -> None:
        if live := self.current:
            self.current = None
            is_streamed = keeps_streaming and not live.session.ended
            live.set_depth(Depth.STREAMED if is_streamed else Depth.POLLED)

    def fail(self, why: str) -> None:
        self.failure = why
        self.changes.announce()

    def _changed(self, live: LiveSession) -> None:
        for listener in self.on_change:
            listener(live)
        if live is self.current:
            self.changes.announce()
        elif not self._telling:  # the inbox tells of requests at once
            self._telling = asyncio.get_running_loop().call_later(
                self.pacing.telling, self._announce_others
            )

    def _announce_others(self) -> None:
        self._telling = None
        self.changes.announce()
