"""The documented keys, flags and links are the real ones."""

import re
from pathlib import Path

import pytest

from monitor.cli.arguments import COMMANDS, parser_for
from monitor.ui import keys

ROOT = Path(__file__).parents[1]
USAGE = (ROOT / "docs" / "usage.md").read_text(encoding="utf-8")


def first_column(heading):
    """What is in backticks in the first column of the table under this heading."""
    section = USAGE.partition(f"# {heading}\n")[2].partition("\n#")[0]
    cells = (row.split(" | ")[0] for row in section.splitlines() if row.startswith("| "))
    return {word for cell in cells for word in re.findall("`([^`]+)`", cell)}


@pytest.mark.parametrize("screen", keys.BY_SCREEN)
def test_keys(screen):
    declared = [key for key in keys.BY_SCREEN[screen] if key is not keys.ABORT]
    assert first_column(screen) == {name for key in declared for name in key.spelled}


def test_flags():
    helps = (
        parser_for(command).format_help().partition("options:")[2] for command in ("", *COMMANDS)
    )
    real = {flag for text in helps for flag in re.findall(r"(?:^  |, )(--?[a-z-]+)", text, re.M)}
    assert {usage.split()[0] for usage in first_column("Flags")} == real


def test_commands():
    words = {word for usage in first_column("Commands") for word in usage.split()[1:2]}
    assert words == {*COMMANDS, "SESSION_ID"}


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
