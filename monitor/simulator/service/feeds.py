"""Where a thread's events go: into its history, and out to the streams that are open now."""

from .history import History, Record
from .platform import Platform
from .stamps import format_time, parse_time
from .streams import Stream
from .wire import Json, encode


class Feed:
    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self.history = History()
        self.streams: list[Stream] = []

    def post(self, kind: str, /, **fields: object) -> Json:
        """Publish a well-formed event."""
        return self.publish(self.compose(kind, **fields)).event

    def compose(self, kind: str, /, **fields: object) -> Record:
        at = self.platform.clock.stamp()
        event: Json = {
            "id": self.platform.ids.new("sevt"),
            "type": kind,
            "processed_at": format_time(at),
        }
        event |= fields
        return Record(event, encode(event), at, listed=True)

    def complete(self, raw: Json) -> Record:
        """Give a raw event the id and time that it does not mention. None leaves one out."""
        event = dict(raw)
        if "id" not in event:
            event["id"] = self.platform.ids.new("sevt")
        if "processed_at" not in event:
            event["processed_at"] = format_time(self.platform.clock.stamp())
        for key in ("id", "processed_at"):
            if event[key] is None:
                del event[key]
        return Record(event, encode(event), parse_time(event.get("processed_at")), listed=True)

    def publish(self, record: Record, *, live: bool = True) -> Record:
        self.history.append(record)
        if live:
            self.broadcast(record.encoded)
        return record

    def broadcast(self, data: bytes) -> None:
        if self.streams:
            self.platform.broadcast(data, self.streams)
