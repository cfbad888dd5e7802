"""The session's threads: who they are, what they are called, and which one is the primary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.protocol.resources import ADVISOR, ThreadInfo
from monitor.state.changes import Changes, Topic, derived
from monitor.state.transcript import Transcript
from monitor.text import one_line

MAX_CHILDREN = 25
_NAMED = 3  # threads, in a sentence


@dataclass(eq=False)
class Thread:
    id: str  # for the primary, empty until something names it
    is_primary: bool = False
    info: ThreadInfo | None = None
    agent_name: str | None = None
    run_id: str | None = None
    announced: float | None = None
    first_seen: float = float("inf")
    read_until: float = 0  # its events are read up to this time; infinite while streamed
    is_on_screen: bool = False  # so each delta of its previews is worth announcing

    @cached_property
    def transcript(self) -> Transcript:
        """Made on first use, because a watched session's threads are mostly never read."""
        return Transcript()

    @property
    def is_advisor(self) -> bool:
        return self.agent_name == ADVISOR

    @property
    def is_archived(self) -> bool:
        return bool(self.info and self.info.archived_at)

    @property
    def takes_a_place(self) -> bool:
        """Whether it counts towards the limit on children."""
        return not (self.is_primary or self.is_advisor or self.run_id or self.is_archived)

    @property
    def cents(self) -> int | None:
        return self.info.usage.cents if self.info and self.info.usage else None

    @property
    def started(self) -> float:
        return (self.info and self.info.created_at) or self.announced or self.first_seen


class Threads:
    def __init__(self, changes: Changes | None = None) -> None:
        self.changes = changes or Changes()
        self.primary = Thread("", is_primary=True)
        self.are_listed = False  # so it is known which is the primary
        self._mentioned: dict[str, Thread] = {}
        self._known_children: set[str] = set()

    def get_or_add(self, thread_id: str) -> Thread:
        """The thread with this id, which exists from now on."""
        if thread_id == self.primary.id:
            return self.primary
        return self._mention(thread_id)

    def get(self, thread_id: str | None) -> Thread | None:
        if thread_id == self.primary.id:
            return self.primary
        return self._mentioned.get(thread_id or "")

    @property
    def all(self) -> list[Thread]:
        """The primary, then its children, oldest first."""
        return list(self._labelled())

    @property
    def count(self) -> int:
        """How many have been mentioned. It only grows."""
        return len(self._mentioned)

    def starting_after(self, thread: Thread, direction: int = 1) -> list[Thread]:
        """Every thread, starting after this one and wrapping round to end with it."""
        threads = self.all[::direction]
        after = threads.index(thread) + 1 if thread in threads else 0
        return threads[after:] + threads[:after]

    def label(self, thread: Thread) -> str:
        """The agent's name, with a number where several threads share it."""
        return self._labelled().get(thread) or _name(thread)

    def name(self, thread: Thread) -> str:
        """Its label, short and safe to show."""
        name, mark, number = self.label(thread).rpartition(" #")
        return one_line(name, 80) + mark + one_line(number, 80)

    def names(self, threads: Sequence[Thread]) -> str:
        more = f" and {len(threads) - _NAMED:,} more" if len(threads) > _NAMED else ""
        return ", ".join(map(self.name, threads[:_NAMED])) + more

    def update(self, info: ThreadInfo) -> None:
        if info.parent_thread_id is None:
            self.primary.id = info.id
        else:
            self._known_children.add(info.id)
        thread = self.get_or_add(info.id)
        thread.info = info
        thread.agent_name = info.name or thread.agent_name
        thread.run_id = info.workflow_run_id or thread.run_id
        self.changes.mark(Topic.THREADS)

    def mark_listed(self) -> None:
        self.are_listed = True
        self.changes.announce(Topic.THREADS)

    def add_from(self, event: Event, source: Thread) -> None:
        """Learn about threads from an event, since the list of threads may be late or missing."""
        if event.kind in (bodies.Sent, bodies.Received):
            if isinstance(handoff := event.body, bodies.Handoff) and handoff.peer:
                self._note(handoff.peer, event, handoff.peer_name, source.is_primary)
        elif event.thread_id:
            is_child = not source.is_primary or event.kind not in _MAY_NAME_THE_PRIMARY
            thread = self._mention(event.thread_id)
            name = thread.agent_name or getattr(event.body, "agent_name", None)
            self._note(event.thread_id, event, name, is_child)
            if event.kind is bodies.ThreadCreated:
                thread.run_id = getattr(event.body, "workflow_run_id", None) or thread.run_id
                thread.announced = event.at
                self.changes.mark(Topic.THREADS)

    def _note(self, thread_id: str, event: Event, name: str | None, is_child: bool) -> None:
        thread = self._mention(thread_id)
        before = (thread.agent_name, thread.started, thread_id in self._known_children)
        thread.agent_name = thread.agent_name or name
        thread.first_seen = min(thread.first_seen, event.at or thread.first_seen)
        if is_child:
            self._known_children.add(thread_id)
        if before != (thread.agent_name, thread.started, thread_id in self._known_children):
            self.changes.mark(Topic.THREADS)
            if self.primary.info is None:
                self._infer_primary()

    def _infer_primary(self) -> None:
        """Without a list, the primary is the earliest thread that is not known to be a child."""
        others = (self._mentioned[key] for key in self._mentioned.keys() - self._known_children)
        guess = min(others, key=_age, default=None)
        self.primary.id = guess.id if guess else ""
        self.primary.agent_name = guess.agent_name if guess else self.primary.agent_name

    def child(self, thread_id: str) -> Thread:
        """The thread with this id, which the caller knows not to be the primary."""
        self._known_children.add(thread_id)
        if self.primary.info is None:
            self._infer_primary()
        self.changes.mark(Topic.THREADS)
        return self.get_or_add(thread_id)

    def _mention(self, thread_id: str) -> Thread:
        if thread_id not in self._mentioned:
            self._mentioned[thread_id] = Thread(thread_id)
            self.changes.mark(Topic.THREADS)
        return self._mentioned[thread_id]

    @derived(Topic.THREADS)
    def _labelled(self) -> dict[Thread, str]:
        children = (t for t in self._mentioned.values() if t.id != self.primary.id)
        names = {thread: _name(thread) for thread in (self.primary, *sorted(children, key=_age))}
        totals, seen, labels = Counter(names.values()), Counter[str](), {}
        for thread, name in names.items():
            seen[name] += 1
            labels[thread] = f"{name} #{seen[name]}" if totals[name] > 1 else name
        return labels


_MAY_NAME_THE_PRIMARY = (
    bodies.ThreadStatus,
    bodies.Interrupt,
    bodies.Malformed,
    bodies.UnknownType,
)


def _name(thread: Thread) -> str:
    if thread.is_advisor:
        return "advisor"
    return thread.agent_name or ("coordinator" if thread.is_primary else "thread")


def _age(thread: Thread) -> tuple[float, float, str]:
    return thread.started, thread.first_seen, thread.id
