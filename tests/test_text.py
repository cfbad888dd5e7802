import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.text import one_line, visible
from monitor.ui.render.lines import TextFrame, exact


@given(st.text(st.characters()))
def test_nothing_invisible_is_left_in_exact_text(text):
    shown = visible(text, exact=True).replace("\n", "")
    assert not [c for c in shown if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp")]


@given(st.text("ab;$日 \n", max_size=120), st.integers(12, 40))
def test_a_command_keeps_every_character_at_any_width(command, width):
    rows = [row for part in exact(command, TextFrame(width), "$") for row in part.lines]
    assert max(row.cell_len for row in rows) <= width
    if "‹" not in (shown := "".join(row.plain[2:] for row in rows)):  # no blanks were counted
        assert shown.replace("␣", " ") == command.replace("\n", "")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2Jb", "a‹ESC›[2Jb"),
        ("safe\rrm", "safe‹CR›rm"),
        ("a\u202eb\u200b", "a‹U+202E›b‹U+200B›"),
        ("\x9b\ud800", "‹U+009B›‹U+D800›"),
        ("a\u200db", "a‹U+200D›b"),
    ],
)
def test_each_hidden_character_is_named(text, shown):
    assert visible(text) == one_line(text) == shown


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("cafe\u0301", "cafe\u0301"),
        ("rm \u0301x", "rm ‹U+0301›x"),
        ("e" + "\u0301" * 5, "e" + "\u0301" * 4 + "‹U+0301›"),
    ],
)
def test_an_accent_is_named_unless_it_sits_on_a_letter(command, shown):
    assert visible(command, exact=True) == shown
