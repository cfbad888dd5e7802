"""The three results of matching a rule."""

from enum import IntEnum


class Match(IntEnum):
    """Ordered, so that `min` is "all of them" and `max` is "any of them"."""

    NO = 0
    UNSURE = 1
    YES = 2
