"""The ads' names, their places in the account, and what they spent and brought."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from rotting._curves import Floats, Ints
from rotting._planning.model.panel import numbered
from rotting._planning.results import Level

_LABELS = ("id", "campaign", "ad_set", "result_kind", "level", "currency", "success_name")


@dataclass(frozen=True, eq=False, kw_only=True)
class Ads:
    names: list[str]
    labels: dict[str, list[Any]]  # Each arm's id, campaign, ad set and kind of result, or None.
    level: Level
    currency: str | None
    success_name: str  # In the plural.
    arm: Ints  # These have the history's rows, with or without impressions.
    day: Ints
    figures: dict[str, Floats]
    holder: Ints  # For each arm, the ad set or campaign whose budget it spends.
    holder_names: list[str | None]
    holder_level: Level

    @classmethod
    def of(cls, history: pl.DataFrame) -> Self:
        arms = history.unique("arm", maintain_order=True)
        absent = [None] * arms.height
        labels = {name: arms[name].to_list() if name in arms else absent for name in _LABELS}
        names, level = arms["arm"].to_list(), arms["level"][0]
        if level == "ad":
            holder_level: Level = "ad_set" if any(labels["ad_set"]) else "campaign"
            holder, holder_names = _holders(labels["campaign"], labels["ad_set"])
        else:
            holder_level, holder, holder_names = level, np.arange(arms.height), names
        rows = numbered(history)
        return cls(
            names=names,
            labels=labels,
            level=level,
            currency=labels["currency"][0],
            success_name=labels["success_name"][0] or "clicks",
            arm=rows["arm"].to_numpy(),
            day=rows["day"].to_numpy(),
            figures={
                name: rows[name].fill_null(0).to_numpy().astype(float)
                for name in ("impressions", "successes", "spend", "results")
                if name in rows
            },
            holder=holder,
            holder_names=holder_names,
            holder_level=holder_level,
        )

    def total(self, figure: str, weights: Any = 1.0) -> Floats:
        return np.bincount(self.arm, self.figures[figure] * weights, len(self.names)).astype(float)

    def by_holder(self, values: Any) -> Floats:
        return np.bincount(self.holder, values, len(self.holder_names)).astype(float)


def _holders(campaigns: list[Any], ad_sets: list[Any]) -> tuple[Ints, list[str | None]]:
    """An ad set goes by its own name, and by its campaign's too where another has that name."""
    places = list(zip(campaigns, ad_sets, strict=True))
    numbers = {place: number for number, place in enumerate(dict.fromkeys(places))}
    own = [ad_set or campaign for campaign, ad_set in numbers]
    repeated = pl.Series(own, dtype=pl.String).is_duplicated()
    names = [
        f"{name} ({campaign})" if is_repeated and campaign and ad_set else name
        for name, is_repeated, (campaign, ad_set) in zip(own, repeated, numbers, strict=True)
    ]
    return np.array([numbers[place] for place in places]), names
