"""A message's Markdown is laid out, and loses nothing."""

import pytest

from monitor.ui.render.lines import TextFrame
from monitor.ui.render.markdown import markdown


def rows(source, width=30):
    return [row.plain.rstrip() for part in markdown(source, TextFrame(width)) for row in part.lines]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("> one\n>\n> two", ["▎ one", "▎", "▎ two"]),
        ("3. three\n   - inner\n4. four", ["3. three", "   • inner", "4. four"]),
        ("above\n\n---", ["above", "", "─" * 30]),
        ("```made-up\nx = 1\n```", ["│ made-up", "│ x = 1"]),
        ("| a | name |\n|-|-|\n| 日本 | b |", ["a    │ name", "─────┼─────", "日本 │ b"]),
    ],
)
def test_blocks_are_laid_out(source, shown):
    assert rows(source) == shown


@pytest.mark.parametrize(
    "source",
    [
        "| a |\n|-|\n| b | a cell too many |",
        "| a very long heading | b |\n|-|-|\n| c | a very long cell |",
        ">" * 25 + " deep",
    ],
)
def test_what_cannot_be_laid_out_is_shown_as_written(source):
    assert rows(source) == source.split("\n")


def test_a_long_fence_stays_code_across_sections_and_ends_where_it_ends():
    code = [f"# **{number}**" for number in range(600)]
    source = "\n".join(["```", *code, "```", "", "**after**"])
    assert len(markdown(source, TextFrame(30))) > 3
    assert rows(source) == [*(f"│ {row}" for row in code), "", "after"]


def test_a_long_paragraph_is_cut_between_words():
    words = [f"word{number}" for number in range(1000)]
    assert " ".join(rows(" ".join(words))).split() == words
