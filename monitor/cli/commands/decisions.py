"""Print each answer and who gave it, for one session or from this machine's decision log."""

import re
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from datetime import datetime

from monitor.cli import options, values

_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_PART_OF_A_SPAN = re.compile(r"(\d{1,9}(?:\.\d+)?) *([a-z]+) *", re.ASCII)


def configure(parser: ArgumentParser) -> None:
    options.session(parser, "?")
    about = "only answers in this period or since this date, such as 24h, 7d or 2026-03-01"
    parser.add_argument("--since", metavar="WHEN", type=_moment, help=about)
    options.json(parser)
    options.account(parser)


def run(arguments: Namespace) -> None:
    from monitor.cli.decisions import print_log, print_session

    (print_session if arguments.session else print_log)(arguments)


def _moment(typed: str) -> float:
    """Parse --since into seconds since the epoch. A date without a zone is local time."""
    value = values.unwrapped(typed)
    if (span := _span(value.lower().removesuffix(" ago"))) is not None:
        return max(time.time() - span, 1)
    with suppress(ValueError, OverflowError):
        return max(datetime.fromisoformat(value.upper()).timestamp(), 1)
    raise ArgumentTypeError(
        f"'{typed}' is neither a span, such as 30m, 24h or 7d, nor a date, such as 2026-03-01 "
        "or '2026-03-01 14:30'"
    )


def _span(typed: str) -> float | None:
    """The seconds in 24h, 1h30m or 2 days."""
    if _PART_OF_A_SPAN.sub("", typed):
        return None
    total = 0.0
    for number, word in _PART_OF_A_SPAN.findall(typed):
        spelled = (size for unit, size in _UNITS.items() if f"{unit}s".startswith(word))
        if not (size := next(spelled, None)):
            return None
        total += float(number) * size
    return total
