"""A plan's figures as a marketer writes them, for the terminal, the page and a spreadsheet."""

from collections.abc import Iterable
from datetime import date, timedelta

from rotting._planning.formats import capital, money, percent
from rotting._planning.results import ArmPlan, Creative, Estimate, Plan, WeekFigures
from rotting._reports.figures import NONE

ADVICE = {
    "pause": "pause",
    "replace": "replace",
    "keep": "keep",
    "too_early": "too early",
    "not_running": "not running",
}
STANDINGS = {
    "winner": ("Winner", "good"),
    "loser": ("Loser", "bad"),
    "average": ("Average", ""),
    "too_early": ("Too early", ""),
}


def share(part: float) -> str:
    return "<1%" if 0 < part <= 0.005 else f"{part:.0%}"


def count(number: float) -> str:
    """Platforms share a result among ads, so a few results may have a fraction."""
    return f"{number:,.{int(number < 100)}f}".removesuffix(".0")


def whole(amount: float) -> str:
    return "<1" if 0 < amount <= 0.5 else f"{amount:,.0f}"


def ratio(number: float) -> str:
    return f"{number:,.2f}"


def change(part: float) -> str:
    return f"{part:+.0%}".replace("-", "−") if abs(part) >= 0.005 else "0%"


def rate_of(estimate: Estimate | None) -> str:
    return percent(estimate.value) if estimate else NONE


def cost_of(estimate: Estimate | None) -> str:
    return money(estimate.value) if estimate else NONE


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def short_day(when: date) -> str:
    return f"{when.day} {when:%b}"


def span(week: WeekFigures) -> str:
    first = short_day(week.first_day).removesuffix(f" {week.last_day:%b}")
    return f"{first}–{short_day(week.last_day)}"


def week(plan: Plan) -> str:
    first, last = plan.last_day + timedelta(1), plan.last_day + timedelta(7)
    return f"{day(first).removesuffix(f' {last.year}')} to {day(last)}"


def advice(ad: ArmPlan) -> tuple[str, str]:
    """A label and its tone. An ad that stays is not simply kept if its budget moves."""
    if ad.budget_change and ad.advice in ("keep", "too_early"):
        return ("Raise budget", "good") if ad.budget_change > 0 else ("Lower budget", "warn")
    if doubt := _kept_in_doubt(ad):
        return capital(doubt), "warn"
    tones = {"pause": "bad", "replace": "warn", "keep": "good"}
    return capital(ADVICE[ad.advice]), tones.get(ad.advice, "")


def advice_detail(ad: ArmPlan) -> str:
    if ad.replace_by:
        return f"by {short_day(ad.replace_by)}"
    return f"by {abs(ad.budget_change):.0%}" if ad.budget_change and ad.advice != "pause" else ""


def short_advice(ad: ArmPlan) -> str:
    if ad.replace_by:
        return f"replace {short_day(ad.replace_by)}"
    if ad.budget_change and ad.advice != "pause":
        return f"budget {change(ad.budget_change)}"
    return _kept_in_doubt(ad) or ADVICE[ad.advice]


def _kept_in_doubt(ad: ArmPlan) -> str:
    if ad.untracked and ad.advice in ("keep", "too_early"):
        return "check tracking"
    return "misses target" if ad.misses_target else ""


def standing_detail(creative: Creative) -> str:
    if creative.spend_needed:
        what = "impressions" if creative.spend is None else "spend"
        return f"needs {whole(creative.spend_needed)} more {what}"
    is_clear = creative.verdict != "average"
    return change(creative.lead.value - 1) if creative.lead and is_clear else ""


def new_first(plan: Plan) -> list[Creative]:
    return sorted(plan.creatives, key=lambda creative: not creative.is_new)


def parents(ad: ArmPlan) -> str:
    above = [ad.campaign] * (ad.level != "campaign") + [ad.ad_set] * (ad.level == "ad")
    return " › ".join(filter(None, [ad.platform, *above]))


def cost_name(ads: Iterable[ArmPlan], successes: str, currency: str | None) -> str:
    paid_for = " or ".join(dict.fromkeys(one(ad.unit, successes) for ad in ads))
    return f"Cost per {paid_for}" + (f" ({currency})" if currency else "")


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
