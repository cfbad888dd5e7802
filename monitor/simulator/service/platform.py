"""What all sessions share. It knows of none of them."""

from collections.abc import Callable

from .files import File
from .history import Cursor
from .stamps import Clock, Ids
from .streams import Stream, frame


class Platform:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = Clock(clock)
        self.ids = Ids()
        self.files: dict[str, File] = {}
        self.streams: set[Stream] = set()
        self.cursors: dict[str, Cursor] = {}
        self.moves_updated_at = True  # what moves it on the real service is unknown
        self.mistakes: list[str] = []
        self.rejects_thread_id = False
        self.has_rejected_thread_id = False

    def broadcast(self, data: bytes, streams: list[Stream]) -> None:
        framed = frame(data)
        for stream in streams:
            stream.send(framed)
