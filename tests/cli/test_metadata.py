"""--metadata and --agent narrow what `list` and `pending` print."""

import pytest

from monitor.cli.values import pair
from tests.cli.test_unattended import records


@pytest.fixture
def sessions(service):
    tags = ({"owner": "ana", "stage": "prod"}, {"owner": "ana"}, {"owner": "ben"}, {})
    made = [service.session(str(number), agent=agent) for number, agent in enumerate("ABAA")]
    for session, metadata in zip(made, tags, strict=True):
        session.metadata = metadata
        session.primary.asks("bash", command="ls")
    return made


@pytest.mark.parametrize("command", ["list", "pending"])
@pytest.mark.parametrize(
    ("flags", "titles"),
    [("--metadata owner=ana --metadata stage=prod", "0"), ("--metadata owner=ana --agent B", "1")],
)
async def test_a_session_must_match_all(sessions, wiring, command, flags, titles):
    assert sorted(line["title"] for line in await records(command, *flags.split())) == [*titles]


async def test_a_named_session_must_match_too(sessions, wiring):
    lines = await records("pending", sessions[0].id, sessions[2].id, "--metadata", "owner=ana")
    assert [line["title"] for line in lines] == ["0"]


@pytest.mark.parametrize("typed", ["url=a=b", " url = a=b\r", "url=“a=b”"])
def test_a_pair_is_taken_as_it_is_pasted(typed):
    assert pair(typed) == ("url", "a=b")
