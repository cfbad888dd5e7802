"""What all sessions share. It knows of none of them."""

from collections.abc import Callable

from .faults import Faults
from .files import File
from .requests import Cursor
from .stamps import Clock, Ids
from .streams import Stream


class Platform:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = Clock(clock)
        self.ids = Ids()
        self.files: dict[str, File] = {}
        self.streams: set[Stream] = set()
        self.cursors: dict[str, Cursor] = {}
        self.faults = Faults(self.clock, self.streams, self.cursors)
        self.moves_updated_at = True  # what moves it on the real service is unknown
        self.mistakes: list[str] = []
        self.has_rejected_thread_id = False
