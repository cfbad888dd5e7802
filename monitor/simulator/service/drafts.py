"""Model requests. Only the streams that were open when one began see its previews."""

from typing import ClassVar, Protocol

from .feeds import Feed
from .streams import frame
from .usage import request_usage
from .wire import Json, blocks, encode


class Writer(Protocol):
    feed: Feed
    open_drafts: list["Draft"]

    def count(self, used: Json) -> None: ...
    def stop_if_at_budget(self) -> None: ...


class Draft:
    """A message that is being written. Once it is over, further steps do nothing."""

    kind: ClassVar[str] = "agent.message"

    def __init__(self, thread: Writer) -> None:
        self.thread = thread
        self.id = thread.feed.platform.ids.new("sevt")
        self._deltas: list[str] = []
        self._preview_streams = [s for s in thread.feed.streams if self.kind in s.previews]
        self._span = thread.feed.post("span.model_request_start")
        thread.open_drafts.append(self)
        self._preview({"type": "event_start", "event": {"type": self.kind, "id": self.id}})

    @property
    def over(self) -> bool:
        return self not in self.thread.open_drafts

    def write(self, delta: str) -> None:
        if not self.over:
            self._deltas.append(delta)
            change = {"type": "content_delta", "index": 0, "content": blocks(delta)[0]}
            self._preview({"type": "event_delta", "event_id": self.id, "delta": change})

    def finish(self, text: str | None = None) -> None:
        if self.over:
            return
        text = "".join(self._deltas) if text is None else text
        self.thread.feed.post(self.kind, id=self.id, **self._fields(text))
        self._end(text, is_error=False)
        self.thread.stop_if_at_budget()

    def cut_short(self) -> None:
        if not self.over:
            self._end("".join(self._deltas), is_error=True)

    def _fields(self, text: str) -> Json:
        return {"content": blocks(text)}

    def _preview(self, event: Json) -> None:
        for stream in self._preview_streams:
            stream.send(frame(encode(event)))

    def _end(self, text: str, *, is_error: bool) -> None:
        self.thread.open_drafts.remove(self)
        used = request_usage(text)
        self.thread.count(used)
        self.thread.feed.post(
            "span.model_request_end",
            model_request_start_id=self._span["id"],
            model_usage=used,
            is_error=is_error,
        )


class Thought(Draft):
    """Thinking has a start and an end, and no text."""

    kind = "agent.thinking"

    def _fields(self, text: str) -> Json:
        return {}
