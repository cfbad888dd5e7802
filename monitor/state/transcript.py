"""The events read from one thread, each once and in order, with the previews among them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from monitor.protocol import bodies
from monitor.protocol.events import Event, PreviewDelta, PreviewStart, parse_event
from monitor.protocol.wire import MAX_BYTES
from monitor.state.order import UNPROCESSED, Delivery, Entry, Lane, Order

_NOTABLE_STOPS = ("retries_exhausted", "budget_reached", "refusal")
_MOVING_ON: dict[type[bodies.Body], tuple[str, ...]] = {
    bodies.SessionStatus: ("end_turn", "refusal"),
    bodies.ThreadStatus: ("end_turn", "refusal", "requires_action"),
}
# Kinds whose latest or first event is asked for, and so have a lane of their own.
_INDEXED = (
    bodies.AgentMessage,
    bodies.OutcomeDefined,
    bodies.Received,
    bodies.UserMessage,
    bodies.Failure,
    bodies.Updated,
    bodies.UsageReport,
    bodies.Workflow,
    bodies.Grading,
    bodies.Evaluation,
)


@dataclass(slots=True, eq=False)
class Preview:
    entry: Entry
    delivery: Delivery
    blocks: dict[int, str] = field(default_factory=dict)
    size: int = 0
    stalled: bool = False  # deltas may have been lost, so no more are taken
    cut_short: bool = False

    @property
    def text(self) -> str:
        return "\n\n".join(text for _, text in sorted(self.blocks.items()))


class Transcript:
    def __init__(self) -> None:
        self.order = Order()
        self.by_id: dict[str, Entry] = {}
        self.arrivals: list[Entry] = []  # as they were read, for readers that resume
        self.everything = Lane(self.order)
        self.story = Lane(self.order)  # without bookkeeping, and each call as one entry
        self.troubles: list[Event] = []
        self.previews: dict[str, Preview] = {}
        self.open_previews: list[Preview] = []
        self.fresh_entries = 0  # entries of the story that happened since attaching
        self._newest = 0  # in nanoseconds, as entries' times are
        self.complete = False  # history has been read back to the start
        self._lanes: dict[object, Lane] = {}
        self._strays: defaultdict[str, list[Entry]] = defaultdict(list)

    @property
    def newest(self) -> float:
        return self._newest / 10**9

    def of_kind(self, kind: type[bodies.Body]) -> list[Entry]:
        return self._lanes[kind].entries if kind in self._lanes else []

    def statuses(self, thread_id: str | None) -> list[Entry]:
        """The status events of a thread or, for None, of the session."""
        lane = self._lanes.get(thread_id)
        return lane.entries if lane else []

    def last_stop(self, thread_id: str | None) -> Event | None:
        """The latest idle event that can close a request, of a thread or of the session."""
        lane = self._lanes.get((thread_id, "stops"))
        return lane.entries[-1].event if lane else None

    @property
    def last_error(self) -> Entry | None:
        """An error after which the thread has said and done nothing."""
        if self.of_kind(bodies.Failure):
            for entry in reversed(self.story.entries):
                if not (entry.event.is_queued or entry.event.kind in _MOVING_ON):
                    return entry if entry.event.kind is bodies.Failure else None
        return None

    def essentials(self, recent: int) -> list[Event]:
        """The newest few, the latest of each kind and status, the task, and workflow events."""
        entries = self.everything.entries[: -recent - 1 : -1] + self.of_kind(bodies.Received)[:1]
        entries += self.of_kind(bodies.Workflow) + self.story.entries[-1:]
        for key, lane in self._lanes.items():
            entries += lane.entries[-1 if key in _INDEXED and not recent else -2 :]
        return [entry.event for entry in entries]

    def add(self, events: Sequence[Event], delivery: Delivery) -> Iterator[Event]:
        """Add the next events of a delivery, given oldest first. Yields the new events."""
        first = None
        previous = None if delivery.backwards else delivery.edge
        time = self._time_to_borrow(events, delivery) if events and not events[0].nanoseconds else 0
        for event in events:
            time = event.nanoseconds or time
            entry, is_queued = self.by_id.get(event.id), event.is_queued
            if entry is None:
                entry = self._unprocessed(event) if is_queued else self._at(time, event, previous)
                self._enter(entry, delivery)
                yield event
            elif entry.event.is_queued and not is_queued:
                self.order.replace(entry, event, time)
                yield event
            # A queued event's position says nothing about when it will be processed.
            if not is_queued:
                if previous and previous.follower is not entry:
                    self.order.link(previous, entry)
                first, previous = first or entry, entry
        if delivery.backwards and previous and delivery.edge:
            self.order.link(previous, delivery.edge)
        delivery.edge = (first if delivery.backwards else previous) or delivery.edge

    def _time_to_borrow(self, events: Sequence[Event], delivery: Delivery) -> int:
        """For events at the start of a stretch that have no timestamp."""
        beside = delivery.edge.time // 1000 * 1000 if delivery.edge else None
        within = next(filter(None, (event.nanoseconds for event in events)), None)
        return ((within or beside) if delivery.backwards else (beside or within)) or self._newest

    def _unprocessed(self, event: Event) -> Entry:
        return Entry(event, UNPROCESSED + len(self.arrivals))

    def _at(self, time: int, event: Event, previous: Entry | None) -> Entry:
        self._newest = max(self._newest, time)
        if previous:
            time = max(time, previous.time + 1)
        entry = Entry(event, None if time == event.nanoseconds else time)
        if previous:
            self.order.follow(previous, entry)
        return entry

    def _enter(self, entry: Entry, delivery: Delivery) -> None:
        event = entry.event
        self._share_ids(event)
        self.by_id[event.id] = entry
        self.arrivals.append(entry)
        self.everything.add(entry)
        if (kind := event.kind) in _INDEXED:
            self._lane(kind).add(entry)
        elif kind in _MOVING_ON:
            self._lane(event.thread_id).add(entry)
            if event.stop_reason in _MOVING_ON[kind] and not event.unreadable:
                self._lane((event.thread_id, "stops")).add(entry)
        if event.is_trouble:
            self.troubles.append(event)
        if self._joins_story(entry):
            self.story.add(entry)
            self.fresh_entries += delivery.fresh
        if self.previews:
            self._settle_previews(entry, delivery)

    def _lane(self, key: object) -> Lane:
        return self._lanes.get(key) or self._lanes.setdefault(key, Lane(self.order))

    def _share_ids(self, event: Event) -> None:
        """A call's id comes again in its answer and its result: one string serves them all."""
        if event.call_id is None:
            if strays := self._strays.get(event.id):
                event.id = strays[0].event.call_id or event.id
        elif call := self.by_id.get(event.call_id):
            event.call_id = call.event.id

    def _joins_story(self, entry: Entry) -> bool:
        """An answer or result is shown in its call's entry, and by itself until the call is
        read."""
        event = entry.event
        for stray in self._strays.pop(event.id, ()):
            self.story.discard(stray)
        if event.call_id is None:
            notable = (
                event.stop_reason in _NOTABLE_STOPS or event.type == "session.status_terminated"
            )
            return notable or not event.kind.bookkeeping
        if event.call_id in self.by_id:
            return False
        self._strays[event.call_id].append(entry)
        return True

    def start_preview(self, start: PreviewStart, delivery: Delivery) -> None:
        if start.id in self.by_id or start.id in self.previews:
            return
        after = delivery.edge.time if delivery.edge else self._newest or UNPROCESSED
        entry = Entry(parse_event({"id": start.id, "type": start.type}), after + 1)
        self.previews[start.id] = preview = Preview(entry, delivery)
        self.open_previews.append(preview)
        self.everything.add(entry)
        self.story.add(entry)

    def extend_preview(self, delta: PreviewDelta, delivery: Delivery) -> None:
        preview = self.previews.get(delta.id)
        if preview and preview.delivery is delivery and not (preview.stalled or preview.cut_short):
            preview.blocks[delta.index] = preview.blocks.get(delta.index, "") + delta.text
            preview.size += len(delta.text)
            preview.stalled = preview.size > MAX_BYTES

    def stall_previews(self) -> None:
        for preview in self.open_previews:
            preview.stalled = True

    def _settle_previews(self, entry: Entry, delivery: Delivery) -> None:
        event = entry.event
        if replaced := self.previews.pop(event.id, None):
            self.everything.discard(replaced.entry)
            self.story.discard(replaced.entry)
        elif event.kind is bodies.Malformed:
            self.stall_previews()  # it may have been one of their deltas
        elif event.kind is bodies.ModelEnd:
            for preview in self.open_previews:
                preview.cut_short = (
                    delivery is preview.delivery or entry.place > preview.entry.place
                )
        self.open_previews = [
            preview
            for preview in self.open_previews
            if preview is not replaced and not preview.cut_short
        ]
