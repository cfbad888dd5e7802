"""Moved. This goes with the rest of this folder, whose code knows no variables."""

from dataclasses import replace

from monitor.policy.effects.shell import lines
from monitor.policy.effects.shell.lines import LONGEST, Command, Line, words_in

__all__ = ["LONGEST", "Command", "Line", "read_line", "words_in"]


def read_line(text: str) -> Line:
    line = lines.read_line(text)
    commands = [replace(c, obstacle="sets a variable") if c.variables else c for c in line.commands]
    return line._replace(commands=commands)
