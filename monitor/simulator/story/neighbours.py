"""Small sessions that give the demo's session list something to show."""

from contextlib import suppress

from ..service.calls import Call
from ..service.service import Service
from ..service.sessions import Session
from .scripted import Coordinator, Stopped


def terminated(service: Service) -> Session:
    session = service.session("Migrate the billing reports", "Data Engineer")
    session.user_says("Move the monthly billing reports to the new warehouse.")
    session.primary.says("I'll start by cloning the reports repository.")
    session.spends(12)
    session.primary.fails("The reports repository could not be cloned.", "terminal")
    return session


def finished(service: Service) -> Session:
    session = service.session("Draft the 4.2 release notes", "Technical Writer", budget=200)
    session.user_says("Draft release notes from the changelog.")
    reading = session.primary.uses("read", file_path="CHANGELOG.md")
    reading.returns("4.2\n- gift cards\n- faster search\n- drop Python 3.9\n")
    session.primary.says(
        "## Shop 4.2\n\n- **Gift cards** work at checkout.\n- Search is faster.\n"
        "- Python 3.9 is no longer supported."
    )
    session.spends(38)
    session.primary.rests()
    return session


def at_its_budget(service: Service) -> Session:
    session = service.session("Triage last night's alerts", "On-call Assistant", budget=100)
    session.user_says("Group last night's alerts by cause.")
    session.primary.says("Of 41 alerts, 37 come from one full disk on `db-2`. Four remain.")
    session.spends(100)
    return session


def waiting(service: Service) -> Session:
    session = service.session("Upgrade the payment SDK", "Maintainer", budget=300)
    session.user_says("Upgrade the payment SDK to version 9.")
    session.primary.says("Version 9 renames nothing that we use, so I'll install it.")
    session.spends(64)
    session.primary.asks("bash", command="uv add 'payments-sdk>=9,<10'")
    return session


async def finish_upgrade(lead: Coordinator, call: Call) -> None:
    allowed = await call.decided()
    if call.answer is None:
        return
    async with lead.turn():
        with suppress(Stopped):
            if allowed:
                await lead.pause(2)
                call.returns("- payments-sdk==8.4.1\n+ payments-sdk==9.0.2")
            await lead.say("We are on **9.0.2**." if allowed else "Understood: we stay on 8.4.1.")


async def finish_triage(lead: Coordinator) -> None:
    async with lead.turn():
        with suppress(Stopped):
            await lead.say("The other four were one deploy restarting the workers.")
