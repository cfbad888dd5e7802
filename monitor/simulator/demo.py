"""A scripted job on a simulator of its own, for trying the monitor with no key and no network."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from .http.server import serve
from .service.service import Service
from .service.sessions import Session
from .story import neighbours, overnight, side_jobs
from .story.job import Job
from .story.scripted import Coordinator, ScriptContext
from .story.team import POLICY, checkout_session

_KEY = "sk-made-up-key-for-the-demo"
_MINUTE = 60


@dataclass(frozen=True)
class Demo:
    url: str
    key: str
    session_id: str
    service: Service
    finished: asyncio.Event  # set when the job and any side jobs are over, or a script has failed
    policy: str = POLICY  # as TOML


@asynccontextmanager
async def demo(
    speed: float = 1.0, clock: Callable[[], float] = time.time, *, many: bool = False
) -> AsyncIterator[Demo]:
    """Play the demo. If a script fails, the session shows an error and leaving raises it.

    With `many`, more sessions work and ask beside the main job.
    """
    playback = _Playback(speed, clock, many)
    async with serve(playback.service) as url:
        playing = asyncio.create_task(playback.play())
        try:
            await asyncio.sleep(0)  # the job's first events exist before any client looks
            yield Demo(url, _KEY, playback.session.id, playback.service, playback.finished)
        finally:
            playing.cancel()
            with suppress(asyncio.CancelledError):
                await playing


class _Playback:
    def __init__(self, speed: float, clock: Callable[[], float], many: bool) -> None:
        self._speed = speed
        self._minutes_ago = 0
        self.service = Service(_KEY, lambda: clock() - self._minutes_ago * _MINUTE)
        self.finished = asyncio.Event()
        self._begun(1600, neighbours.terminated)
        self._notes = self._begun(310, neighbours.finished)
        self._triage = self._begun(95, neighbours.at_its_budget)
        self._overnight = [self._begun(*each) for each in overnight.STOPPED if many]
        self._upgrade = self._begun(12, neighbours.waiting)
        self._side_jobs = [(e, self._begun(1, e.begin)) for e in side_jobs.UNDER_WAY if many]
        self.session = self._begun(0, checkout_session)

    async def play(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                side_job_tasks = self._start_other_sessions(tasks)
                await Job(ScriptContext(self.session, self._speed, tasks)).run()
                await asyncio.gather(*side_job_tasks)
                self.finished.set()
                await asyncio.Future()  # messages get replies for as long as the demo is open
        except ExceptionGroup as failure:
            self.session.primary.fails(f"The demo failed: {failure.exceptions[0]!r}", "terminal")
            self.finished.set()
            raise

    def _begun(self, minutes_ago: int, script: Callable[[Service], Session]) -> Session:
        self._minutes_ago = minutes_ago
        return script(self.service)

    def _start_other_sessions(self, tasks: asyncio.TaskGroup) -> list[asyncio.Task[None]]:
        def lead(session: Session) -> Coordinator:
            news = "This session is scripted, so that is all that I can do about it."
            return Coordinator(ScriptContext(session, self._speed, tasks), news)

        for stopped in (self._notes, *self._overnight):
            lead(stopped)
        [request] = self._upgrade.open_requests
        tasks.create_task(neighbours.finish_upgrade(lead(self._upgrade), request))
        tasks.create_task(neighbours.finish_triage(lead(self._triage)))
        self.service.on_create = lead

        async def start_later() -> None:
            await asyncio.sleep(20 / self._speed)
            await side_jobs.STARTED_LATER.run(lead(side_jobs.STARTED_LATER.begin(self.service)))

        under_way = [
            tasks.create_task(each.run(lead(session))) for each, session in self._side_jobs
        ]
        return [*under_way, tasks.create_task(start_later())] if under_way else []
