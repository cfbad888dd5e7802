"""The budget's arithmetic, in simulated time."""

import heapq
import random
from collections import Counter, deque

import pytest

from monitor.api.pace import Allowance, Priority

APPROVALS, VIEW, UPDATES, BACKGROUND, BULK = Priority


def taken(allowance, priority, now):
    count = 0
    while allowance.take("one", priority, now) == 0:
        count += 1
    return count


def greedy(allowance, seconds, start=0, **priorities):
    """How many reads each gets, if it always has another to make."""
    due, reads = [(start, name) for name in sorted(priorities)], Counter()
    while due[0][0] < start + seconds:
        now, name = heapq.heappop(due)
        wait = allowance.take(name, priorities[name], now)
        reads[name] += wait == 0
        heapq.heappush(due, (now + (wait or 0.001), name))
    return reads


def test_part_of_a_burst_is_kept_for_each_more_urgent_kind_of_read():
    allowance = Allowance()
    assert [taken(allowance, p, 0) for p in (BACKGROUND, UPDATES, VIEW, APPROVALS)] == [44, 4, 4, 8]


def test_no_minute_has_more_than_600_reads():
    assert 595 <= greedy(Allowance(), 60, a=APPROVALS, b=VIEW, c=BACKGROUND).total() <= 600


def test_sweeps_and_an_export_get_equal_shares():
    reads = greedy(Allowance(), 120, a=BACKGROUND, b=BACKGROUND, c=BACKGROUND, export=BULK)
    assert min(reads.values()) > 275 and max(reads.values()) - min(reads.values()) <= 2


def test_an_answer_and_a_screen_do_not_wait_for_sweeps_or_updates():
    allowance = Allowance()
    greedy(allowance, 30, a=BACKGROUND, b=BACKGROUND, pending=UPDATES)
    assert taken(allowance, VIEW, 30) >= 4
    assert taken(allowance, APPROVALS, 30) >= 8


def test_pending_comes_before_a_sweep_but_does_not_stop_it():
    allowance = Allowance()
    greedy(allowance, 10, sweep=BACKGROUND)
    reads = greedy(allowance, 60, start=10, sweep=BACKGROUND, pending=UPDATES)
    assert reads["pending"] > 500 and reads["sweep"] >= 14


def test_a_monitor_that_is_killed_while_it_waits_costs_the_others_nothing():
    alone, allowance = Allowance(), Allowance()
    for each in (alone, allowance):
        taken(each, APPROVALS, 0)
        each.queue.clear()
    assert allowance.take("killed", APPROVALS, 0) > 0
    assert greedy(allowance, 5, a=VIEW) == greedy(alone, 5, a=VIEW)
    assert "killed" not in allowance.queue


def test_a_burst_of_429s_pauses_every_read_and_halves_the_rate_once():
    allowance = Allowance()
    for now in (0, 0.1, 0.2, 3):
        allowance.refused(2, now)
    assert taken(allowance, APPROVALS, 4.9) == 0
    assert 265 <= greedy(allowance, 60, start=5, a=BACKGROUND).total() <= 275


def test_the_rate_recovers_slowly_and_in_full():
    allowance = Allowance()
    allowance.refused(1, 0)
    minutes = [greedy(allowance, 60, start=60 * n, a=BACKGROUND).total() for n in range(19)]
    assert minutes == sorted(minutes)
    assert minutes[2] < 320 and minutes[-1] >= 539


def test_endless_429s_leave_a_trickle():
    allowance = Allowance()
    for now in range(0, 600, 5):
        allowance.refused(300, now)
    assert 27 <= greedy(allowance, 60, start=655, a=BACKGROUND).total() <= 45


class Bucket:
    """Each limiter returns 0 for a read that it lets through, and else its retry-after."""

    seconds = 60  # of reads that it holds

    def __init__(self, limit):
        self.rate, self.tokens, self.at = limit / 60, limit / 60 * self.seconds, 0

    def __call__(self, now):
        self.tokens = min(self.tokens + (now - self.at) * self.rate, self.rate * self.seconds)
        self.at, is_let_through = now, self.tokens >= 1
        self.tokens -= is_let_through
        return 0 if is_let_through else 1


class SmallBucket(Bucket):
    seconds = 5


class FixedWindow:
    def __init__(self, limit):
        self.limit, self.counts = limit, Counter()

    def __call__(self, now):
        self.counts[now // 60] += 1
        return 0 if self.counts[now // 60] <= self.limit else 60 - now % 60


class SlidingWindow:
    def __init__(self, limit):
        self.times = deque([-60] * limit, limit)

    def __call__(self, now):
        if now - self.times[0] < 60:
            return 1
        self.times.append(now)
        return 0


def settled(limiter, machines, production, minutes=40, settling=10):
    """Reads let through and refused, of machines that start in turn and read all that they may."""
    chance, allowances = random.Random(1), [Allowance() for _ in range(machines)]
    due = [(0, -1), *((20 * n, n) for n in range(machines))]
    let_through, refused = Counter(), Counter()
    while due[0][0] < minutes * 60:
        now, who = heapq.heappop(due)
        wait = allowances[who].take("sweep", BACKGROUND, now) if who >= 0 else 0
        if not wait:
            if (pause := limiter(now)) and who >= 0:
                allowances[who].refused(pause, now)
            (refused if pause else let_through)[who] += now >= settling * 60
            wait = chance.expovariate(production / 60) if who < 0 else chance.uniform(0.1, 0.12)
        heapq.heappush(due, (now + wait, who))
    return let_through, refused


@pytest.mark.parametrize("limiter", [Bucket, SmallBucket, FixedWindow, SlidingWindow])
@pytest.mark.parametrize(("limit", "machines"), [(1200, 3), (600, 3), (1200, 6)])
def test_separate_machines_converge_and_leave_production_its_share(limiter, limit, machines):
    let_through, refused = settled(limiter(limit), machines, production=limit / 4)
    shares = [let_through[machine] for machine in range(machines)]
    assert refused[-1] < 0.01 * let_through[-1]
    assert refused.total() < 0.01 * let_through.total()
    assert sum(shares) > 0.5 * 30 * limit * 0.75  # of what production leaves
    assert min(shares) > 0.5 * sum(shares) / machines  # a 429 cuts only the machine that gets it
