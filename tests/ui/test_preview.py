"""What came of a session is read from the overview, without opening it."""

from collections import Counter

import pytest

from monitor.ui.render.overview import Rank, totals
from tests.sync.test_rows import denied, ends
from tests.ui.test_overview import working
from tests.ui.test_stalls import fails


async def test_a_long_result_is_read_to_its_end_at_80_by_24(service, operator):
    session = working(service, "Changelog")
    denied(session.primary, "git log")
    steps = "\n".join(f"- step {number}" for number in range(8))
    ends(session, f"Here is\x1b[2J the list.\n\n{steps}\n\nShould 4.1 be listed too?")
    await operator.watches(size=(80, 24))
    await operator.sees("1 denied by a client · bash git log", "Here is‹ESC›[2J", "more lines")
    assert all(part in operator.row_with("▌") for part in ("1 denied", "listed too?"))
    await operator.presses("J", "J", "J", "J")
    await operator.sees("step 7", "the end")
    await operator.presses("K", "K", "K", "K")
    await operator.sees("Here is")


async def test_a_rules_denials_stall_the_row_and_are_put_down_to_the_rule(service, operator):
    session = working(service, "Deploy")
    child = session.spawn("shipper")
    await operator.watches(size=(80, 24), deny=["bash:make deploy"])
    for _ in range(3):
        assert not await child.asks("bash", command="make deploy").decided()
    await operator.sees("1 stalled", "shipper denied ×3", "denied the same call 3 times running")
    child.rests()
    ends(session)
    await operator.sees("3 denied by a rule")


async def test_no_other_request_is_previewed_under_the_queue(service, operator):
    working(service, "Clean").primary.asks("bash", command="make clean")
    await operator.watches(size=(80, 24))
    await operator.sees("$ make clean")
    await operator.opens_the_queue(1)
    await operator.until(lambda: "".join(operator.rows).count("$ make clean") == 1)


@pytest.mark.parametrize("width", [20, 45, 52, 80])
def test_the_totals_lose_a_count_rather_than_cut_the_cost(width):
    ranks = Counter({Rank.ASKS: 4, Rank.STOPPED: 4, Rank.WORKING: 3})
    shown = totals(ranks, 712, width).plain
    assert (shown.endswith("  $7.12"), len(shown) <= width) == (True, True)


async def test_the_preview_has_the_oldest_request_and_its_warning(service, operator):
    session = working(service, "Clean")
    session.spawn("sweeper").asks("bash", command="sudo make clean")
    session.primary.asks("bash", command="ls")
    await operator.watches(size=(80, 24))
    await operator.sees(
        "sweeper wants to run a command · the oldest of 2", "$ sudo make clean", "▲"
    )


async def test_the_filter_matches_messages_metadata_and_projects(service, operator, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text('version = 1\n[projects.storefront]\ncoordinator = "Clerk"\n')
    ends(working(service, "First"), "The Walrus is fed.")
    ends(working(service, "Second")).metadata = {"owner": "ana"}
    ends(working(service, "Third", agent="Clerk"))
    await operator.watches(policy=policy)
    await operator.sees("checked 3 of 3")
    for typed, title in (("walrus", "First"), ("owner=ana", "Second"), ("storefront", "Third")):
        await operator.presses("/", *typed)
        await operator.sees("1 match")
        assert title in operator.row_with("▌")
        await operator.presses("escape")


async def test_a_child_that_failed_before_attaching_shows_without_being_selected(session, operator):
    fails(session.spawn("tester"), 3)
    await operator.attaches(session, size=(80, 24))
    await operator.sees("▲ tester", "failing ×3")
