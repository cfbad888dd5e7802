"""The offset between our clock and the service's, from the Date of its replies."""

from email.utils import formatdate

import httpx
import pytest

from monitor.api.clock import ServiceClock
from monitor.api.errors import Refused

NOON = 1_798_200_000


def date(at):
    return formatdate(at, usegmt=True)


@pytest.mark.parametrize("skew", [-600, 600])
def test_the_first_reply_sets_the_clock_and_corrects_a_moment_from_before_it(skew):
    now = NOON
    clock = ServiceClock(lambda: now)
    launch = clock.moment()
    now += 5
    clock.correct(date(now + skew), asked_at=now - 0.1)
    assert clock() == pytest.approx(NOON + 5 + skew, abs=1)
    assert launch() == pytest.approx(NOON + skew, abs=1)


def test_when_our_clock_is_changed_the_next_reply_undoes_that():
    now = NOON
    clock = ServiceClock(lambda: now)
    clock.correct(date(NOON), asked_at=now)
    before = clock.moment()
    now += 3600
    clock.correct(date(NOON), asked_at=now)
    assert (clock(), before()) == pytest.approx((NOON, NOON), abs=1)


@pytest.mark.parametrize("said", [date(NOON - 20), date(NOON), "", "soon", "1 Jan 99999 0:00 GMT"])
def test_a_slow_reply_or_a_bad_date_does_not_move_the_clock(said):
    clock = ServiceClock(lambda: NOON + 0.9)
    clock.correct(said, asked_at=NOON - 20)
    assert clock.offset == 0


@pytest.mark.parametrize("at", [0.5 * NOON, 2 * NOON])
def test_a_retry_after_date_is_judged_by_the_clock_that_wrote_it(at):
    response = httpx.Response(429, headers={"date": date(at), "retry-after": date(at + 7)})
    assert Refused(response, "").retry_after == 7
