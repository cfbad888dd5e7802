"""The part of a session that its threads use. A session runs while any of its threads does."""

from abc import ABC, abstractmethod

from .calls import Call
from .event_types import EVENT_TYPES
from .feeds import Feed
from .platform import Platform
from .usage import Usage
from .wire import Json


class SessionBase(ABC):
    event_types = EVENT_TYPES

    def __init__(self, platform: Platform, budget: int | None, async_tools: bool) -> None:
        self.service = platform
        self.budget, self.async_tools = budget, async_tools
        self.feed = self.new_feed()  # the session's events are the primary thread's
        self.usage = Usage(platform.clock)
        self.status = "idle"
        self.archived_at: int | None = None
        self.deleted = False
        self.working: set[str] = set()
        self.calls: dict[str, Call] = {}
        self.waiting: dict[str, Call] = {}
        self._last_stop: Json | None = None

    @property
    def open_requests(self) -> list[Call]:
        return [call for call in self.waiting.values() if call.needs == "answer"]

    @property
    def at_budget(self) -> bool:
        return self.budget is not None and self.usage.cents >= self.budget

    @property
    def ended(self) -> bool:
        return self.status == "terminated" or self.archived_at is not None or self.deleted

    def new_feed(self) -> Feed:
        return Feed(self.service)

    def wake(self) -> None:
        if self.status == "idle" and not self.ended:
            self.status = "running"
            self._last_stop = None
            self.usage.set_active(True)
            self.feed.post("session.status_running")

    def settle(self) -> None:
        """Go idle if no thread works, and say so again whenever the reason changes."""
        if self.working or self.ended:
            return
        reason = self._stop_reason()
        if not (self.async_tools and reason in ("requires_action", "retries_exhausted")):
            self._go_idle(stop_fields(reason, list(self.waiting)))

    def _go_idle(self, stop: Json) -> None:
        if stop != self._last_stop:
            self.status = "idle"
            self._last_stop = stop
            self.usage.set_active(False)
            self.feed.post("session.status_idle", **stop)

    @abstractmethod
    def deliver_messages(self) -> None: ...

    @abstractmethod
    def terminate(self) -> None: ...

    @abstractmethod
    def _stop_reason(self) -> str: ...


def stop_fields(reason: str, waiting: list[str]) -> Json:
    """The part of an idle event that says why."""
    listed = {"event_ids": waiting} if reason == "requires_action" else {}
    refusal = {"type": "refusal", "category": None, "explanation": "The model declined to go on."}
    return {
        "stop_reason": {"type": reason, **listed},
        "stop_details": refusal if reason == "refusal" else None,
    }
