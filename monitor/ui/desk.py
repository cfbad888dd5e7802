"""The session in front of the operator, live or replayed, as the screens need it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from monitor.live.attachment import Attachment
from monitor.live.outbox import Answer, Verdict
from monitor.state.activity import FINISHED, Activity, activity
from monitor.state.calls import Call
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import one_line

_NAMED = 3


class Desk:
    def __init__(
        self,
        session: Session,
        live: Attachment | None = None,
        *,
        is_demo: bool = False,
        problems: Sequence[str] = (),
    ) -> None:
        self.session, self.live, self.is_demo, self.problems = session, live, is_demo, problems
        self.left_for_later: set[Call] = set()  # the queue does not open by itself for these
        self.drafts: dict[tuple[Call, str], str] = {}
        self._by_activity: defaultdict[Activity, list[Thread]] = defaultdict(list)
        self._activities: dict[Thread, Activity] = {}
        self._as_of: object = None
        end = session.newest
        self.now: Callable[[], float] = live.service.clock if live else lambda: end

    @property
    def acting(self) -> Attachment:
        """For actions, which `cannot_act` has ruled out in a replay."""
        assert self.live
        return self.live

    @property
    def is_ready(self) -> bool:
        return not self.live or self.live.is_attached

    @property
    def is_read_only(self) -> bool:
        return bool(self.live and self.live.service.client.settings.read_only)

    @property
    def cannot_act(self) -> str | None:
        if not self.live:
            return "This is a replay: nothing can be sent."
        if self.is_read_only:
            return "Nothing is sent while --read-only is on."
        if self.session.ended:
            return f"The session was {self.session.ended}."
        return None if self.is_ready else "Still attaching."

    @property
    def requests(self) -> list[Call]:
        if self.live:
            return self.live.outbox.requests if self.is_ready else []
        return self.session.approvals.waiting.requests

    @property
    def waiting_count(self) -> int:
        """The requests, and the calls that a thread is blocked on but that have not been read."""
        return len(self.requests) + len(self.session.approvals.waiting.unread)

    @property
    def awaited_results(self) -> list[Call]:
        if self.live:
            return self.live.outbox.awaited_results
        return self.session.approvals.waiting.results

    @property
    def why_no_queue(self) -> str | None:
        if self.requests or self.awaited_results:
            return None
        unread = self.session.approvals.waiting.unread
        return "The call has not been read yet." if unread else "No request is waiting."

    def answer(self, calls: Sequence[Call], verdict: Verdict, text: str = "") -> None:
        self.left_for_later.difference_update(calls)
        for call in calls:
            self.acting.outbox.send(Answer(call, verdict, text))

    def last_answer(self, call: Call, *, result: bool = False) -> Answer | None:
        """The last that this monitor tried to send, whatever came of it."""
        if not self.live:
            return None
        return (self.live.outbox.results if result else self.live.outbox.confirmations).get(call.id)

    def own_answer(self, call: Call) -> Answer | None:
        return self.live.outbox.own_answer(call) if self.live else None

    def name(self, thread: Thread) -> str:
        name, mark, number = self.session.threads.label(thread).rpartition(" #")
        return one_line(name, 80) + mark + one_line(number, 80)

    def names(self, threads: Sequence[Thread]) -> str:
        more = f" and {len(threads) - _NAMED:,} more" if len(threads) > _NAMED else ""
        return ", ".join(map(self.name, threads[:_NAMED])) + more

    def asker(self, call: Call) -> str:
        return self.name(self.session.approvals.thread_of(call))

    def study(self, threads: Sequence[Thread]) -> None:
        """Have these threads' history read, in place of any asked for before."""
        if self.live:
            self.live.children.study(threads)

    @property
    def activities(self) -> dict[Thread, Activity]:
        """Of every thread, as of the last change of status: it may miss writing and thinking."""
        self._take_stock()
        return self._activities

    def _take_stock(self) -> None:
        session = self.session
        as_of = session.approvals.waiting
        if as_of != self._as_of:
            self._as_of = as_of
            self._activities = {thread: activity(session, thread) for thread in session.threads.all}
            self._by_activity.clear()
            for thread, doing in self._activities.items():
                self._by_activity[doing].append(thread)

    def threads_that(self, *activities: Activity) -> list[Thread]:
        self._take_stock()
        return [thread for each in activities for thread in self._by_activity[each]]

    @property
    def anyone_is_busy(self) -> bool:
        return len(self.threads_that(*FINISHED, Activity.FAILED)) < len(self.activities)

    def is_blocked(self, thread: Thread) -> bool:
        return self.activities.get(thread) in (Activity.WAITING, Activity.AWAITS_RESULT)
