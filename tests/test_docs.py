"""The documented keys, flags and links are the real ones."""

import re
from pathlib import Path

import pytest

from monitor.cli.arguments import parsers

ROOT = Path(__file__).parents[1]
FLAG = r"(?<![\w-])--?[a-z][a-z-]*"


def every_parser(parser):
    yield parser
    for action in parser._actions:  # argparse has no public way to list them
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                yield from every_parser(command)


def quoted():
    """What the docs have in backticks: each span, and each line of a block."""
    for page in ROOT.glob("docs/*.md"):
        parts = page.read_text(encoding="utf-8").split("```")
        yield from re.findall("`([^`]+)`", "".join(parts[::2]))
        yield from "".join(parts[1::2]).splitlines()


def test_flags():
    real = {
        flag
        for parser in every_parser(parsers()[0])
        for action in parser._actions
        for flag in action.option_strings
    }
    spans = list(quoted())
    assert real <= {flag for span in spans for flag in re.findall(FLAG, span)}
    # Other pages, and quoted rules, also have the flags of programs that agents run.
    ours = re.findall("`(-[^`]+)`", (ROOT / "docs" / "commands.md").read_text(encoding="utf-8"))
    for span in spans:
        ours += re.findall(r"session-monitor [^|;)#]*", re.sub("'[^']*'|\"[^\"]*\"", "", span))
    assert set(re.findall(FLAG, " ".join(ours))) <= real


def test_commands():
    spans = list(quoted())
    for parser in every_parser(parsers()[0]):
        assert any(re.search(rf"{parser.prog}\b", span) for span in spans), parser.prog


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([\w./]+)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
