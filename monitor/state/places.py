"""Assigns threads to the wall's tiles. A tile moves only to put a waiting thread first."""

from collections.abc import Mapping

from monitor.state.activity import FINISHED, Activity
from monitor.state.threads import Thread

LINGERING = 10.0  # seconds before a stopped thread's tile can be removed

_STOPPED = (*FINISHED, Activity.FAILED)
WAITS = (Activity.WAITING, Activity.AWAITS_RESULT)


class Places:
    def __init__(self) -> None:
        self.threads: list[Thread] = []
        self.stopped: dict[Thread, float] = {}  # and since when, the earliest first
        self._waiting: set[Thread] = set()

    def update(self, doing: Mapping[Thread, Activity], now: float, page_size: int) -> None:
        is_opening = not self.threads
        for thread in self.threads:
            if doing.get(thread, Activity.IDLE) in _STOPPED:
                self.stopped.setdefault(thread, now)
            else:
                self.stopped.pop(thread, None)
        placed = set(self.threads)
        for thread, what in doing.items():
            if what not in _STOPPED and thread not in placed:
                self._place(thread)
        self._close_up(now)
        waiting = {thread for thread in self.threads if doing.get(thread) in WAITS}
        if is_opening:
            self.threads.sort(key=lambda thread: thread not in waiting)
        self._swap_forward(waiting, page_size)
        self._waiting = waiting

    def _place(self, thread: Thread) -> None:
        if earlier := next(iter(self.stopped), None):
            del self.stopped[earlier]
            self.threads[self.threads.index(earlier)] = thread
        else:
            self.threads.append(thread)

    def _close_up(self, now: float) -> None:
        """Remove stopped tiles. That moves every tile, so it waits until half have stopped."""
        gone = {thread for thread, since in self.stopped.items() if now - since >= LINGERING}
        if 2 * len(gone) >= len(self.threads):
            self.threads = [thread for thread in self.threads if thread not in gone]
            self.stopped = {t: since for t, since in self.stopped.items() if t not in gone}

    def _swap_forward(self, waiting: set[Thread], page_size: int) -> None:
        """Move a thread forward when it starts to wait, or when the first page has room for it."""
        threads, free = self.threads, 0
        for index, thread in enumerate(threads):
            while free < index and threads[free] in waiting:
                free += 1
            is_new = thread not in self._waiting
            if thread in waiting and (is_new or free < page_size <= index):
                threads[free], threads[index] = thread, threads[free]
