"""The summary of a session that has stopped."""

from dataclasses import dataclass

from monitor.protocol import bodies
from monitor.state.activity import last_words
from monitor.state.changes import Topic, derived
from monitor.state.session import Session
from monitor.state.standing import SessionState, Standing, standing

_OVER = (SessionState.FINISHED, SessionState.FAILED, SessionState.INTERRUPTED)


@dataclass(frozen=True)
class Ending:
    standing: Standing
    last_words: str | None
    grade: bodies.Evaluation | None
    cents: int | None
    seconds: float | None
    answers: int
    denials: int


def ending(session: Session) -> Ending | None:
    """None until the session has stopped and its history has been read."""
    return _ending(session) if session.is_ready and session.primary.transcript.complete else None


@derived(*Topic)
def _ending(session: Session) -> Ending | None:
    if (stands := standing(session)).state not in _OVER:
        return None
    approvals, began = session.approvals, session.started
    answers = [answer.answer for answer in map(approvals.answer, approvals.asked) if answer]
    grades = (entry.event.body for entry in session.primary.transcript.of_kind(bodies.Evaluation))
    return Ending(
        stands,
        last_words(session.primary),
        [None, *(grade for grade in grades if isinstance(grade, bodies.Evaluation))][-1],
        session.spent,
        stands.since - began if began and stands.since else None,
        len(answers),
        answers.count("deny"),
    )
