"""Times and durations, as short as they can be."""

from collections.abc import Sequence
from datetime import date, datetime

from monitor.text import duration

_ELEVEN_MONTHS = 335 * 86_400  # seconds, beyond which a date could be taken for another year's


def fine_duration(seconds: float) -> str:
    return f"{max(seconds, 0):.1f}s" if seconds < 9.95 else duration(seconds)


def time_of_day(at: float, now: float, *, seconds: bool = True) -> str:
    """A time that is not of today has its date, in place of its seconds."""
    then = datetime.fromtimestamp(at)
    if day_of(at) != day_of(now):
        return f"{date_words(at, now)} {then:%H:%M}"
    return then.strftime("%H:%M:%S" if seconds else "%H:%M")


def day_of(at: float) -> date:
    return datetime.fromtimestamp(at).date()


def date_words(at: float, now: float) -> str:
    day = day_of(at)
    return f"{day:%b %d}" + f" {day.year}" * (abs(now - at) > _ELEVEN_MONTHS)


def time_column(times: Sequence[float | None], now: float, *, seconds: bool) -> list[str]:
    """For a column too narrow for both: a date stands in place of the first time of each day."""
    cells, before = [], day_of(now)
    for at in times:
        if not at:
            cells.append("")
        elif (day := day_of(at)) == before:
            cells.append(time_of_day(at, at, seconds=seconds))
        else:
            name = "today" if day == day_of(now) else day.strftime("%b %d" if seconds else "%b%d")
            cells.append(name)
            before = day
    return cells
