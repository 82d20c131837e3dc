"""Daily budgets that a platform accepts, rounded as a person would type them."""

import math

from rotting._planning.results import Level

# The least daily budget in US dollars, of an ad set and of a campaign.
_LEAST = {"TikTok": (20, 50), "LinkedIn": (10, 10), "Meta": (1, 1), "Amazon": (1, 1)}
# About a dollar, rounded up, in currencies with small units. It only scales those limits.
_DOLLAR = {
    **dict.fromkeys(["BRL", "ILS", "MYR", "PLN", "RON", "AED", "SAR", "PEN"], 5),
    **dict.fromkeys(["CNY", "DKK", "HKD", "NOK", "SEK"], 10),
    **dict.fromkeys(["CZK", "MXN", "ZAR"], 20),
    **dict.fromkeys(["EGP", "PHP", "THB", "TRY", "TWD"], 50),
    "INR": 100,
    "JPY": 150,
    "HUF": 400,
    "CLP": 1_000,
    "ARS": 1_500,
    "KRW": 1_500,
    "COP": 4_000,
    "IDR": 17_000,
    "VND": 26_000,
}
_SLACK = 1e-6  # 20% over 50 is 60, whatever floats make of it.


def least_budget(platform: str | None, currency: str | None, level: Level, ad_sets: int) -> float:
    """A campaign's budget must cover the least of each of its ad sets."""
    if platform not in _LEAST:
        return 1.0
    of_ad_set, of_campaign = _LEAST[platform]
    has_ad_sets = platform in ("Meta", "TikTok")
    least = (
        max(of_campaign, of_ad_set * ad_sets * has_ad_sets) if level == "campaign" else of_ad_set
    )
    return rounded_up(least * _DOLLAR.get(currency or "", 1))


def rounded_down(amount: float) -> float:
    return math.floor(amount / _step(amount) + _SLACK) * _step(amount)


def rounded_up(amount: float) -> float:
    return math.ceil(amount / _step(amount) - _SLACK) * _step(amount)


def _step(amount: float) -> float:
    """7.5, 38, 145, 2,350."""
    if amount < 100:
        return 0.5 if amount < 10 else 1.0
    return 5.0 * 10.0 ** (math.floor(math.log10(amount)) - 2)
