"""What a header means."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from rotting._planning.reading.names import NAMES, PLATFORMS
from rotting._tables import Table, plain

LEVELS = ("campaign", "ad_set", "ad")
LABELS = tuple(role for level in LEVELS for role in (level, f"{level}_id"))
NEEDED = ("impressions", "successes", "spend")  # A cell that cannot be read here is a refusal.
SUMS = (*NEEDED, "results", "revenue")
PEOPLE = ("reach", "frequency")
BUDGETS = ("ad_set_budget", "campaign_budget", "budget")
STATUSES = tuple(f"{level}_status" for level in LEVELS)
OTHER_RESULTS = ("purchases", "leads")  # Beside the chosen results, for ad sets that buy these.
FIGURES = (*SUMS, *PEOPLE, "mean_value", "roas", *BUDGETS, *OTHER_RESULTS)
OPTIONS = {
    "day": "day_column",
    "ad": "ad_column",
    "impressions": "impressions_column",
    "successes": "success_column",
    "spend": "spend_column",
    "results": "results_column",
    "revenue": "revenue_column",
}
WHAT = {"day": "the day", "ad": "the ad's name", "successes": "clicks"}
BY_DAY = "Export the report again with a breakdown by day (Meta: Breakdown; Google Ads: Segment)."
# Other columns that could fill one of these roles are kept too, as "results~1" and so on.
CONTESTED, MOST_RIVALS = ("ad", *SUMS), 8
# Columns that are known to split an ad's day are kept as "breakdown 0" and so on.
BREAKDOWN, MOST_BREAKDOWNS = "breakdown", 8

_CURRENCY = re.compile(
    r"\s*[(\[]\s*(?:in )?([A-Za-z]{3}|[A-Z]{0,2}[$€£¥₹₩]|[円원元])\s*[)\]]$"
    r"|[ _](?:in[ _])?((?i:usd|eur|gbp|aud|cad|chf|brl|mxn|inr|jpy)|[$€£¥₹])$"
)
_DECORATION = re.compile(
    r"^(?:metrics|segments|sum(?:of)?(?=.{4})|\d+(?:days?|tage|dias|jours|giorni|dagen))"
    r"|(?:en|de|a)?\d+(?:d|days?|dias)(?:click)?$"
)
_IN_UTC = re.compile(r"(?i)\([^()]*\butc\b[^()]*\)")


def _key(name: str) -> str:
    """Each language has several ways to say "(in UTC)"."""
    return plain(_IN_UTC.sub("utc", name[:200]))


_KNOWN = {
    _key(name): (role, rank)
    for role, names in NAMES.items()
    for rank, name in enumerate(names.split(","))
}


def split_currency(header: str) -> tuple[str, str | None]:
    """'Amount spent (USD)' as its name and its currency."""
    header = unicodedata.normalize("NFKC", header[:200]).strip()
    found = _CURRENCY.search(header)
    return (header[: found.start()], (found[1] or found[2]).upper()) if found else (header, None)


def _bare(header: str) -> str:
    """A header as `NAMES` would have it."""
    name = _key(header)
    return name if name in _KNOWN else _DECORATION.sub("", name)


@cache
def _each(names: str) -> frozenset[str]:
    return frozenset(map(_key, names.split(",")))


def is_among(header: str, names: str) -> bool:
    return _bare(header) in _each(names)


def role_of(header: str) -> tuple[str, int]:
    """A header's role, or "", and its rank among that role's names."""
    # "Clicks %" is not the figure that its letters spell.
    if "%" in header:
        return "", 0
    if _bare(header) in _KNOWN:
        return _KNOWN[_bare(header)]
    role, rank = _KNOWN.get(_bare(split_currency(header)[0]), ("", 0))
    return (role, rank) if role in ("spend", "revenue", "mean_value", *BUDGETS) else ("", 0)


def breakdowns(table: Table) -> list[str]:
    return [role for role in table.positions if role.startswith(BREAKDOWN)]


def has_ad_sets(header: Sequence[str]) -> bool:
    """Whether the file itself is by ad set or ad, whatever the plan is by."""
    return any(role_of(name)[0] in LABELS[2:] for name in header)


def platform_of(header: Sequence[str]) -> str | None:
    present = {_key(form) for name in header for form in (name, split_currency(name)[0])}
    for platform, signs in PLATFORMS.items():
        if any(present.issuperset(map(_key, sign.split("+"))) for sign in signs.split(",")):
            return platform
    return None
