"""How the monitor stands with the service."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Connecting:
    pass


@dataclass(frozen=True)
class Live:
    """The session's stream is open, and whatever happened before it opened has been read."""


@dataclass(frozen=True)
class Reconnecting:
    since: float
    why: str | None  # None after a clean close, which is routine


@dataclass(frozen=True)
class Ended:
    how: str


@dataclass(frozen=True)
class AttachFailed:
    """Attaching was not possible."""

    why: str


Link = Connecting | Live | Reconnecting | Ended | AttachFailed
