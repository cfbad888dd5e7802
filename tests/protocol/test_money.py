import pytest

from monitor.protocol.money import dollars, parse_cents


@pytest.mark.parametrize(
    ("typed", "cents"),
    [
        ("5", 500),
        ("$7.50", 750),
        ("7,50", 750),
        (" 7.5 USD ", 750),
        (".29", 29),
        ("1,234.56", 123456),
    ],
)
def test_an_amount_is_read_as_people_type_it(typed, cents):
    assert parse_cents(typed) == cents == parse_cents(dollars(cents))


@pytest.mark.parametrize("typed", ["1,234", "1.234"])
def test_an_ambiguous_amount_is_refused(typed):
    with pytest.raises(ValueError, match="ambiguous"):
        parse_cents(typed)


@pytest.mark.parametrize("typed", ["", "$", "-5", "1e3", "€5", "5.1234", "1,2,3", "nan"])
def test_what_is_no_amount_is_refused(typed):
    with pytest.raises(ValueError, match="Type an amount"):
        parse_cents(typed)
