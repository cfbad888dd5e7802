"""The three results of holding a rule against something."""

from enum import IntEnum


class Match(IntEnum):
    """Ordered, so that `min` is "all of them" and `max` is "any of them"."""

    NO = 0
    UNSURE = 1
    YES = 2
