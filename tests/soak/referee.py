"""Makes requests, strikes with faults, answers, and holds the monitor to what is true."""

import asyncio
import random
from collections import Counter, defaultdict

from monitor.sync import tasks
from tests import simulator
from tests.wiring import until


def faults_of(service, chance):
    faults = service.faults

    def outage():
        faults.offline = True
        asyncio.get_running_loop().call_later(0.05, setattr, faults, "offline", False)

    def refusal(status, on, **how):
        return lambda: faults.refuse(status, on=on, times=chance.randint(1, 3), **how)

    cuts = ("close", "reset", "mid_frame", "silence", "error")
    return {f"cut: {how}": lambda how=how: faults.cut_streams(how) for how in cuts} | {
        "outage": outage,
        "429": refusal(429, "any", retry_after=0.01),
        "503 on a read": refusal(503, "read"),
        "500 on a post": refusal(500, "post"),
        "proxy page": refusal(502, "stream", html=True),
        "lost reply": faults.lose_reply,
        "lost request": faults.lose_request,
        "empty page": faults.empty_pages,
        "expired cursor": faults.expire_cursors,
        "looping cursor": faults.loop_cursor,
        "repeated events": lambda: faults.repeat_events(5),
        "clock skew": lambda: faults.skew(-0.03),
    }


class Referee:
    def __init__(self, service, supervisor, requests, seed):
        fleet = supervisor.fleet
        self.service, self.supervisor, self.chance = service, supervisor, random.Random(seed)
        self.struck, self.answered, self.left = Counter(), 0, requests
        self._faults = faults_of(service, self.chance)
        self._verdicts = self.chance.choices(["allow", "allow", "deny"], k=requests)
        self._strikes = self.chance.choices([*self._faults], k=requests)
        self._expected = defaultdict(dict)  # by session, and then by call
        self._unanswered, self._closed = defaultdict(set), defaultdict(set)  # as the monitor knows
        self._violations = []
        fleet.on_change.append(self._check_the_session)
        fleet.changes.listeners.append(self._check_the_queue)
        fleet.tasks.start(self._answer())

    def asks(self, thread, id=None):
        self.left -= 1
        number, session = self.left, thread.session
        verdict, fault = self._verdicts[number], self._strikes[number]
        call = thread.asks("bash", command=str(number), id=id)
        reason = str(number) if verdict == "deny" else None
        answer = simulator.Answer(call.id, verdict, thread.address, reason)
        self._expected[session.id][call.id] = answer
        self._unanswered[session.id].add(call.id)
        if number % 5 == 0:
            self.struck[fault] += 1
            self._faults[fault]()
        return call

    async def works(self, thread, ids):
        """One turn, with a call for each id."""
        thread.says("One more step.")
        for call in [self.asks(thread, id) for id in ids]:
            if await call.decided():
                call.returns("done")
            self.answered += 1

    async def _answer(self):
        inbox = self.supervisor.inbox
        while True:
            await tasks.until(inbox.changes, lambda: inbox.requests)
            for request in inbox.requests:
                number = request.call.use.input["command"]
                verdict = self._verdicts[int(number)]
                inbox.answer([request], verdict, number if verdict == "deny" else "")
            await asyncio.sleep(0)

    def _check_the_queue(self):
        queue = [
            (request.session.id, request.call.id) for request in self.supervisor.inbox.requests
        ]
        if len(queue) != len(set(queue)):
            self._violations.append(f"twice in the queue: {queue}")

    def _check_the_session(self, live):
        id_, approvals = live.session.id, live.session.approvals
        if id_ not in self._expected:
            return
        again = self._closed[id_].intersection(call.id for call in approvals.waiting.requests)
        self._violations += (f"open again after its answer: {id_} {call}" for call in again)
        answered = {call for call in self._unanswered[id_] if approvals.answer(call)}
        self._unanswered[id_] -= answered
        self._closed[id_] |= answered

    async def sees_through(self, scripts):
        def lost():
            return f"Lost: { {s.id: s.open_requests for s in sessions() if s.open_requests} }"

        sessions, inbox = self.service.sessions.values, self.supervisor.inbox
        working = asyncio.gather(*scripts)
        try:
            while not working.done():
                so_far = self.answered
                await until(lambda n=so_far: working.done() or self.answered > n, lost)
                assert not self._violations, self._violations
            await working
        finally:
            working.cancel()
        await until(lambda: not (inbox.in_flight or inbox.count), lambda: f"{inbox.requests}")
        assert not (wrong := self._violations + self.service.mistakes), wrong

    def settles(self, session, cut_off=None):
        """Each of its requests got its own answer, once. One that was cut off may have got none."""
        expected = self._expected.pop(session.id, {})
        too_late = [expected.pop(cut_off.id)] if cut_off and not cut_off.answer else []
        self._closed.pop(session.id, None)
        self._unanswered.pop(session.id, None)
        assert Counter(session.answers) == Counter(expected.values())
        assert set(session.repeats) <= set(too_late), session.repeats
