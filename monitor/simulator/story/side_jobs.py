"""More sessions that work and ask as time passes, for the demo of many."""

from contextlib import suppress
from dataclasses import dataclass

from ..service.service import Service
from ..service.sessions import Session
from .scripted import Coordinator, Stopped


@dataclass(frozen=True)
class SideJob:
    title: str
    agent: str
    budget: int | None
    steps: list[tuple[float, str, str, str]]  # seconds of thought, words, command, output
    ending: str
    fails: bool = False

    def begin(self, service: Service) -> Session:
        session = service.session(self.title, self.agent, self.budget)
        session.user_says(f"{self.title}.")
        return session

    async def run(self, lead: Coordinator) -> None:
        async with lead.turn():
            with suppress(Stopped):
                for seconds, words, command, output in self.steps:
                    await lead.think(seconds)
                    await lead.say(words)
                    await lead.ask("bash", output, seconds=3, command=command)
                await lead.think(3)
                if self.fails:
                    lead.thread.fails(self.ending, "exhausted")
                elif lead.context.denied:
                    await lead.say("I stopped short, because a step that I needed was denied.")
                else:
                    await lead.say(self.ending)


UNDER_WAY = [
    SideJob(
        "Release 4.2",
        "Release Manager",
        300,
        [
            (4, "First, the packages.", "make dist", "Built shop-4.2.0.tar.gz"),
            (25, "The build is good, so I'll tag it.", "git tag -a v4.2 -m 'Shop 4.2'", ""),
            (30, "Only the upload is left.", "twine upload dist/*", "Uploaded shop-4.2.0.tar.gz"),
        ],
        "**4.2** is released.",
    ),
    SideJob(
        "Clean up the staging database",
        "Data Engineer",
        None,
        [
            (9, "I'll see what takes the room.", "du -sh /var/backups/* | sort -h", "41G old"),
            (35, "The old dumps are most of it.", "rm -rf /var/backups/old", ""),
        ],
        "Staging has 41 GB free again.",
    ),
    SideJob(
        "Count the open TODOs",
        "Maintainer",
        100,
        [(6, "One search will do.", "grep -rn TODO /workspace/shop | wc -l", "17")],
        "There are **17**, most of them in `checkout/`.",
    ),
    SideJob(
        "Audit the dependencies",
        "Security Auditor",
        200,
        [(20, "I'll start from the lock file.", "cat /workspace/shop/uv.lock | wc -l", "2210")],
        "The model is overloaded, and the retries are used up.",
        fails=True,
    ),
]

STARTED_LATER = SideJob(
    "Find out why search is slow",
    "On-call Assistant",
    200,
    [(5, "A restart will show whether it is the cache.", "docker compose restart search", "Done")],
    "It was the cache: search is back to 40 ms.",
)
