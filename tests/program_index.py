"""Writes the index of the table of programs, from its rows."""

import pkgutil
import textwrap
from pathlib import Path

from monitor.policy.effects import programs
from monitor.policy.effects.programs import programs_of, rows_in

INDEX = Path(programs.__file__).with_name("index.py")
FAMILIES = [each.name for each in pkgutil.iter_modules(programs.__path__)]
OPENING = '"""The programs of each family. Written by `python -m tests.program_index`."""\n'


def all_rows():
    return [row for family in FAMILIES for row in rows_in(family)]


def index():
    lines = [OPENING, "PROGRAMS = {"]
    for family in FAMILIES:
        if names := sorted({name for row in rows_in(family) for name in programs_of(row)}):
            entry = f'    "{family}": """{" ".join(names)}""",'
            lines += textwrap.wrap(entry, 100, subsequent_indent=" " * 8, break_on_hyphens=False)
    return "\n".join([*lines, "}", ""])


if __name__ == "__main__":
    INDEX.write_text(index())
