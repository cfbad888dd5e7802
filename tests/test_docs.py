"""The manual's flags, commands and links are the real ones. cli/test_examples.py runs its code."""

import re

import pytest

from tests.manual import PAGES, PARSERS, QUOTES, commands_in

FLAG = r"(?<![\w-])--?[a-z][a-z-]*"


def test_the_manual_has_every_flag_and_no_other():
    real = {flag for each in PARSERS for action in each._actions for flag in action.option_strings}
    assert real <= {flag for quote in QUOTES for flag in re.findall(FLAG, quote.text)}
    # Other pages, and quoted rules, also have the flags of programs that agents run.
    ours = [each.text for each in QUOTES if each.page == "commands.md" and each.text[0] == "-"]
    for quote in QUOTES:
        unquoted = re.sub("'[^'\n]*'|\"[^\"\n]*\"", "", quote.text)
        ours += re.findall(r"session-monitor [^|;)#\n]*", unquoted)
    assert set(re.findall(FLAG, " ".join(ours))) <= real


@pytest.mark.parametrize("name", [parser.prog for parser in PARSERS])
def test_the_manual_has_an_example_of_every_command(name):
    lines = [command.line for quote in QUOTES for command in commands_in(quote)]
    assert any(re.search(rf"{name}\b", line) for line in lines)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{path}#{anchor}"
