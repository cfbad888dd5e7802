"""Runs each measurement in rounds that alternate with its baseline, and prints a Markdown table.

A part is any `async def NAME(stage, report, rounds)` in this folder.
"""

import argparse
import asyncio
import compileall
import inspect
import os
import pkgutil
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

import monitor
from tests import benchmark
from tests.benchmark.rig import Report, Stage


def parts():
    names = [each.name for each in pkgutil.iter_modules(benchmark.__path__)]
    modules = [import_module(f"tests.benchmark.{name}") for name in names if name != "__main__"]
    return {
        name: part
        for module in modules
        for name, part in vars(module).items()
        if inspect.iscoroutinefunction(part)
        and list(inspect.signature(part).parameters) == ["stage", "report", "rounds"]
    }


def stolen():
    """Seconds that a virtual machine's host has given to others. They spoil every short time."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


async def run(part, rounds):
    """On a simulator and in folders of its own. False if it broke, which spoils no other part."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_STATE_HOME=folder, XDG_CONFIG_HOME=folder)
        await (stage := Stage()).start()
        began, before = time.monotonic(), stolen()
        try:
            await part(stage, Report(), rounds)
        except Exception:
            traceback.print_exc()
            print(f"| {part.__name__} | **broke** | | | |", flush=True)
            return False
        finally:
            await stage.stop()
            took = time.monotonic() - began
            share = (stolen() - before) / took / os.cpu_count()
            print(f"{part.__name__} took {took:.0f} s, {share:.0%} stolen", file=sys.stderr)
    return True


async def main():
    known = parts()
    parser = argparse.ArgumentParser("python -m tests.benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(known))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in known]:
        parser.error(f"no part is called {unknown[0]}: choose from {', '.join(known)}")
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "TEXTUAL"))]:
        del os.environ[name]
    os.environ.update(TERM="xterm-256color", COLORTERM="truecolor", no_proxy="127.0.0.1")
    compileall.compile_dir(monitor.__path__[0], quiet=1)  # as installing from a wheel does
    print("| Work | Median (range) | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    ran = [await run(known[name], arguments.rounds) for name in arguments.parts or known]
    return 0 if all(ran) else 1


sys.exit(asyncio.run(main()))
