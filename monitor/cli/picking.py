"""Asks the person at the terminal to choose one from a list."""

import asyncio
import sys
from collections.abc import Sequence

from monitor.cli.output import CommandError, say
from monitor.sync.names import Candidate, NoMatch, one_of


async def pick(known: Sequence[Candidate], noun: str) -> str:
    """Ask until one candidate is chosen, and return its id."""
    if not known:
        raise CommandError(f"This workspace has no {noun}: create one first, or check --workspace.")
    numbered = {str(number): each for number, each in enumerate(known, 1)}
    for number, each in numbered.items():
        say(f"{number:>3}  {each}")
    while True:
        say(f"Which {noun}? Type its number or name: ", end="")
        if not (line := await _next_line()):
            raise CommandError(f"\nNo {noun} was chosen, so nothing was created.")
        if typed := line.strip():
            try:
                return (numbered.get(typed) or one_of(known, typed, noun)).id
            except NoMatch:
                say(f"'{typed}' does not name exactly one of these.")


async def _next_line() -> str:
    """Unlike input(), it can be cancelled by a signal."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.buffer.readline().decode(errors="replace")
