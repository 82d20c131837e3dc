"""Which column of a table fills which role."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rotting._planning.reading.columns import (
    BREAKDOWN,
    CONTESTED,
    LABELS,
    MOST_BREAKDOWNS,
    MOST_RIVALS,
    NEEDED,
    OPTIONS,
    has_ad_sets,
    is_among,
    role_of,
)
from rotting._planning.reading.contents import propose_columns
from rotting._planning.reading.names import BREAKDOWNS, OUTCOMES, TIMES
from rotting._tables import not_found, position_of
from rotting._tables.sources import FirstRows


@dataclass(frozen=True)
class ExportLayout:
    named: Mapping[str, str]
    """The header that the user gave for a role."""

    def known(self, row: Sequence[str]) -> int:
        return sum("~" not in role for role in self._match(row))

    def optional(self, role: str) -> bool:
        return role not in ("day", "end", *LABELS, *NEEDED)

    def find(self, source: str, header: Sequence[str], below: FirstRows) -> dict[str, int]:
        found = self._match(header)
        missing = list(_missing(found, header))
        for role in self.named.keys() & missing[:1]:
            raise not_found(OPTIONS[role], self.named[role], header, source)
        if missing:
            raise propose_columns(source, header, below(), found, missing)
        for role in {"day", "ad", *NEEDED} & found.keys():
            twins = [at for at, cell in enumerate(header) if cell == header[found[role]]]
            if len(twins) > 1:
                found[f"{role}_twin"] = twins[-1]
        splitting = [
            at
            for at, name in enumerate(header)
            if "impressions" in found and at not in found.values() and is_among(name, BREAKDOWNS)
        ]
        return found | {f"{BREAKDOWN} {n}": at for n, at in enumerate(splitting[:MOST_BREAKDOWNS])}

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
            # Beside a day, a plain "End date" is the campaign's, and no longer the row's.
            if (end := found.pop("end", None)) is not None and is_among(header[end], "end date"):
                found.setdefault("ends", end)
        else:
            found["day"] = found.pop("start")
        is_by_campaign = not has_ad_sets(header) and not found.keys() & LABELS[2:]
        if is_by_campaign and {"campaign", "campaign_id"} & found.keys():
            # Meta's report by campaign has the campaign's own budget under "Ad set budget".
            for role in {"ad_set_budget", "ad_set_budget_type"} & found.keys():
                found.setdefault(role.replace("ad_set", "campaign"), found.pop(role))
        for role in CONTESTED:
            if role in found and role not in settled:
                rivals = [
                    at for (each, _), at in ranked if each == role and at not in found.values()
                ]
                found |= {f"{role}~{n}": at for n, at in enumerate(rivals[:MOST_RIVALS], start=1)}
        return found


def _missing(found: Mapping[str, int], header: Sequence[str]) -> Iterator[str]:
    """The roles that a table cannot do without. An event log needs no impressions, and a report
    of results or revenue no clicks."""
    if "day" not in found:
        yield "day"
    if not any(role in found for role in LABELS):
        yield "ad"
    day, outcome = (header[found[role]] if role in found else "" for role in ("day", "successes"))
    if "impressions" not in found and not (is_among(outcome, OUTCOMES) or is_among(day, TIMES)):
        yield "impressions"
    has_results = "impressions" in found and ("results" in found or "revenue" in found)
    if "successes" not in found and not has_results:
        yield "successes"
