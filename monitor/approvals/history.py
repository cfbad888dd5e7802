"""Reads a session's answers from the service, and joins them with the decision log."""

from monitor.api.client import Client
from monitor.api.pace import Priority
from monitor.protocol.events import parse_event
from monitor.records.answer_history import TYPES, AnswerHistory
from monitor.records.decisions import DecisionLog
from monitor.state.session import Session
from monitor.sync.session.history import History
from monitor.sync.session.seen import Seen


async def read_answer_history(client: Client, session_id: str, log: DecisionLog) -> AnswerHistory:
    """The primary's history is enough: a child's requests and their answers are copied there."""
    history = History(client, Session(session_id))
    answers = AnswerHistory(await history.read_session(Priority.BULK), log.of_session(session_id))
    for record in (await history.read_threads(Priority.BULK)).values():
        answers.add_thread(record)
    async for page in history.read_forward(history.session.primary, Seen(), TYPES):
        for raw in page:
            answers.add(answers.session.primary, parse_event(raw))
    return answers
