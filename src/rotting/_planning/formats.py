"""Figures and lists as a marketer writes them. Sentences and tables must agree on these."""

import math
from collections.abc import Sequence
from datetime import date

from rotting._planning.results import Cause, Level

NOUNS: dict[Level, str] = {"ad": "ad", "ad_set": "ad set", "campaign": "campaign"}
_CAUSES: dict[Cause, str] = {
    "price": "the price of impressions",
    "click_rate": "the click rate",
    "conversion_rate": "the conversion rate",
    "order_value": "the value of an order",
    "mix": "the mix of ads",
    "late_results": "results still to come",
}


def cause_names(*, has_clicks: bool) -> dict[Cause, str]:
    """Without clicks, the click rate and the conversion rate are seen only together."""
    return _CAUSES if has_clicks else _CAUSES | {"conversion_rate": "results per impression"}


def singular(plural: str) -> str:
    return plural.removesuffix("es" if plural.endswith("sses") else "s")


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def first_few(names: Sequence[str]) -> str:
    return listed([*names[:3], *[f"{len(names) - 3:,} more"] * (len(names) > 3)])


def roughly(number: float, *, sign: str = "") -> str:
    """Two significant figures, and at most one decimal."""
    digits = min(1, 1 - math.floor(math.log10(abs(number) or 1)))
    return f"{round(number, digits) + 0.0:{sign},.{max(digits, 0)}f}"


def percent(rate: float) -> str:
    """About three significant digits: click rates run from 0.05% to 50%."""
    places = 1 if rate >= 0.09995 else 2 if rate >= 0.001 or rate == 0 else 3
    return f"{rate:.{places}%}"


def money(amount: float) -> str:
    places = 0 if amount >= 1000 else max(2, 1 - math.floor(math.log10(amount or 1)))
    return f"{amount:,.{places}f}"


def in_currency(figure: str, currency: str | None) -> str:
    return f"{figure} {currency}" if currency and currency.isalpha() else (currency or "") + figure


def spoken(day: date) -> str:
    return f"{day.day} {day:%B}"
