"""The soak of real processes. Its pace is set by their read budget and by their start-up."""

import asyncio
import random
import signal
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack
from itertools import cycle

from tests import piped
from tests.simulator import Answer
from tests.wiring import until

WATCH = ("watch", "--headless", "--allow", "bash:echo", "--deny", "bash:rm")
COMMANDS = {"allow": "echo", "deny": "rm"}
SESSIONS = 3  # each with two children
BETWEEN_KILLS = (5, 15)  # requests


class Monitors:
    def __init__(self):
        self._slots = [AsyncExitStack(), AsyncExitStack()]
        self._running = {}

    async def start(self, which=(0, 1)):
        for each in which:
            self._running[each] = await self._slots[each].enter_async_context(piped.running(*WATCH))

    async def kill(self, which=(0, 1)):
        for each in which:
            if self._running[each].process.returncode is None:
                self._running[each].process.kill()
        for each in which:
            status = await self._running[each].ends()  # a second kill could reap it, and lose this
            await self._slots[each].aclose()
            assert status < 0, f"It exited with {status}. {self._running[each].err}"

    async def stop(self):
        """Once each has started, and so has logged what the killed ones were sending."""
        for monitor in self._running.values():
            await monitor.says("Watching")
            monitor.process.send_signal(signal.SIGTERM)
            assert await monitor.ends() == 143, monitor.err

    async def aclose(self):
        for slot in self._slots:
            await slot.aclose()


async def soak_killed(service, requests, seed, progress=lambda done: None):
    """Two monitors that share a state folder and answer by rule, killed at random with SIGKILL."""
    chance, monitors, kills = random.Random(seed), Monitors(), Counter()
    sessions = [service.session() for _ in range(SESSIONS)]
    for session in sessions:
        session.user_says("Go.")
    threads = [t for s in sessions for t in (s.primary, s.spawn("writer"), s.spawn("reviewer"))]
    expected = {}  # by session and call
    moments = {
        "before a POST takes effect": lambda: service.faults.hold("post"),
        "before a POST's reply": service.faults.delay_reply,
        "at any moment": asyncio.Event,
    }

    def ask(count):
        calls = []
        for thread in chance.choices(threads, k=count):
            verdict = chance.choice(["allow", "allow", "deny"])
            call = thread.asks("bash", command=f"{COMMANDS[verdict]} {len(expected)}")
            expected[thread.session.id, call.id] = Answer(call.id, verdict, thread.address)
            calls.append(call)
        return calls

    def has_posted(since):
        return any(each.traffic == "post" and each.at > since for each in service.received)

    try:
        await monitors.start()
        for moment in cycle(moments):
            if not (count := min(chance.randint(*BETWEEN_KILLS), requests - len(expected))):
                break
            del service.received[:]
            release, began = moments[moment](), time.monotonic()
            calls = ask(count)
            await until(lambda began=began: has_posted(began))
            await asyncio.sleep(chance.uniform(0, 0.05))
            victims = chance.choice([(0,), (1,), (0, 1)])
            await monitors.kill(victims)
            kills[moment] += len(victims)
            await asyncio.sleep(0.05)  # for the simulator to drop what a dead client had asked
            release.set()
            await monitors.start(victims)
            await until(lambda calls=calls: all(call.answer for call in calls), lambda: "Lost.")
            for call in calls:
                if call.answer.result == "allow":
                    call.returns("done")
            progress(len(expected))
        await monitors.stop()
    finally:
        await monitors.aclose()
    _check_answers(service, expected)
    _check_log(expected)
    return kills


def _check_answers(service, expected):
    sessions = service.sessions.values()
    given = [(s.id, Answer(a.call, a.result, a.thread)) for s in sessions for a in s.answers]
    assert Counter(given) == Counter((id_, answer) for (id_, _), answer in expected.items())
    assert not (wrong := [*service.mistakes, *(a for s in sessions for a in s.repeats)]), wrong


def _check_log(expected):
    """A killed monitor's line cannot say whether the service took the answer."""
    lines = defaultdict(list)
    for line in piped.logged():
        lines[line["session"], line["call"]].append(line)
    assert lines.keys() == expected.keys(), f"Not logged: {expected.keys() - lines.keys()}"
    for call, answer in expected.items():
        taken = Counter(line["taken"] for line in lines[call])
        assert {line["result"] for line in lines[call]} == {answer.result}, lines[call]
        assert taken[True] == 1 or (taken[None] and not taken[True]), lines[call]
