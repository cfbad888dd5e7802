"""The simulator, in a process of its own. It takes one JSON command a line, and answers each."""

import asyncio
import gc
import json
import random
import resource
import sys
import time
from itertools import count, cycle

from monitor.records.export import JsonLines
from monitor.simulator.http.views import session_view, thread_view
from monitor.simulator.service.usage import request_usage
from tests.simulator import Service, serve

SENTENCE = "The retry loop in `checkout.py` swallows the timeout, so **two carts** hold one item. "
TEXT = (SENTENCE * 6)[:440]  # with its envelope, an event of about 600 bytes


def _step(thread):
    thread.emit({"type": "agent.message", "content": [{"type": "text", "text": TEXT}]})
    thread.uses("bash", command=f"echo {TEXT[:370]}").returns(TEXT[:390])


class Stage:
    def __init__(self):
        self.service = Service()
        self._chatter = None
        self._drafts = {}

    def history(self, events, tools=True, request=False, children=0):
        """With `tools`, two thirds of the events are calls and results."""
        gc.disable()
        session = self.service.session()
        for number in range(children):
            session.spawn(f"worker-{number:02}").says(TEXT)
        if request:
            session.spawn("reviewer").asks("bash", command="deploy-the-needle")
        lead = session.primary
        lead.emit({"type": "agent.message", "content": [{"type": "text", "text": "Exordium"}]})
        for number in range(events // 3 if tools else events):
            text = f"{number} {TEXT}"
            lead.emit({"type": "agent.message", "content": [{"type": "text", "text": text}]})
            if tools:
                lead.uses("bash", command=f"echo {text[:370]}").returns(text[:390])
        lead.emit({"type": "agent.message", "content": [{"type": "text", "text": "Peroration"}]})
        lead.rests()
        gc.freeze()
        gc.enable()
        return session.id

    def save(self, session, path):
        """As `export` does, without its 100 seconds of waiting for the read budget."""
        session = self.service.sessions[session]
        with open(path, "w") as file:
            export = JsonLines(file, session_view(session), ())
            for thread in session.threads.values():
                export.thread(thread_view(session, thread))
            for thread in session.threads.values():
                export.begin_thread(None if thread is session.primary else thread.id)
                for event in thread.events:
                    export.event(event)
            export.end(sum(len(thread.events) for thread in session.threads.values()))

    def workflow(self, threads, working):
        session = self.service.session()
        run = session.workflow("Audit")
        workers = [run.spawn(f"worker-{number:02}") for number in range(threads)]
        for worker in workers[working:]:
            worker.rests()
        return session.id

    def chatter(self, session=None, rate=50):
        """Every working child of the session streams `rate` deltas a second. None stops them."""
        if self._chatter:
            self._chatter.cancel()
        if session:
            every = self.service.sessions[session].threads.values()
            threads = [t for t in every if t.address and t.status == "running"]
            self._chatter = asyncio.create_task(self._talk(threads, rate))

    async def _talk(self, threads, rate):
        words, began = cycle(SENTENCE.split()), time.monotonic()
        drafts = [thread.drafts() for thread in threads]
        try:
            for tick in count(1):
                word = next(words) + ("\n\n" if tick % 60 == 0 else " ")
                for index, draft in enumerate(drafts):
                    draft.write(word)
                    if (tick + index * 12) % 300 == 0:
                        draft.finish()
                        drafts[index] = draft.thread.drafts()
                await asyncio.sleep(began + tick / rate - time.monotonic())
        finally:
            for draft in drafts:
                draft.finish()

    def begin_preview(self, session, size):
        draft = self._drafts[session] = self.service.sessions[session].primary.drafts()
        draft.write(((SENTENCE * 3 + "\n\n") * (size // 250))[:size])

    def delta(self, session, text):
        self._drafts[session].write(text)
        return time.perf_counter()

    def ask(self, session, command):
        self.service.sessions[session].spawn("asker").asks("bash", command=command)
        return time.perf_counter()

    def withdraw(self, session):
        for call in self.service.sessions[session].open_requests:
            call.answered_elsewhere("deny")

    def workspace(self, sessions, working=None):
        """Each has had a turn of 12 calls. Some run on, by default one in ten, and make a call
        every 5 s, or 50 a second between them if that is fewer. The service's limits apply."""
        self.service.limits.reads_a_minute, self.service.limits.stream_life = 1200, 600
        one_in = sessions // working if working else 10
        self.chatter(None)
        self.service.sessions.clear()
        self.service.received.clear()
        running, idle = [], []
        for number in range(sessions):
            session = self.service.session(f"Job {number}", budget=500)
            session.user_says(TEXT)
            session.primary.count(request_usage(TEXT))
            for _ in range(12):
                _step(session.primary)
            if number % one_in:
                session.primary.rests()
            else:
                session.spawn("worker")
            (idle if number % one_in else running).append(session)
        self._chatter = asyncio.create_task(self._work(running))
        gc.freeze()
        return [[session.id for session in each] for each in (running, idle)]

    async def _work(self, sessions):
        for session in cycle(sessions):
            _step(session.primary)
            await asyncio.sleep(max(5 / len(sessions), 1 / 50))

    def wake(self, session=None):
        """An idle session, or a new one, asks and is idle again before any list can see it run."""
        session = self.service.sessions[session] if session else self.service.session()
        session.user_says("One more thing.")
        session.primary.asks("bash", command="make")
        return session.id, time.perf_counter()

    def ask_at_random(self, sessions, count):
        """Ten requests a second, from children. `waits` has the seconds to each answer."""

        async def ask(after):
            await asyncio.sleep(after)
            *_, child = self.service.sessions[random.choice(sessions)].threads.values()
            call, began = child.asks("bash", command="ls"), time.monotonic()
            await call.decided()
            self._waits.append(time.monotonic() - began)
            call.returns("done")

        self._waits = []
        self._asking = asyncio.gather(*(ask(number / 10) for number in range(count)))

    def waits(self):
        return self._waits

    def refused(self):
        return sum(each.status == 429 for each in self.service.received)

    def rest(self, session):
        self.service.sessions[session].primary.rests()

    def reads(self):
        """When each of the monitors' was made, to the nearest tenth of a second."""
        skew = time.perf_counter() - time.monotonic()
        ours = (r for r in self.service.received if "session-monitor" in r.headers["user-agent"])
        return [round(r.at + skew, 1) for r in ours if r.method == "GET"]

    def flood(self, session, events):
        """That many events, and then a request, whose id it returns."""
        lead = self.service.sessions[session].primary
        for _ in range(events // 3):
            _step(lead)
        gc.freeze()
        return lead.asks("bash", command="ls").id

    def burst(self, session, source):
        """Stream another session's events, all at once."""
        lead = self.service.sessions[session].primary
        for event in self.service.sessions[source].primary.events:
            lead.emit_bytes(json.dumps(event).encode())
        self.service.faults.cut_streams("close", lead)


async def main():
    stage, (_, most_files) = Stage(), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4096), most_files))
    async with serve(stage.service) as url:
        print(
            json.dumps({"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": stage.service.key}),
            flush=True,
        )
        while line := await asyncio.to_thread(sys.stdin.readline):
            name, arguments = json.loads(line)
            print(json.dumps(getattr(stage, name)(**arguments)), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
