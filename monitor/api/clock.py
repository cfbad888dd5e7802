"""The time by the service's clock, which is the only one to compare with an event's time."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

_TOLERANCE = 1.0  # seconds: a server may reuse a Date for that long


class ServiceClock:
    """Our clock, plus the offset that the replies' `Date` shows. Before any reply that is 0."""

    def __init__(self, local: Callable[[], float] = time.time) -> None:
        self.local, self.offset = local, 0.0
        self.is_set = False  # a reply has come
        self._first_offset = 0.0

    def __call__(self) -> float:
        return self.local() + self.offset

    def moment(self) -> Callable[[], float]:
        """The present, to be read later. If no reply has come yet, the first one corrects it."""
        at, was_set = self(), self.is_set
        return lambda: at if was_set else at + self._first_offset

    def correct(self, date: str, asked_at: float) -> None:
        """A Date has whole seconds, and was written at some time since `asked_at`, by our clock.

        The offset changes only if the Date rules it out, so a slow reply does not move the clock.
        """
        if (said := http_date(date)) is not None:
            least, most = said - self.local(), said + 1 - asked_at
            if not least - _TOLERANCE <= self.offset <= most + _TOLERANCE:
                self.offset = least + 0.5
        if not self.is_set:
            self.is_set, self._first_offset = True, self.offset


def http_date(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        at = parsedate_to_datetime(text)
        return (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp()
    return None
