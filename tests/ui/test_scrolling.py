"""Moving through the event pane and through a long text, by key and by wheel."""

import re


def numbers(operator, word):
    return [int(number) for number in re.findall(rf"{word} (\d+)\.", operator.screen)]


async def test_the_cursor_visits_each_entry_and_stays_in_sight(session, operator):
    for number in range(30):
        session.primary.says(f"message {number}.")
    await operator.attaches(session, size=(100, 16))
    await operator.presses("tab")
    for key, visits in (("k", range(28, 9, -1)), ("j", range(11, 30))):
        for number in visits:
            await operator.presses(key)
            assert f"message {number}." in operator.row_with("││▌")
    await operator.presses("j")
    session.primary.says("message 30.")
    await operator.until(lambda: "message 30." in operator.row_with("││▌"))


async def test_the_cursor_skips_no_line_of_an_entry_taller_than_the_pane(session, operator):
    session.primary.says("before")
    session.primary.says("\n".join(f"line {number}." for number in range(20)))
    session.primary.says("after")
    await operator.attaches(session, size=(100, 14))
    await operator.presses("tab", "g")
    for key, last in (("j", "after"), ("k", "before")):
        seen = set(numbers(operator, "line"))
        while last not in operator.row_with("││▌"):
            await operator.presses(key)
            seen.update(numbers(operator, "line"))
        assert seen == set(range(20))


async def test_the_wheel_leaves_the_end_and_comes_back_to_following(session, operator):
    for number in range(60):
        session.primary.says(f"message {number}.")
    await operator.attaches(session)
    await operator.turns_the_wheel("up", over="message 50.")
    await operator.sees("G follows")
    assert numbers(operator, "message")[-1] < 59
    await operator.turns_the_wheel("down", over="message 50.")
    await operator.no_longer_sees("G follows")
    assert numbers(operator, "message")[-1] == 59


async def test_a_long_text_scrolls_by_line_page_and_end(session, operator):
    session.primary.says("\n".join(f"line {number}." for number in range(100)))
    await operator.attaches(session, size=(80, 24))
    await operator.presses("enter", "down", "down")
    first, *_, last = numbers(operator, "line")
    await operator.presses("down", "down", "up")
    assert numbers(operator, "line")[0] == first + 1
    await operator.presses("up", "pagedown")
    assert numbers(operator, "line")[0] == last
    await operator.presses("pageup")
    await operator.turns_the_wheel("down", over=f"line {last}.")
    await operator.until(lambda: numbers(operator, "line")[0] == first + 3)
    await operator.presses("G")
    await operator.sees("more above · the end")
    await operator.presses("g")
    assert numbers(operator, "line")[0] == 0
