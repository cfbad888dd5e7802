"""Every row of the table of programs does what its own examples say."""

import re

import pytest

from monitor.policy.effects.arguments import listed_options
from monitor.policy.effects.forms import Form, NamedBy
from monitor.policy.effects.model import ChangeShell, Unknown
from monitor.policy.effects.programs import program_named, programs_of, rows_that_apply
from monitor.policy.effects.shell.lines import read_line
from tests.program_index import INDEX, all_rows, index

FORMS = [row for row in all_rows() if isinstance(row, Form)]
ROLES = r"(?:read|write|delete|list|mention|target)(?:\*\*)?|text|enter|folder|include|exclude"
ROLES += "|command|variables|script|code"


def matches(form, line):
    """Whether the row applies to a command of the line, which also fits if the row has a set."""
    for command in read_line(line).commands:
        for found in rows_that_apply(command.words, command.input) if command.words else ():
            if found.form is form:
                own = form.effects(found) if form.effects else ()
                fits = not any(isinstance(each, Unknown | ChangeShell) for each in own)
                fits = fits and not found.doubts
                if fits or not form.in_set:
                    return True
    return False


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.name[:40])
def test_a_row_matches_its_examples_and_not_the_others(form):
    assert form.examples and form.but_not
    assert [line for line in form.examples if not matches(form, line)] == []
    assert [line for line in form.but_not if matches(form, line)] == []


def test_the_index_lists_every_program():
    assert INDEX.read_text() == index(), "run python -m tests.program_index"


def test_every_form_is_found_by_each_of_its_names():
    for form in FORMS:
        assert all(form in program_named(name).forms for name in programs_of(form)), form.name


def test_every_role_is_one_that_exists():
    for row in (each for each in all_rows() if not isinstance(each, NamedBy)):
        options = f"{row.options} {getattr(row, 'after_dashes', None) or ''}"
        slots = [r for each in listed_options(options, row.untrusted).values() for r in each.roles]
        slots += (getattr(row, "operands", None) or "").replace("...", "").split()
        roles = {role for slot in slots for role in slot.split("+")}
        unknown = {role for role in roles if not re.fullmatch(ROLES, role)}
        assert unknown <= set(getattr(row, "patterns", ())), row.name
