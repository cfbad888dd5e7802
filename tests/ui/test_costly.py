"""No entry costs much to draw or to keep. Work is counted in calls, and never timed."""

import gc
import sys
import tracemalloc
from typing import ClassVar

import pytest
from pygments.lexer import RegexLexer
from pygments.token import Token

from monitor.ui.render import syntax
from monitor.ui.render.lines import TextFrame, exact, prose
from monitor.ui.render.markdown import markdown
from monitor.ui.render.tools import TOOLS, as_json
from monitor.ui.widgets.rows import Rows, Spot


def varied(section):
    """Many of them, each different, so that no cache helps."""
    return "".join(f"{section}{number}\n\n" for number in range(60))


TABLE = "|h" * 180 + "|\n" + "|-" * 180 + "|\n" + "a\n" * 360
MARKDOWN = {
    "a table of 65,000 cells": TABLE,
    "such a table in a quote": "".join(f">{row}\n" for row in TABLE.split("\n")[:200]),
    "nested quotes": varied(">" * 11 + "a\n" + "b\n" * 700),
    "nested lists": varied("- " * 5 + "a\n" + "b\n" * 700),
    "nested images": varied(("![" * 18 + "a" + "](b)" * 18) * 13),
    "empty links": varied("[]()" * 370),
    "open brackets": varied("![" * 700),
}
FRAME = TextFrame(70)
MOST_CALLS = 300_000  # for a screenful


def screenful(parts):
    return [text.plain for _, text in Rows(1, lambda _: parts).window(Spot(), 40)[0]]


def calls_made(work):
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count // 2  # each call and its return


@pytest.fixture(autouse=True)
def a_time_limit_of_its_own(monkeypatch):
    monkeypatch.setattr(syntax, "_time_limit", syntax._TimeLimit())


@pytest.mark.parametrize("kind", MARKDOWN)
def test_markdown_takes_bounded_work(kind):
    assert calls_made(lambda: screenful(markdown(MARKDOWN[kind], FRAME))) < MOST_CALLS


def test_an_ordinary_table_that_fills_a_section_is_still_laid_out():
    table = "|a|b|c|d|\n|-|-|-|-|\n" + "| one | `two` | 3 | 4 |\n" * 60
    assert screenful(markdown(table, FRAME))[30] == "one │ two │ 3 │ 4"


def test_a_diff_of_repeating_lines_takes_bounded_work_and_shows_both_sides():
    edit = {"old_string": "q\n" + "a\nb\n" * 198 + "x", "new_string": "a\n" * 198 + "y"}
    assert calls_made(lambda: screenful(TOOLS["edit"].view(edit, FRAME))) < MOST_CALLS
    rows = [row.plain for part in TOOLS["edit"].view(edit, FRAME) for row in part.lines]
    for signs, side in (("- ", "old_string"), ("+ ", "new_string")):
        assert "\n".join(row[2:] for row in rows if row[0] in signs) == edit[side]


def test_deep_json_is_not_indented():
    value = [0] * 30_000
    for _ in range(200):
        value = [value]
    assert calls_made(lambda: screenful(as_json(value, 150_000, FRAME))) < MOST_CALLS


@pytest.mark.parametrize(("value", "shown"), [("é\x1b", r'"é\u001b"'), ("\ud800", '"‹U+D800›"')])
def test_large_json_hides_nothing(value, shown):
    assert screenful(as_json([value], 10**7, FRAME)) == [f"  [{shown}]"]


class Backtracking(RegexLexer):
    tokens: ClassVar = {"root": [(r"(a+)+b", Token.Keyword)]}
    texts = 0

    def get_tokens_unprocessed(self, text):
        self.texts += 1
        return super().get_tokens_unprocessed(text)


def test_a_lexer_that_never_ends_leaves_plain_text_and_is_soon_not_asked(monkeypatch):
    def is_coloured(code):
        [part] = exact(code, FRAME, colour=syntax.colouring("python"))
        assert part.lines[0].plain == f"  {code}"
        return any(span.style == "special" for span in part.lines[0].spans)

    lexer = Backtracking()
    monkeypatch.setattr(syntax, "_lexer", lambda _: lexer)
    assert is_coloured("aab")
    assert not any(is_coloured("ab " + "a" * 60) for _ in range(200))
    assert 1 < lexer.texts < 100


@pytest.mark.parametrize("render", [prose, markdown])
def test_reading_through_a_long_text_keeps_little_of_it(render, monkeypatch):
    monkeypatch.setattr("monitor.ui.render.lines._KEPT", 1000)
    parts = render("".join(f"{number}\n" for number in range(12_000)), FRAME)
    first = screenful(parts)
    tracemalloc.start()
    try:
        assert sum(len(part.lines) for part in parts) == 12_000 + (render is prose)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 2_000_000
    finally:
        tracemalloc.stop()
    assert screenful(parts) == first


async def test_the_table_is_plain_text_while_it_streams_and_afterwards(session, operator):
    await operator.attaches(session)
    draft = session.primary.drafts()
    draft.write(TABLE + "streaming")
    await operator.sees("streaming▍")
    draft.finish()
    await operator.no_longer_sees("▍")
    await operator.presses("enter")
    await operator.sees("|h|h|h|h", "|-|-|-|-")


async def test_a_preview_too_long_to_lay_out_is_folded_as_its_message_will_be(session, operator):
    await operator.attaches(session)
    draft = session.primary.drafts()
    draft.write("**bold**\n" * 20_000)
    await operator.sees("**bold**", "20,001 lines · Enter shows all")
