"""The wall: every working thread at once."""

import re

import pytest

from monitor.simulator import Answer

SMALL, LARGE = (80, 24), (200, 50)


def tiles(operator):
    """Their names, in reading order."""
    return re.findall(r"[╭┏] [^✓] (.+?) [─━]", operator.screen)


def chosen(operator):
    return re.search(r"┏ \S (.+?) ━", operator.screen)[1]


def team(session, count):
    return [session.spawn(f"w{number:02}", f"Part {number}.") for number in range(count)]


async def on_the_wall(operator, session, size=SMALL, **rest):
    session.primary.rests()
    await operator.attaches(session, size=size, **rest)
    await operator.presses("w")
    await operator.is_on("Wall")


async def shows(operator, *names):
    await operator.until(lambda: tiles(operator) == list(names))


async def test_a_tile_has_the_task_the_text_or_tool_and_the_silence(session, operator, calendar):
    writer, builder = (
        session.spawn("writer", "Write the notes."),
        session.spawn("builder", "Build."),
    )
    session.spawn("done").rests()
    builder.uses("bash", command="make -j8")
    await on_the_wall(operator, session, clock=calendar)
    await shows(operator, "writer", "builder")
    await operator.sees("Write the notes.", "Build.", "make -j8", "2 working")
    await operator.until(lambda: writer.watchers)
    draft = writer.drafts()
    draft.write("Once upon")
    await operator.sees("Once upon")
    await calendar.passes(70, operator)
    await operator.until(lambda: operator.screen.count("silent 1m") == 2)
    draft.write(" a time" + ", and then" * 200 + " the end")
    await operator.until(lambda: "end" in operator.screen and "Once upon" not in operator.screen)
    await operator.until(lambda: operator.screen.count("silent 1m") == 1)
    assert "Write the notes." in operator.screen


async def test_the_coordinators_tile_has_only_its_own_calls(session, operator):
    session.spawn("child").asks("bash", command="make theirs")
    session.primary.uses("bash", command="make mine")
    await operator.attaches(session, size=LARGE)
    await operator.presses("w")
    await shows(operator, "child", "Engineering Lead")
    await operator.sees("make mine")
    await operator.until(lambda: "make theirs" in "\n".join(operator.rows[:-2]))
    assert "\n".join(operator.rows[:-2]).count("make theirs") == 1


async def test_tiles_keep_their_places_except_for_one_that_starts_to_wait(session, operator):
    threads = team(session, 4)
    await on_the_wall(operator, session)
    await shows(operator, "w00", "w01", "w02", "w03")
    threads[1].rests()
    await operator.sees("3 working · 1 stopped")
    await operator.waits(60)
    assert tiles(operator) == ["w00", "w01", "w02", "w03"]
    session.spawn("new")
    session.primary.rests()
    await shows(operator, "w00", "new", "w02", "w03")
    call = threads[3].asks("bash", command="rm -rf build")
    await shows(operator, "w03", "new", "w02", "w00")
    await operator.sees("▲ deletes recursively")
    assert chosen(operator) == "w00"
    call.answered_elsewhere("allow")
    await operator.sees("4 working")
    assert tiles(operator) == ["w03", "new", "w02", "w00"]


async def test_stopped_tiles_go_once_they_are_half_of_the_wall(session, operator):
    threads = team(session, 4)
    await on_the_wall(operator, session)
    for stopping, left in ((threads[:2], ["w02", "w03"]), (threads[2:], [])):
        for thread in stopping:
            thread.rests()
        await operator.sees("2 stopped")
        await operator.waits(11)
        await shows(operator, *left)
    await operator.presses("enter", "down", "pagedown", "G")
    await operator.sees("No thread is working. Its tile appears")


async def test_it_pages_with_those_that_wait_first_and_enter_opens_one(session, operator):
    threads = team(session, 14)
    threads[13].asks("bash", command="make")
    threads[12].says("The last page.")
    await on_the_wall(operator, session)
    await shows(operator, "w13", "w00", "w01", "w02", "w03", "w04")
    await operator.sees("1 waiting · 13 working", "page 1 of 3")
    await operator.presses("pagedown")
    await shows(operator, "w05", "w06", "w07", "w08", "w09", "w10")
    await operator.presses("down", "down", "down", "right")
    await shows(operator, "w11", "w12")
    await operator.sees("page 3 of 3", "The last page.")
    threads[7].asks("bash", command="make")
    await operator.sees("2 waiting")
    assert chosen(operator) == "w12"
    await operator.presses("g")
    assert tiles(operator)[:2] == ["w13", "w07"]
    await operator.presses("G", "enter")
    await operator.is_on("Main")
    await operator.sees("w12 ·", "The last page.")


async def test_tiles_fill_the_terminal_at_any_size(session, operator):
    team(session, 25)
    await on_the_wall(operator, session)
    for size, count in ((LARGE, 25), ((113, 31), 12), (SMALL, 6), ((30, 10), 1)):
        await operator.resizes(*size)
        await operator.until(lambda count=count: len(tiles(operator)) == count)
        room = operator.rows[2:-2]
        assert all(len(row.strip()) == size[0] for row in room)
        assert (room[0][-1] in "╮┓", room[-1][0] in "╰┗") == (True, True)
    for size in ((8, 5), (2, 2), SMALL):
        await operator.resizes(*size)
    await operator.clicks("w03")
    assert chosen(operator) == "w03"


@pytest.mark.parametrize("popup", [False, True])
async def test_the_queue_works_over_it(session, operator, popup):
    threads = team(session, 3)
    await on_the_wall(operator, session, popup=popup)
    call = threads[2].asks("bash", command="make deploy")
    await (operator.waits(4) if popup else operator.opens_the_queue(1))
    await operator.is_on("Queue")
    await operator.sees("$ make deploy")
    await operator.presses("y")
    await operator.is_on("Wall")
    await operator.until(lambda: session.answers)
    assert session.answers == [Answer(call.id, "allow", threads[2].id)]
    await operator.presses("w")
    await operator.is_on("Main")


async def test_an_interrupt_goes_to_the_chosen_tile(session, operator):
    threads = team(session, 3)
    await on_the_wall(operator, session)
    await operator.presses("right", "i")
    await operator.sees("w01")
    await operator.presses("enter")
    await operator.sees("1 stopped")
    assert [thread.status for thread in threads] == ["running", "idle", "running"]


async def test_the_rules_open_over_the_wall(session, operator):
    team(session, 1)
    await on_the_wall(operator, session)
    await operator.presses("L")
    await operator.sees("Decisions")
