"""Threads that work at a human pace. After every wait a thread checks that it may go on."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from ..service.calls import Call, ToolResult
from ..service.sessions import Session
from ..service.threads import Thread

_SECONDS_PER_DELTA = 0.2
_THREE_WORDS = re.compile(r"(?:\s*\S+){1,3}")


class Stopped(Exception):
    """The thread was interrupted or archived."""


@dataclass
class ScriptContext:
    """What the scripted threads of one session share."""

    session: Session
    speed: float
    tasks: asyncio.TaskGroup
    denied: list[Call] = field(default_factory=list)
    stopped: list[Thread] = field(default_factory=list)

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds / self.speed)
        await self.session.within_budget()

    def start_child(
        self, thread: Thread, part: Callable[["ScriptedThread"], Awaitable[str]]
    ) -> asyncio.Task[str | None]:
        """Run a child's script. The task gives its report, or None if it was stopped."""
        return self.tasks.create_task(ScriptedThread(self, thread).play(part))


class ScriptedThread:
    def __init__(self, context: ScriptContext, thread: Thread) -> None:
        self.context = context
        self.thread = thread
        self._stopped = False
        thread.on_stop = self._stop

    async def play(self, part: Callable[["ScriptedThread"], Awaitable[str]]) -> str | None:
        try:
            # A client needs a moment to open a new thread's stream, or it sees no preview.
            await self.pause(0.8)
            report = await part(self)
            await self.pause(0.4)
        except Stopped:
            self.context.stopped.append(self.thread)
            return None
        self._report(report)
        return report

    async def pause(self, seconds: float) -> None:
        await self.context.pause(seconds)
        self._check()

    async def think(self, seconds: float = 1.5) -> None:
        await self.pause(0)
        thought = self.thread.starts_thinking()
        await self._write_for(seconds)
        thought.finish()
        self._spend(20)

    async def say(self, text: str, *, cents: int | None = None) -> None:
        await self.pause(0.1)
        draft = self.thread.drafts()
        for delta in _THREE_WORDS.findall(text):
            draft.write(delta)
            await self._write_for(_SECONDS_PER_DELTA)
        draft.finish(text)
        self._spend(cents or 12 + len(text) // 30)

    async def use(
        self, tool: str, output: str, *, seconds: float = 1.6, **input_keys: object
    ) -> None:
        await self.pause(1.2)
        call = self.thread.uses(tool, input=input_keys)
        await self.pause(seconds)
        call.returns(output)

    async def deliver(self, filename: str, content: str) -> None:
        path = f"/mnt/session/outputs/{filename}"
        await self.use("write", "Written.", seconds=0.3, file_path=path, content=content)
        self.context.session.delivers(filename, content.encode())

    async def ask(
        self,
        tool: str,
        output: str,
        *,
        seconds: float = 1.0,
        fails: bool = False,
        server: str | None = None,
        reason_code: str | None = None,
        **input_keys: object,
    ) -> bool:
        """Run a tool if the operator allows it, and acknowledge it if they do not."""
        await self.pause(0.2)
        call = self.thread.asks(tool, server=server, reason_code=reason_code, input=input_keys)
        allowed = await call.decided()
        self._check()
        if allowed:
            await self.pause(seconds)
            call.returns(output, is_error=fails)
        else:
            self.context.denied.append(call)
            reason = denial_reason(call)
            said = f"You said:\n\n> {reason}\n\n" if reason else ""
            # Cheap, so that denying everything does not run the job into its budget.
            await self.say(f"That was denied. {said}I'll go on without it.", cents=1)
        return allowed

    async def call_program(
        self, tool: str, fallback: str, *, seconds: float, **input_keys: object
    ) -> ToolResult:
        """Call a custom tool. The user's program answers in time, unless the operator does."""
        await self.pause(0.2)
        call = self.thread.calls_custom(tool, **input_keys)
        with suppress(TimeoutError):
            await asyncio.wait_for(call.result(), seconds / self.context.speed)
        if call.needs:
            call.returns(fallback)
        if call.outcome is None:
            raise Stopped
        return call.outcome

    def _report(self, report: str) -> None:
        if self.thread.agent["type"] == "advisor":
            self.thread.advises(report)
            return
        if self.thread.run_id is None:
            self.thread.reports(report)
        self.thread.rests()
        if self.thread.run_id:
            self.thread.terminates()

    async def _write_for(self, seconds: float) -> None:
        # The budget never stops a model request that has begun.
        await asyncio.sleep(seconds / self.context.speed)
        self._check()

    def _spend(self, cents: int) -> None:
        self.context.session.spends(cents // 3 if self.thread.run_id else cents, self.thread)

    def _stop(self) -> None:
        self._stopped = True

    def _check(self) -> None:
        if self._stopped:
            raise Stopped


class Coordinator(ScriptedThread):
    """The primary thread. It takes one turn at a time, and replies to the operator's messages."""

    def __init__(self, context: ScriptContext, news: str) -> None:
        super().__init__(context, context.session.primary)
        self.news = news
        self._turn_lock = asyncio.Lock()
        self._spoken_to = asyncio.Event()
        context.session.on_message = self._hear

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._turn_lock:
            await self.context.pause(0)
            self._stopped = False
            self.thread.works()
            yield
            if self.thread.status != "idle":
                self.thread.rests()

    async def attempt(self, steps: Coroutine[None, None, object]) -> None:
        """If interrupted, drop the steps and give the operator time to say why."""
        try:
            await steps
            await self.pause(0)
        except Stopped:
            self._spoken_to.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._spoken_to.wait(), 10 / self.context.speed)
            await self.context.pause(0)
            self._stopped = False

    def _hear(self, message: str) -> None:
        self._spoken_to.set()
        self.context.tasks.create_task(self._reply(message))

    async def _reply(self, message: str) -> None:
        quoted = " ".join(message.split())[:200]
        async with self.turn():
            with suppress(Stopped):
                await self.think(0.8)
                await self.say(f"> {quoted}\n\nNoted. {self.news}")


def denial_reason(call: Call) -> str:
    return " ".join(((call.answer and call.answer.reason) or "").split())[:200]
