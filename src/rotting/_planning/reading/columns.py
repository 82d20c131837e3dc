"""Which column is which."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from rotting._planning.reading.names import NAMES, OUTCOMES, PLATFORMS, TIMES
from rotting._tables import no_column, not_found, plain, position_of

LEVELS = ("campaign", "ad_set", "ad")
LABELS = tuple(role for level in LEVELS for role in (level, f"{level}_id"))
NEEDED = ("impressions", "successes", "spend")  # A cell that cannot be read here is a refusal.
SUMS = (*NEEDED, "results", "revenue")
PEOPLE = ("reach", "frequency")
BUDGETS = ("ad_set_budget", "campaign_budget", "budget")
FIGURES = (*SUMS, *PEOPLE, "mean_value", "roas", *BUDGETS)
OPTIONS = {
    "day": "day_column",
    "ad": "ad_column",
    "impressions": "impressions_column",
    "successes": "success_column",
    "spend": "spend_column",
    "results": "results_column",
    "revenue": "revenue_column",
}
BY_DAY = "Export the report again with a breakdown by day (Meta: Breakdown; Google Ads: Segment)."
# Other columns that could fill one of these roles are kept too, as "results~1" and so on.
CONTESTED, MOST_RIVALS = ("ad", *SUMS), 8

_CURRENCY = re.compile(
    r"\s*[(\[]\s*(?:in )?([A-Za-z]{3}|[A-Z]{0,2}[$€£¥₹])\s*[)\]]$"
    r"|[ _](?:in[ _])?((?i:usd|eur|gbp|aud|cad|chf|brl|mxn|inr|jpy)|[$€£¥₹])$"
)
_DECORATION = re.compile(
    r"^(?:metrics|segments|sum(?:of)?(?=.{4})|\d+(?:days?|tage|dias|jours|giorni|dagen))"
    r"|(?:en|de|a)?\d+(?:d|days?|dias)(?:click)?$"
)
_KNOWN = {
    plain(name): (role, rank)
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
    name = plain(header)
    return name if name in _KNOWN else _DECORATION.sub("", name)


@cache
def _each(names: str) -> frozenset[str]:
    return frozenset(map(plain, names.split(",")))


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


def platform_of(header: Sequence[str]) -> str | None:
    present = {plain(form) for name in header for form in (name, split_currency(name)[0])}
    for platform, signs in PLATFORMS.items():
        if any(present.issuperset(map(plain, sign.split("+"))) for sign in signs.split(",")):
            return platform
    return None


@dataclass(frozen=True)
class ExportLayout:
    named: Mapping[str, str]
    """The header that the user gave for a role."""

    def known(self, row: Sequence[str]) -> int:
        return sum("~" not in role for role in self._match(row))

    def optional(self, role: str) -> bool:
        return role not in ("day", "end", *LABELS, *NEEDED)

    def find(self, source: str, header: Sequence[str]) -> dict[str, int]:
        found = self._match(header)
        if role := _missing(found, header):
            if role in self.named:
                raise not_found(OPTIONS[role], self.named[role], header, source)
            what = {"day": "the day", "ad": "the ad's name", "successes": "clicks"}.get(role, role)
            raise no_column(OPTIONS[role], what, header, source, BY_DAY * (role == "day"))
        for role in {"day", "ad", *NEEDED} & found.keys():
            twins = [at for at, cell in enumerate(header) if cell == header[found[role]]]
            if len(twins) > 1:
                found[f"{role}_twin"] = twins[-1]
        return found

    def _match(self, header: Sequence[str]) -> dict[str, int]:
        """The position of each role in a header. Columns that the user named come first."""
        ranked = sorted((role_of(name), position) for position, name in enumerate(header) if name)
        found = {role: position for (role, _), position in reversed(ranked) if role}
        settled = set()
        for role, name in self.named.items():
            if (position := position_of(name, header)) is None:
                continue
            usual = role_of(header[position])[0]
            if role == "ad" and usual != "ad":
                # Naming a campaign or ad set column asks for a plan at that level.
                role = usual.removesuffix("_id") if usual in LABELS else role
                for finer in LABELS[LABELS.index(role) :]:
                    found.pop(finer, None)
            if role == "day" and usual == "start":
                found.pop("day", None)
                role = "start"
            is_both = {usual, role} == {"successes", "results"}
            if found.get(usual) == position and not is_both:
                del found[usual]
            found[role] = position
            settled.add(role)
        if "day" in found or "start" not in found:
            found.pop("start", None)
            found.pop("end", None)
        else:
            found["day"] = found.pop("start")
        for role in CONTESTED:
            if role in found and role not in settled:
                rivals = [
                    at for (each, _), at in ranked if each == role and at not in found.values()
                ]
                found |= {f"{role}~{n}": at for n, at in enumerate(rivals[:MOST_RIVALS], start=1)}
        return found


def _missing(found: Mapping[str, int], header: Sequence[str]) -> str | None:
    """The first role that a table cannot do without. An event log needs no impressions."""
    if "day" not in found:
        return "day"
    if not any(role in found for role in LABELS):
        return "ad"
    outcome = header[found["successes"]] if "successes" in found else ""
    is_log = is_among(outcome, OUTCOMES) or is_among(header[found["day"]], TIMES)
    if "impressions" not in found and not is_log:
        return "impressions"
    return None if "successes" in found else "successes"
