"""send, interrupt, budget and archive, run as a script would."""

import pytest

from tests.piped import piped


async def test_a_message_is_sent_once_even_if_the_reply_is_lost(service, session, wiring):
    service.faults.lose_reply()
    status, out, _ = await piped("send", session.id, "-", given="\ufeffGo on\r\n".encode())
    assert (status, out, session.messages) == (0, "", ["Go on"])


async def test_a_message_that_may_be_lost_is_not_sent_again(service, session, wiring):
    service.faults.lose_request()
    status, _, err = await piped("send", session.id, "Go on")
    assert (status, session.messages) == (1, [])
    assert "may not have arrived" in err
    assert "before you send it again" in err


async def test_a_waiting_session_takes_no_message_and_is_archived_once_interrupted(session, wiring):
    session.primary.asks("bash", command="make deploy")
    for words in (["send", session.id, "Go on"], ["archive", session.id]):
        status, _, err = await piped(*words)
        assert (status, f"`session-monitor pending {session.id}`" in err) == (1, True), err
    assert (await piped("interrupt", session.id))[0] == 0
    assert (await piped("archive", session.id))[0] == 0
    assert (session.messages, session.interrupts) == ([], [None])
    assert session.archived_at


async def test_a_budget_is_raised_and_removed(service, wiring, tmp_path):
    session = service.session("Capped", budget=100)
    session.primary.works()
    session.spends(150)
    status, _, err = await piped("send", session.id, "Go on")
    assert (status, f"budget {session.id} DOLLARS" in err) == (1, True), err
    status, _, err = await piped("budget", session.id, "1.20")
    assert (status, "spent already" in err) == (1, True)
    status, _, _ = await piped("budget", session.id, "--log-file", tmp_path / "log", "$7,50")
    assert (status, session.budget) == (0, 750)
    assert ((await piped("budget", session.id, "--remove"))[0], session.budget) == (0, None)
    status, _, err = await piped("budget", session.id, "9")
    assert (status, "cannot give it one" in err) == (1, True)


async def test_only_the_named_thread_is_interrupted(session, wiring):
    reviewer = session.spawn("reviewer")
    status, _, err = await piped("interrupt", session.id, "--thread", "reviwer")
    assert (status, reviewer.id in err) == (1, True)
    status, _, _ = await piped("interrupt", session.id, "--thread", "Reviewer")
    assert (status, session.interrupts) == (0, [reviewer.id])


async def test_archiving_goes_on_after_a_refusal(service, wiring):
    busy, idle = service.session("Busy"), service.session("Idle")
    busy.primary.works()
    status, _, err = await piped("archive", busy.id, "sesn_gone", idle.id)
    running, unknown, done = err.splitlines()
    assert (status, busy.archived_at, done) == (1, None, f"{idle.id}: The session is archived.")
    assert f"`session-monitor interrupt {busy.id}`" in running
    assert "No session sesn_gone" in unknown
    assert await piped("archive", idle.id) == (0, "", "The session was archived already.\n")
    status, _, err = await piped("send", idle.id, "Go on")
    assert (status, "was archived" in err) == (1, True)


@pytest.mark.parametrize(
    "words",
    [
        ["send", "sesn_1"],
        ["send", "sesn_1", " "],
        ["send", "sesn_1", "Go", "--message-file", __file__],
        ["budget", "sesn_1"],
        ["budget", "sesn_1", "5", "--remove"],
        ["archive"],
    ],
)
async def test_an_unclear_command_line_sends_nothing(service, wiring, words):
    assert ((await piped(*words))[0], service.received) == (2, [])
