"""Amounts of money, always in whole cents."""

import re

_AMOUNT = re.compile(r"(?:US\$|\$|USD)?\s*([\d.,]+)\s*(?:\$|USD)?", re.IGNORECASE)
_PLAIN = re.compile(r"(\d*)(?:[.,](\d{0,2}))?")
_GROUPED = re.compile(r"(\d{1,3}([.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d{1,2}))?")


def dollars(cents: int) -> str:
    return f"${cents // 100:,}.{cents % 100:02}"


def is_near_budget(spent: int | None, budget: int) -> bool:
    return (spent or 0) * 5 >= budget * 4


def parse_cents(typed: str) -> int:
    """Read an amount as people type it. Raises ValueError with what to type instead."""
    amount = _AMOUNT.fullmatch(typed.strip())
    digits = amount[1] if amount and any(c.isdigit() for c in amount[1]) else "?"
    if plain := _PLAIN.fullmatch(digits):
        whole, fraction = plain.groups()
    elif grouped := _GROUPED.fullmatch(digits):
        whole, separator, fraction = grouped.groups()
        if fraction is None and whole.count(separator) == 1:
            raise ValueError(
                f"{digits} is ambiguous: the '{separator}' could mark thousands or decimals. "
                f"Type {whole.replace(separator, '')}, or at most two decimals."
            )
        whole = whole.replace(separator, "")
    else:
        raise ValueError("Type an amount in dollars, with at most two decimals: 5, $7.50 or 7,50.")
    return int(whole or 0) * 100 + int((fraction or "").ljust(2, "0"))
