"""What the monitor has to say at the foot of the screen."""

from collections.abc import Callable

from rich.text import Text

from monitor.text import one_line
from monitor.ui.render.lines import line

_GLANCE = 3.0  # seconds in which a short line is read
_LETTERS_A_SECOND = 25
_LASTING = 30.0  # seconds


class Lasting(str):
    """News that must not be missed: told, it stays as an alarm does, and for longer."""


class Notices:
    """A remark passes by itself. An alarm stays until the operator has had time to read it."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._remark = self._alarm = self._news = Text()
        self._remark_ends = self._alarm_is_read = self._news_is_read = 0.0

    @property
    def remark(self) -> Text:
        return self._remark if self._clock() < self._remark_ends else Text()

    @property
    def lasting(self) -> list[Text]:
        return [text for text in (self._alarm, self._news) if text]

    def say(self, words: str, style: str) -> None:
        self._remark = line((one_line(words, 1000), style))
        self._remark_ends = self._time_when_read(words)

    def warn(self, words: str) -> None:
        self._remark, self._alarm = Text(), line((one_line(words, 1000), "error"))
        self._alarm_is_read = self._time_when_read(words)

    def keep(self, words: Lasting) -> None:
        self._news = line((one_line(words, 1000), "special"))
        self._news_is_read = self._clock() + _LASTING

    def operator_is_here(self) -> None:
        if self._clock() >= self._news_is_read:
            self._news = Text()
        if self._clock() >= self._alarm_is_read:
            self._alarm = Text()

    def _time_when_read(self, words: str) -> float:
        return self._clock() + _GLANCE + len(words) / _LETTERS_A_SECOND
