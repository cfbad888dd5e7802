"""How long the monitor waits, and how often it looks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pacing:
    """In seconds."""

    # An open session. The idle figures together keep it under six reads a minute.
    busy_check: float = 5
    idle_check: float = 20  # 3 reads a minute
    idle_reopening: float = 75  # of one child's stream: 1.6 reads a minute
    spread: float = 3  # over which children's streams reopen
    breather: float = 0.2  # for the first screen, before older history is read
    gathering: float = 0.15  # of the deltas of a preview that is not alone on screen
    grace: float = 2  # for a stream to deliver what history already has
    steady: float = 10  # a connection that lasted this long was not a failure
    winding_down: float = 60  # for an interrupted thread to become idle

    # Answers
    parting: float = 3  # for those in flight when the operator quits
    rule_retry: float = 30  # before a rule tries again, after the service was unavailable
    policy_check: float = 1  # between looks at the policy file

    # Many sessions
    telling: float = 0.5  # over which changes to sessions that are not open are told as one
    listing: float = 5  # between lists of the newest sessions, and of the running ones
    sweep: float = 10  # at least, between the starts of two lists of all sessions
    sweep_page: float = 0.5  # between their pages: at most 120 reads a minute
    polling: float = 0.4  # between checks of working sessions: at most 150 a minute
    polled_check: float = 10  # at least, between two checks of one that has no stream
    streamed_check: float = 90  # at least, between two checks of one that has a stream
    stream_retry: float = 30  # before a stream that was refused is tried again
    rotation: float = 3  # between checks of resting sessions, when there are few
    lingering: float = 60  # of the stream of a session that has stopped working


USUAL = Pacing()
