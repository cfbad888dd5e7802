"""Nothing is answered that the operator did not see and mean."""

from dataclasses import replace

import pytest
from textual import events

from monitor.ui.app import Options
from monitor.ui.input.guard import KeyGuard
from monitor.ui.painter import Painter
from monitor.ui.screens.approvals import review
from tests.internals import within
from tests.wiring import BRISK

STRAY = ["y\n", "yes\n", "n\n", "git status\n", "make test\n", "rm x\n", "*yy", "sjy", "i\n", "I\n"]
STRAY += ["x\n", "b9\n", "r\n", "m\n", "ay\n", "yy", " y\n", "today", "Lx", "Stop\n"]


def test_a_key_counts_only_with_quiet_on_both_sides():
    guard = KeyGuard()
    guard.show("call", at=0)
    alone = guard.press(at=10)
    assert not guard.stood_alone(alone, now=10.24)
    assert guard.stood_alone(alone, now=10.26)
    followed = guard.press(at=20)
    follower = guard.press(at=20.2)
    assert not guard.stood_alone(followed, now=21)
    assert not guard.stood_alone(follower, now=21)


@pytest.mark.parametrize(
    ("surprise", "at", "counts"),
    [(False, 10.39, False), (False, 10.41, True), (True, 10.74, False), (True, 10.76, True)],
)
def test_its_subject_must_have_been_on_screen(surprise, at, counts):
    guard = KeyGuard()
    guard.show("call", at=10)
    if surprise:
        guard.surprise(at=10)
    assert guard.stood_alone(guard.press(at), now=at + 1) == counts


def test_a_key_does_not_pass_to_a_subject_that_replaced_its_own():
    guard = KeyGuard()
    guard.show("first", at=0)
    stroke = guard.press(at=10)
    guard.show("second", at=10.1)
    assert not guard.stood_alone(stroke, now=11)


@pytest.mark.parametrize(
    "way_in",
    ["]", "] a", "] a *", "] a * y", "] a * n", "] a s down", "] i", "] I", "] x", "] T", "] L"],
)
async def test_text_for_another_window_sends_nothing(service, session, operator, way_in):
    session.spawn("reviewer").asks("bash", command="make deploy")
    session.spawn("writer").asks("bash", command="make clean")
    await operator.attaches(session)
    main = operator.app.home
    for text in STRAY:
        with within(operator.app):
            main.go_to(operator.session.primary)
        for key in way_in.split():
            operator.hits(key, gap=1)
            await operator.settles()
        await operator.types(text, gap=0.15)
        assert operator.app.home is main, text
        assert not operator.has_answered, text
        assert not any(each.in_flight for each in operator.app.supervisor.visited.values()), text
        assert not operator.inbox.rulebook.rules(session.id), text
    assert {request.method for request in service.received} == {"GET"}


async def test_enter_space_paste_and_clicks_never_answer(session, operator):
    session.primary.asks("bash", command="make deploy")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.presses("enter", "space", "space")
    await operator.pastes("y")
    await operator.clicks("y allow")
    assert operator.view == "Queue"
    assert not operator.has_answered


async def test_an_ignored_key_is_reported_and_one_that_counts_is_acknowledged(session, operator):
    session.primary.asks("bash", command="make deploy")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.types("y\n")
    await operator.sees("Ignored y: another key followed it")
    await operator.presses("y")
    assert "y: allow…" in operator.app.said


async def test_a_key_typed_before_its_request_appeared_is_ignored(session, operator):
    session.primary.asks("bash", command="make deploy")
    await operator.attaches(session)
    await operator.until(lambda: operator.inbox.requests)
    operator.hits("a", "y", gap=0.3)
    await operator.sees("Ignored y: this had only just appeared")
    assert not operator.has_answered


@pytest.mark.parametrize("is_batch", [False, True])
async def test_a_held_key_does_not_pass_from_a_request_that_closes_to_another(
    session, operator, is_batch
):
    first = session.primary.asks("bash", command="ls")
    second = session.spawn("writer").asks("bash", command="make deploy")
    await operator.attaches(session)
    await operator.opens_the_queue(2)
    await operator.presses(*"*y" * is_batch)
    await operator.waits(5)
    operator.app.held_timers = []
    operator.hits("y")
    [timer] = await operator.until(lambda: operator.app.held_timers)
    first.answered_elsewhere("deny")
    await operator.until(lambda: len(operator.inbox.requests) == 1)
    operator.skips(1)
    operator.app.held_timers = None
    operator.app.call_later(timer)
    if is_batch:  # the second was reviewed too
        await operator.until(lambda: second.answer)
        assert ([answer.call for answer in session.answers], session.repeats) == ([second.id], [])
    else:
        await operator.sees("Ignored y: what it was for has changed")
        assert not operator.has_answered


async def test_a_key_just_after_the_terminal_regains_focus_is_ignored(session, operator):
    session.primary.asks("bash", command="make deploy")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.waits(5)
    operator.app.post_message(events.AppFocus())
    operator.hits("y")
    await operator.sees("Ignored y")
    assert not operator.has_answered


async def test_hasty_typing_is_sent_only_on_a_second_enter(session, operator):
    await operator.attaches(session)
    await operator.types("make test\n")
    await operator.sees("press Enter once more")
    assert session.messages == []
    await operator.presses("enter")
    await operator.until(lambda: session.messages == ["ake test"])


async def test_a_key_typed_while_a_screen_loads_is_ignored(session, operator, monkeypatch):
    def slow_to_load(*arguments):
        operator.skips(2)
        key = events.Key("y", "y")
        key.time -= 1  # with a long pause on both sides
        operator.app.post_message(key)
        return loaded(*arguments)

    loaded = review.Review
    monkeypatch.setattr(review, "Review", slow_to_load)
    session.primary.asks("bash", command="make")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.presses("space", "y")
    await operator.is_on("Review")
    assert "Ignored y: this had only just appeared. Press it on its own." in operator.app.said
    assert not operator.has_answered
    await operator.presses("y")
    await operator.until(lambda: session.answers)


async def test_a_request_that_waits_at_launch_is_in_the_first_frame_and_takes_no_early_key(
    session, operator, monkeypatch
):
    first_frames = []
    monkeypatch.setattr(Painter, "run", lambda *_: early_key())

    async def early_key():
        first_frames.append(operator.view)
        operator.hits("y")

    session.spawn("reviewer").asks("bash", command="make")
    await operator.opens(session.id, options=Options(), pacing=replace(BRISK, breather=30))
    await operator.until(lambda: any("only just appeared" in each for each in operator.app.said))
    assert first_frames == ["Queue"]
    assert not operator.has_answered
