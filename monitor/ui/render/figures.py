"""Times and durations, as short as they can be."""

from datetime import datetime


def duration(seconds: float) -> str:
    minutes, secs = divmod(int(round(max(seconds, 0), 1)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours:02}h"
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{secs:02}s" if minutes else f"{secs}s"


def fine_duration(seconds: float) -> str:
    return f"{max(seconds, 0):.1f}s" if seconds < 9.95 else duration(seconds)


def time_of_day(at: float, *, seconds: bool = True) -> str:
    return datetime.fromtimestamp(at).strftime("%H:%M:%S" if seconds else "%H:%M")
