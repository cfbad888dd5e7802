"""What was typed and not sent is printed on detaching."""

from argparse import Namespace

from monitor.cli.watching import _last_words


async def test_each_draft_names_its_session_though_it_was_never_opened(service, wiring):
    session = service.session("Release notes")
    await wiring.watch()
    supervisor = wiring.supervisor
    supervisor.steering(wiring.fleet.sessions[session.id]).draft = "List 4.1"
    supervisor.batches.draft = "Carry on"
    assert [*_last_words(supervisor, Namespace(command="watch"))][:2] == [
        f"Your unsent message to Release notes ({session.id}): List 4.1",
        "Your unsent message to the marked sessions: Carry on",
    ]
