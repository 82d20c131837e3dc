"""A plan's figures as a marketer writes them, for the terminal, the page and a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from rotting._planning.results import ArmPlan, Estimate, Plan
from rotting._reports.figures import NONE
from rotting._words import FORMULA

ADVICE = {
    "pause": "pause",
    "replace": "replace",
    "keep": "keep",
    "too_early": "too early",
    "not_running": "not running",
}
LEVELS = {"ad": "ad", "ad_set": "ad set", "campaign": "campaign"}


def percent(rate: float) -> str:
    """About three significant digits: click rates run from 0.05% to 50%."""
    places = 1 if rate >= 0.09995 else 2 if rate >= 0.001 or rate == 0 else 3
    return f"{rate:.{places}%}"


def share(part: float) -> str:
    return "<1%" if 0 < part <= 0.005 else f"{part:.0%}"


def money(amount: float) -> str:
    places = 0 if amount >= 99.995 else 2 if amount >= 0.1 else 3
    return f"{amount:,.{places}f}"


def rate_of(estimate: Estimate | None) -> str:
    return percent(estimate.value) if estimate else NONE


def cost_of(estimate: Estimate | None) -> str:
    return money(estimate.value) if estimate else NONE


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def week(plan: Plan) -> str:
    first, last = plan.last_day + timedelta(1), plan.last_day + timedelta(7)
    return f"{day(first).removesuffix(f' {last.year}')} to {day(last)}"


def trend(ad: ArmPlan) -> str:
    return "wearing" if ad.wearing else "declining" if ad.declining else ""


def one(unit: str, successes: str) -> str:
    """What a cost is for."""
    return rate_name(successes).removesuffix(" rate") if unit == successes else "result"


def rate_name(successes: str) -> str:
    usual = ("clicks", "opens", "conversions", "results", "rewards")
    return f"{successes.removesuffix('s') if successes in usual else 'success'} rate"


def by_urgency(plan: Plan) -> list[ArmPlan]:
    """Ads to change first, and otherwise the largest first."""
    urgency = {"pause": 0, "replace": 0, "not_running": 2}
    return sorted(plan.arms, key=lambda ad: urgency.get(ad.advice, 1))


def spreadsheet(header: Iterable[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> object:
        if isinstance(value, str) and re.match(FORMULA, value):
            return f"'{value}"
        return round(value, 6) if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(cell, row) for row in rows)])
    return text.getvalue()
