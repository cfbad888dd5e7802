"""Reads the account of a session's answers from the service."""

from collections.abc import Sequence

from monitor.api.client import Client
from monitor.api.errors import Refused
from monitor.protocol.events import parse_event
from monitor.records.answer_history import TYPES, AnswerHistory
from monitor.records.decisions import DecisionLog
from monitor.sync.session.reading import Reading, list_threads, patiently


async def read_answer_history(client: Client, session_id: str, log: DecisionLog) -> AnswerHistory:
    """The primary's history is enough: a child's requests and their answers are copied there."""
    session = await patiently(client, lambda: client.session(session_id))
    account = AnswerHistory(session, log.of_session(session_id))
    for thread in await list_threads(client, session_id):
        account.add_thread(thread)

    async def read(types: Sequence[str]) -> None:
        async for page in Reading(client, session_id, None, types).new_pages():
            for raw in page:
                account.add(account.session.primary, parse_event(raw))

    try:
        await read(TYPES)
    except Refused as error:
        if error.status != 400:  # a filter that it does not know only makes this slower
            raise
        await read(())
    return account
