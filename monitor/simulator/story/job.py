"""The demo's main job, as the coordinator runs it. It finishes whatever the operator does."""

import asyncio
from functools import partial

from ..service.calls import Call
from . import parts, shop
from .scripted import Coordinator, ScriptContext, ScriptedThread, denial_reason


class Job:
    def __init__(self, context: ScriptContext) -> None:
        self._context = context
        self._session = context.session
        self._lead = Coordinator(context, "The team is still looking for the cause.")
        self._fixed = False
        self._written = asyncio.Event()
        self._session.user_says(
            "The checkout tests fail about one run in seven on CI. Find out why and fix it."
        )
        self._session.aims_for(
            "The checkout tests pass reliably.",
            rubric="The cause is fixed, not retried, and a regression test covers it.",
        )

    async def run(self) -> None:
        findings = await self._investigate()
        await self._decide(findings)
        report = await self._fix()
        await self._conclude(report)

    async def _investigate(self) -> list[str]:
        lead = self._lead
        await self._context.pause(0.8)
        async with lead.turn():
            await lead.attempt(
                lead.say(
                    "I'll split this three ways:\n\n"
                    "- one reviewer on the **checkout code**\n"
                    "- one on the **tests** themselves\n"
                    "- the researcher on earlier reports"
                )
            )
            assignments = [
                ("Reviewer", "Find why test_two_carts_one_item is flaky.", parts.review_code),
                ("Reviewer", "Check tests/checkout for shared state.", parts.review_tests),
                ("Researcher", "Look for earlier reports and known fixes.", parts.research),
            ]
            team = [
                self._context.start_child(self._session.spawn(name, task), part)
                for name, task, part in assignments
            ]
        return [report for report in await asyncio.gather(*team) if report]

    async def _decide(self, findings: list[str]) -> None:
        lead = self._lead
        lead.news = "I'm weighing the findings before anyone changes code."
        found = "\n".join(f"- {finding}" for finding in findings)
        found = found or "Nobody reported, so I'll go by the CI log: it points at `reserve()`."
        async with lead.turn():
            await lead.attempt(
                lead.say(f"## Findings\n\n{found}\n\nI'll ask the advisor where the fix belongs.")
            )
            advice = self._context.start_child(self._session.advisor(), parts.advise)
            await lead.attempt(lead.use("read", shop.RESERVE, file_path=shop.RESERVE_PATH))
        await advice

    async def _fix(self) -> str | None:
        lead = self._lead
        lead.news = "The test writer has the fix, and I'll sum up once CI has answered."
        async with lead.turn():
            await lead.attempt(
                lead.say("The fix belongs in the database: one **conditional decrement**.")
            )
            task = "Cover the race in reserve() with a test, then make the decrement atomic."
            writing = self._context.start_child(
                self._session.spawn("Test Writer", task), self._write
            )
        writing.add_done_callback(lambda _: self._written.set())
        await self._written.wait()
        await self._sweep()
        return await writing

    async def _write(self, writer: ScriptedThread) -> str:
        self._fixed = await parts.write_fix(writer)
        self._written.set()
        return await parts.run_ci(writer, self._fixed)

    async def _sweep(self) -> None:
        lead, context = self._lead, self._context
        async with lead.turn():
            await lead.attempt(
                lead.say("The same mistake may be elsewhere. I'll audit the other packages.")
            )
            run = self._session.workflow(
                "Audit for races",
                phases=["Audit", "Cross-check"],
                description="Look for read-then-write in each package.",
            )
        run.starts_phase("Audit")
        audits = []
        for package in shop.AUDITS:
            await context.pause(0.15)
            auditor = run.spawn("Auditor", f"Audit {package}/ for read-then-write races.")
            audits.append(context.start_child(auditor, partial(parts.audit, package=package)))
        await asyncio.gather(*audits)
        run.ends_phase("Audit")
        await context.pause(1)
        run.starts_phase("Cross-check")
        await context.start_child(run.spawn("Checker", "Compare the audits."), parts.cross_check)
        run.ends_phase("Cross-check")
        run.ends("completed")

    async def _conclude(self, ci: str | None) -> None:
        lead = self._lead
        async with lead.turn():
            await lead.attempt(self._commit())
            await lead.attempt(self._write_up(ci))
            self._session.starts_grading()
            await self._context.pause(3)
            if self._fixed:
                self._session.ends_grading("satisfied", "The race is fixed and has a test.")
            else:
                self._session.ends_grading("failed", "The race in reserve() is still there.")
            await lead.attempt(lead.say(self._summary(ci)))
            lead.news = "The job is over, and the branch is `fix/flaky-checkout`."

    async def _commit(self) -> None:
        lead = self._lead
        if not self._fixed:
            return
        await lead.say("Everyone is done. I'll note the rule in the code, and commit.")
        await lead.ask(
            "edit",
            "Replaced 1 occurrence.",
            file_path=shop.RESERVE_PATH,
            old_string="until it is paid for.",
            new_string="until it is paid for. Check and take in one statement.",
        )
        if await lead.ask(
            "bash",
            "[fix/flaky-checkout 5be21d4] Reserve stock atomically\n 2 files changed",
            command=f"cd {shop.ROOT} && ruff check . && git status --short && git add checkout "
            "tests && git commit -m 'Reserve stock atomically' && git log --oneline | head -3",
        ):
            await lead.ask("bash", "Pushed.", command="git push origin fix/flaky-checkout")

    async def _write_up(self, ci: str | None) -> None:
        audits = "".join(f"{package},none\n" for package in shop.AUDITS)
        await self._lead.deliver("audit.csv", f"package,races\ncheckout,one\n{audits}")
        await self._lead.deliver("report.md", f"# Flaky checkout tests\n\n{self._summary(ci)}\n")

    def _summary(self, ci: str | None) -> str:
        fix = "One conditional decrement" if self._fixed else "**Not applied**"
        sections = [
            "## Summary",
            "The tests were right: `reserve()` could sell the last item twice.",
            f"- **Fix:** {fix}\n- **CI:** {ci or 'Not run'}\n- **Audit:** No other package has it",
        ]
        if self._context.denied:
            lines = dict.fromkeys(_denial(call) for call in self._context.denied)
            sections += ["### Denied, and so not done", "\n".join(lines)]
        if self._context.stopped:
            names = ", ".join(thread.name for thread in self._context.stopped)
            sections.append(f"Stopped before finishing: {names}.")
        return "\n\n".join(sections)


def _denial(call: Call) -> str:
    given = call.event["input"]
    what = given.get("command") or f"{call.event['name']} {given.get('file_path', '')}"
    one_line = " ".join(what.replace("\\\n", "").split())
    reason = denial_reason(call)
    return f"- `{one_line}`" + (f": {reason}" if reason else "")
