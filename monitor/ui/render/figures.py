"""Times and durations, as short as they can be."""

from datetime import datetime

from monitor.text import duration


def fine_duration(seconds: float) -> str:
    return f"{max(seconds, 0):.1f}s" if seconds < 9.95 else duration(seconds)


def time_of_day(at: float, *, seconds: bool = True) -> str:
    return datetime.fromtimestamp(at).strftime("%H:%M:%S" if seconds else "%H:%M")


def day_or_time(at: float, now: float) -> str:
    then = datetime.fromtimestamp(at)
    return f"{then:%H:%M}" if then.date() == datetime.fromtimestamp(now).date() else f"{then:%b %d}"
