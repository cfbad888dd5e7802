"""Finds the commands and policies that the README and docs/ show."""

import re
from pathlib import Path
from typing import NamedTuple

from monitor.cli.arguments import parsers

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^ *```", re.S | re.M)
_RUNS_THE_PROGRAM = re.compile(r"(?:^|[|(;&]\s*|^(?:\w+=\S+ )+)session-monitor(?:\s|$)")


class Quote(NamedTuple):
    """A fenced block, or a span in backticks."""

    page: str
    language: str | None  # None for a span
    text: str

    @property
    def is_recipe(self):
        """A whole file of recipes.md, which tests/cli/test_recipes.py runs."""
        is_file = self.language in ("ini", "yaml", "tmux") or self.text.startswith("#!")
        return is_file and self.page == "recipes.md"


class Command(NamedTuple):
    line: str
    prints: str | None = None  # what the page shows as its output


def quotes(page):
    text = page.read_text(encoding="utf-8")
    for indent, language, block in _BLOCK.findall(text):
        yield Quote(page.name, language, re.sub(f"(?m)^{indent}", "", block))
    for span in re.findall("`([^`]+)`", _BLOCK.sub("", text)):
        yield Quote(page.name, None, " ".join(span.replace("\\|", "|").split()))


QUOTES = [quote for page in PAGES for quote in quotes(page)]


def commands_in(quote):
    """The lines that run session-monitor, without the steps that install it."""
    text = re.sub(r"\\\n|(?<=\|)\n", " ", quote.text)
    if quote.language == "console":
        found = [Command(*each) for each in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text)]
    else:
        found = [Command(line) for line in text.splitlines()]
    for line, prints in found:
        line = re.sub(r"^.*\.venv/bin/(?=session-monitor)|\s+# .*", "", line).strip()
        if _RUNS_THE_PROGRAM.search(line):
            yield Command(line, prints)


def _with_its_commands(parser):
    yield parser
    for action in parser._actions:  # argparse has no public way to list them
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                yield from _with_its_commands(command)


PARSERS = list(_with_its_commands(parsers()[0]))
