"""What screens and widgets may ask of the application. It knows none of them."""

import asyncio
import time
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any

from rich.text import Text
from textual.screen import Screen

from monitor.approvals.inbox import Inbox
from monitor.state.order import Entry
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import copyable, counted
from monitor.ui.input.guard import KeyGuard
from monitor.ui.notices import Lasting, Notices
from monitor.ui.theme.themed import Themed


class Shell(Themed):
    def __init__(self, inbox: Inbox, now: Callable[[], float], steady: Callable[[], float]) -> None:
        """`now` is the time that events are dated by, and `steady` is for measuring pauses."""
        super().__init__()
        self.inbox, self.now, self.steady = inbox, now, steady
        self.guard = KeyGuard()
        self.notices = Notices(steady)
        self.stale = asyncio.Event()
        self.moved_at = steady()  # when a row on screen last changed
        self._opening: Awaitable[None] | None = None

    def today(self) -> float:
        """The time that dates are judged against. In a replay, `now` is that of the last event."""
        return time.time() if self.inbox.is_offline else self.now()

    def changed(self) -> None:
        self.stale.set()

    def open(self, screen: Screen[None]) -> None:
        self.say("")  # it was about the screen before
        self.hold_keys_until(self.push_screen(screen))

    def hold_keys_until(self, mounted: Awaitable[None]) -> None:
        self._opening = mounted

    async def opened(self) -> None:
        """Until the screen on top can take keys."""
        while opening := self._opening:
            self._opening = None
            await opening

    def close(self, screen: Screen[Any]) -> None:
        """Close this screen, and any above it."""
        while screen in self.screen_stack:
            self.pop_screen()
        self.changed()

    def close_all_above(self, screen: Screen[Any]) -> None:
        while self.screen is not screen:
            self.close(self.screen)

    def say(self, words: str, style: str = "info") -> None:
        self.notices.say(words, style)
        self.changed()

    def tell(self, words: str, *, bad: bool = False) -> None:
        if bad:
            self.notices.warn(words)
        elif isinstance(words, Lasting):
            self.notices.keep(words)
        self.say("" if bad or isinstance(words, Lasting) else words, "success")

    def copy(self, text: str) -> None:
        text = copyable(text)
        self.copy_to_clipboard(text)
        self.say(f"Copied {counted(len(text), 'character')}, if the terminal allows it.")

    @abstractmethod
    def header(self, width: int) -> Text:
        """Of the screen that dialogs cover."""

    @abstractmethod
    def lasting_notices(self) -> list[Text]: ...

    @abstractmethod
    def show_queue(self) -> None: ...

    @abstractmethod
    def show_sessions(self) -> None: ...

    @abstractmethod
    def show_session(
        self, session: Session, thread: Thread | None = None, entry: Entry | None = None
    ) -> None: ...
