"""Finding the error in a long output: in its preview, and in the whole entry."""

from monitor.ui.render.lines import CHUNK

ERROR = "AssertionError: the cart still holds two items after checkout"
OUTPUT = "".join(f"test_{number} passed\n" for number in range(153)) + ERROR + "\n"


async def test_a_failed_call_previews_its_end(session, operator):
    session.primary.uses("bash", command="pytest").returns(OUTPUT, is_error=True)
    session.primary.uses("bash", command="node").returns("at x " * 900 + "finis", is_error=True)
    await operator.attaches(session, size=(80, 24))
    await operator.sees("154 lines · Enter shows all", "AssertionError", "after checkout", "finis")
    assert "test_0 " not in operator.screen


async def test_the_end_is_the_contents_and_tab_goes_to_the_raw_json_and_back(session, operator):
    call = session.primary.uses("bash", command="pytest")
    call.returns(OUTPUT, is_error=True)
    await operator.attaches(session, size=(80, 24))
    await operator.presses("enter", "G")
    await operator.sees(ERROR, "the end")
    await operator.presses("tab")
    await operator.sees("Raw JSON · agent.tool_use", call.id, "Tab entry")
    await operator.presses("tab")
    await operator.sees(ERROR, "test_152")


async def test_a_search_steps_through_the_matches_and_stays_where_it_ends(session, operator):
    session.primary.uses("bash", command="pytest").returns(OUTPUT)
    await operator.attaches(session, size=(80, 24))
    await operator.presses("enter", "/")
    await operator.types("2 pass")
    await operator.sees("1 of 16", "test_2 passed")
    await operator.presses("up")
    await operator.sees("16 of 16", "test_152 passed")
    await operator.presses("enter", *["down"] * 5)
    await operator.sees("6 of 16", "test_52 passed")
    await operator.types("q")
    await operator.sees("0 matches")
    await operator.presses("escape")
    await operator.sees("test_52 passed", "/ search")
    await operator.presses("/")
    await operator.types("0 pass")
    await operator.sees("5 of 16", "test_40 passed")


async def test_a_match_is_found_far_down_a_long_line_even_where_it_is_cut(session, operator):
    session.primary.uses("bash", command="cat").returns("." * (600 * CHUNK - 3) + "needle...")
    await operator.attaches(session, size=(80, 24))
    await operator.presses("enter", "/")
    await operator.types("needle")
    await operator.sees("1 of 1", ".nee", "dle...")


async def test_a_result_that_arrives_during_a_search_is_searched(session, operator):
    call = session.primary.uses("bash", command="pytest")
    await operator.attaches(session, size=(80, 24))
    await operator.presses("enter", "/")
    await operator.types("two items")
    await operator.sees("0 matches")
    call.returns(OUTPUT)
    await operator.sees("1 of 1", ERROR)
