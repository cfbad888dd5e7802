"""The events read from one thread, each once and in order, with the previews among them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from monitor.protocol import bodies
from monitor.protocol.events import Event, PreviewDelta, PreviewStart, parse_event
from monitor.state.order import UNPROCESSED, Entry, Lane, Order, Run

_NOTABLE_STOPS = ("retries_exhausted", "budget_reached", "refusal")
_MOVING_ON: dict[type[bodies.Body], tuple[str, ...]] = {
    bodies.SessionStatus: ("end_turn", "refusal"),
    bodies.ThreadStatus: ("end_turn", "refusal", "requires_action"),
}
# Kinds whose latest or first event is asked for, and so have a lane of their own.
_INDEXED = (
    bodies.AgentMessage,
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
    run: Run
    blocks: dict[int, str] = field(default_factory=dict)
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
        self.previews: dict[str, Preview] = {}
        self.open_previews: list[Preview] = []
        self.fresh_entries = 0  # entries of the story that happened since attaching
        self.newest = 0.0
        self.complete = False  # history has been read back to the start
        self._lanes: defaultdict[object, Lane] = defaultdict(lambda: Lane(self.order))
        self._strays: defaultdict[str, list[Entry]] = defaultdict(list)

    def of_kind(self, kind: type[bodies.Body]) -> list[Entry]:
        return self._lanes[kind].entries

    def statuses(self, thread_id: str | None) -> list[Entry]:
        """The status events of a thread or, for None, of the session."""
        lane = self._lanes.get(thread_id)
        return lane.entries if lane else []

    def last_stop(self, thread_id: str | None) -> Event | None:
        """The latest idle event that can close a request, of a thread or of the session."""
        lane = self._lanes.get((thread_id, "stops"))
        return lane.entries[-1].event if lane else None

    def essentials(self, recent: int) -> list[Event]:
        """The newest few, the latest two of each kind and status, the task, and every run."""
        entries = self.everything.entries[-recent:] + self.of_kind(bodies.Received)[:1]
        entries += self.of_kind(bodies.Workflow)
        entries += [entry for lane in self._lanes.values() for entry in lane.entries[-2:]]
        return [entry.event for entry in entries]

    def add(self, events: Sequence[Event], run: Run) -> Iterator[Event]:
        """Take the next stretch of a run, given oldest first. Yields the events that are new."""
        first = None
        previous = None if run.backwards else run.edge
        at = self._time_to_borrow(events, run)
        for event in events:
            at = event.at or at
            entry = self.by_id.get(event.id)
            if entry is None:
                entry = self._enter(event, at, previous, run)
                yield event
            elif entry.event.is_queued and not event.is_queued:
                entry.event = event
                self.order.move(entry, _nanoseconds(at))
                yield event
            # Where a queued event sits says nothing of where it will be processed.
            if not event.is_queued:
                if previous:
                    self.order.link(previous, entry)
                first, previous = first or entry, entry
        if run.backwards and previous and run.edge:
            self.order.link(previous, run.edge)
        run.edge = (first if run.backwards else previous) or run.edge

    def _time_to_borrow(self, events: Sequence[Event], run: Run) -> float:
        """For events at the start of a stretch that have no timestamp."""
        beside = run.edge.place[0] / 1e9 if run.edge else None
        within = next((event.at for event in events if event.at), None)
        return ((within or beside) if run.backwards else (beside or within)) or self.newest

    def _enter(self, event: Event, at: float, previous: Entry | None, run: Run) -> Entry:
        if event.is_queued:
            entry = Entry(event, (UNPROCESSED + len(self.arrivals), event.id))
        else:
            entry = Entry(event, (_nanoseconds(at), event.id))
            self.newest = max(self.newest, at)
            if previous:
                self.order.link(previous, entry, is_new=True)
        self.by_id[event.id] = entry
        self.arrivals.append(entry)
        self.everything.add(entry)
        if event.kind in _INDEXED:
            self._lanes[event.kind].add(entry)
        elif event.kind in _MOVING_ON:
            self._lanes[event.thread_id].add(entry)
            if event.stop_reason in _MOVING_ON[event.kind]:
                self._lanes[event.thread_id, "stops"].add(entry)
        if self._joins_story(entry):
            self.story.add(entry)
            self.fresh_entries += run.fresh
        if self.previews:
            self._settle_previews(entry, run)
        return entry

    def _joins_story(self, entry: Entry) -> bool:
        """An answer or a result is shown by its call's entry, and alone only until that is read."""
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

    def start_preview(self, start: PreviewStart, run: Run) -> None:
        if start.id in self.by_id or start.id in self.previews:
            return
        after = run.edge.place[0] if run.edge else _nanoseconds(self.newest) or UNPROCESSED
        entry = Entry(parse_event({"id": start.id, "type": start.type}), (after + 1, start.id))
        self.previews[start.id] = preview = Preview(entry, run)
        self.open_previews.append(preview)
        self.everything.add(entry)
        self.story.add(entry)

    def extend_preview(self, delta: PreviewDelta, run: Run) -> None:
        preview = self.previews.get(delta.id)
        if preview and preview.run is run and not (preview.stalled or preview.cut_short):
            preview.blocks[delta.index] = preview.blocks.get(delta.index, "") + delta.text

    def stall_previews(self) -> None:
        for preview in self.open_previews:
            preview.stalled = True

    def _settle_previews(self, entry: Entry, run: Run) -> None:
        event = entry.event
        if replaced := self.previews.pop(event.id, None):
            self.everything.discard(replaced.entry)
            self.story.discard(replaced.entry)
        elif event.kind is bodies.Malformed:
            self.stall_previews()  # it may have been one of their deltas
        elif event.kind is bodies.ModelEnd:
            for preview in self.open_previews:
                preview.cut_short = run is preview.run or entry.place > preview.entry.place
        self.open_previews = [
            preview
            for preview in self.open_previews
            if preview is not replaced and not preview.cut_short
        ]


def _nanoseconds(at: float) -> int:
    return round(at * 1e6) * 1000
