"""The header, the tree and the event pane."""

import pytest

from monitor.ui.screens.session import pane
from monitor.ui.theme.themed import remembered_theme
from tests.wiring import CHECKING


def tree_row(operator, name):
    return next(row.split("││")[0] for row in operator.rows[2:] if name in row.split("││")[0])


async def test_the_header_tells_cost_and_warns_near_the_cap(session, operator):
    session.primary.works()
    session.spends(142)
    await operator.attaches(session)
    await operator.sees("Fix flaky checkout tests", "running", "$1.42 of $5.00", "● live")
    session.spends(258)
    await operator.sees("▲ $4.00 of $5.00 80%")
    session.spends(100)
    await operator.sees("▲ $5.00 of $5.00 cap", "at budget", "Press b to raise it")


@pytest.mark.parametrize("rules", [[], ["read"]])
async def test_at_80_columns_a_long_title_gives_way_to_the_cost(service, operator, rules):
    session = service.session("Move every service from the old queue to the new one, and test it")
    session.primary.asks("bash", command="ls")
    session.spends(142)
    await operator.attaches(session, size=(80, 24), allow=rules)
    assert all(fact in operator.rows[0] for fact in ("Move every", "needs action", "$1.42"))


async def test_each_thread_shows_its_state(session, operator):
    await operator.attaches(session, size=(140, 30))
    steps = {
        "running": lambda thread: None,
        "idle": lambda thread: thread.rests(),
        "1 waiting": lambda thread: thread.asks("bash", command="ls"),
        "retrying": lambda thread: thread.fails("busy"),
        "failed": lambda thread: thread.fails("no", "exhausted"),
        "at budget": lambda thread: thread.rests("budget_reached"),
        "terminated": lambda thread: thread.terminates(),
        "writing": lambda thread: thread.drafts().write("so"),
        "thinking": lambda thread: thread.starts_thinking(),
    }
    for number, (state, step) in enumerate(steps.items()):
        thread = session.spawn(f"agent{number}")
        await operator.until(lambda thread=thread: thread.watchers)
        step(thread)
        await operator.sees(f"agent{number}")
        await operator.until(lambda n=number, state=state: state in tree_row(operator, f"agent{n}"))
    assert operator.app.home.threads.selected.is_primary


async def test_a_thread_archived_elsewhere_is_noticed_at_a_check(session, operator):
    child = session.spawn("writer")
    await operator.attaches(session, size=(140, 30), pacing=CHECKING)
    await operator.sees("Threads · 2 ─")
    child.archive()
    await operator.until(lambda: "archived" in tree_row(operator, "writer"))


async def test_namesakes_are_numbered_and_unread_entries_counted(session, operator):
    session.spawn("reviewer")
    second = session.spawn("reviewer")
    await operator.attaches(session, size=(140, 30))
    await operator.until(lambda: second.watchers)
    second.says("one")
    second.says("two")
    await operator.until(lambda: "+2" in tree_row(operator, "reviewer #2"))
    await operator.presses("[")
    await operator.sees("two")
    assert "+2" not in tree_row(operator, "reviewer #2")


async def test_a_workflow_run_is_a_group_that_folds(session, operator):
    run = session.workflow("Audit", ["Scan"])
    run.starts_phase("Scan")
    run.spawn("alpha").rests()
    run.spawn("beta")
    await operator.attaches(session, size=(140, 30))
    await operator.sees("▸ ● Audit · Scan", "1/2", "phase Scan started")
    await operator.presses("down", "enter")
    await operator.sees("▾ ● Audit", "├ ○ alpha", "└ ● beta")
    run.ends_phase("Scan")
    await operator.no_longer_sees("Audit · Scan")
    run.ends()
    await operator.sees("completed")


async def test_finished_threads_fold_away_when_they_crowd_the_tree(session, operator):
    for number in range(22):
        session.spawn(f"done{number}").rests()
    session.spawn("busy")
    await operator.attaches(session, size=(80, 24))
    await operator.sees("Threads · 24 · 2 free", "22 finished", "● busy")


@pytest.mark.parametrize("on_child", [False, True])
async def test_a_preview_streams_in_and_gives_way_to_its_message(session, operator, on_child):
    thread = session.spawn("writer") if on_child else session.primary
    await operator.attaches(session)
    await operator.presses(*["]"] * on_child)
    await operator.until(lambda: thread.watchers)
    draft = thread.drafts()
    draft.write("The retry ")
    draft.write("loop")
    await operator.sees("✎ The retry loop▍")
    draft.finish("The retry loop is **wrong**.")
    await operator.sees("◆ The retry loop is wrong.")
    assert operator.screen.count("The retry") == 1
    draft = thread.drafts()
    draft.write("And then")
    draft.cut_short()
    await operator.sees("And then", "… cut short")


async def test_every_kind_of_entry_is_told(session, operator):
    lead = session.primary
    session.user_says("Fix it")
    lead.thinks()
    session.spawn("reviewer", "Look at this").reports("Found it")
    session.consult("Use a lock")
    session.consult(None)
    lead.fails("Overloaded")
    lead.compacts()
    session.evaluates("needs_revision", "Two tests fail")
    lead.uses("read", file_path="a.py").returns("x\n" * 212)
    lead.uses("search", server="docs", q="locks").returns("a hit")
    lead.emit({"type": "agent.hologram"})
    await operator.attaches(session, size=(120, 50))
    await operator.sees("Fix it", "thought", "→ to reviewer", "← from reviewer", "Found it")
    await operator.sees("advice from advisor #1", "Use a lock", "(redacted)", "error · retrying")
    await operator.sees("context compacted", "outcome: needs revision", "212 lines")
    await operator.sees("docs/search  q=locks", "a hit", "agent.hologram")
    assert "model request" not in operator.screen
    await operator.presses("v")
    await operator.sees("is running")


async def test_long_output_is_folded_and_enter_shows_all_with_the_raw_json(session, operator):
    call = session.primary.uses("bash", command="seq 30")
    call.returns("\n".join(f"row {n}" for n in range(30)))
    await operator.attaches(session, size=(100, 50))
    await operator.sees("30 lines · Enter shows all")
    assert "row 29" not in operator.screen
    await operator.presses("enter")
    await operator.sees("row 29")
    await operator.presses("tab")
    await operator.sees("Raw JSON", call.id)
    await operator.presses("c")
    assert operator.app.clipboard.startswith("seq 30\n\nrow 0\n")


async def test_the_pane_holds_still_once_scrolled_and_each_thread_keeps_its_place(
    session, operator
):
    session.spawn("other")
    for number in range(100):
        session.primary.says(f"message {number}.")
    await operator.attaches(session)
    await operator.presses("pageup")
    held = [row for row in operator.rows if "message " in row and "◆" in row]
    session.primary.says("newest")
    session.primary.says("newer still")
    await operator.sees("↓ 2 new entries")
    await operator.presses("]", "[")
    assert all(row[row.index("◆") :][:14] in operator.screen for row in held)
    assert "newest" not in operator.screen
    await operator.presses("g")
    await operator.sees("message 0.")
    await operator.presses("G")
    await operator.sees("newer still")


async def test_a_dot_goes_to_the_next_thread_that_needs_attention(session, operator):
    session.spawn("calm")
    failed = session.spawn("broken")
    failed.fails("no", "exhausted")
    await operator.attaches(session)
    await operator.presses(".")
    assert operator.app.home.threads.selected.id == failed.id


async def test_the_mouse_selects_a_thread_and_an_entry(session, operator):
    child = session.spawn("reviewer")
    child.says("first words")
    child.says("last words")
    await operator.attaches(session)
    await operator.clicks("└ ● reviewer")
    await operator.sees("last words")
    await operator.clicks("first words")
    await operator.presses("c")
    assert operator.app.clipboard == "first words"


async def test_a_narrow_terminal_shows_one_pane_at_a_time(session, operator):
    session.spawn("reviewer")
    await operator.attaches(session, size=(60, 20))
    await operator.sees("started reviewer")
    assert "Threads" not in operator.screen
    await operator.presses("tab")
    await operator.sees("Threads")
    assert "started reviewer" not in operator.screen


async def test_help_gives_the_reason_for_a_key_that_cannot_apply(session, operator):
    await operator.attaches(session, size=(100, 60))
    await operator.presses("?")
    await operator.sees("Archive this thread. Not now: The primary thread cannot")


async def test_the_chosen_theme_is_remembered(session, operator):
    await operator.attaches(session)
    assert remembered_theme() is None
    await operator.runs_command("Change the theme")
    await operator.sees("Search for themes")
    await operator.picks("monitor-light")
    await operator.until(lambda: remembered_theme() == "monitor-light")
    await operator.leaves()
    await operator.attaches(session)
    assert operator.app.theme == "monitor-light"


async def test_only_the_entries_in_sight_are_rendered(session, operator, monkeypatch):
    rendered = []
    render = pane.render_entry
    monkeypatch.setattr(pane, "render_entry", lambda *args: rendered.append(1) or render(*args))
    for number in range(3000):
        session.primary.says(f"message {number}.")
    await operator.attaches(session, size=(100, 30))
    await operator.presses("g")
    await operator.sees("message 0.")
    assert len(rendered) < 120
    rendered.clear()
    await operator.presses("G", "g", "tab")
    assert rendered == []


async def test_details_follow_a_rename_and_a_new_budget(session, operator):
    await operator.attaches(session, size=(100, 60))
    await operator.presses("d")

    def details():
        return "\n".join(operator.rows[1:])  # the header has both too

    assert "Fix flaky checkout tests" in details() and "$5.00" in details()
    session.renames("Release 4.2")
    await operator.until(lambda: "Release 4.2" in details())
    session.set_budget(1234)
    await operator.until(lambda: "$12.34" in details())
    assert "Fix flaky" not in details()
