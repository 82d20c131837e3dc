"""The ads' names, their places in the account, and what they spent and brought."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from rotting._curves import Floats, Ints
from rotting._planning.model.panel import numbered
from rotting._planning.results import Level

_LABELS = (
    *("id", "campaign", "ad_set", "result_kind", "level", "currency", "success_name"),
    *("ad_platform", "budget_level", "budget_period"),
)
_FIGURES = ("impressions", "successes", "spend", "results", "revenue", "reach", "daily_budget")


@dataclass(frozen=True, eq=False)
class Parents:
    """Ad sets or campaigns. One that the export does not name has the name None."""

    of: Ints  # For each arm.
    names: list[str | None]
    levels: list[Level]

    def total(self, values: Any) -> Floats:
        return np.bincount(self.of, values, len(self.names)).astype(float)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ads:
    names: list[str]
    labels: dict[str, list[Any]]  # Each arm's id, campaign, ad set and so on, or None.
    level: Level  # The finest, where platforms differ.
    currency: str | None
    success_name: str  # In the plural.
    arm: Ints  # These have the history's rows, with or without impressions.
    day: Ints
    figures: dict[str, Floats]
    sets: Parents  # Within which the platform shares out delivery.
    holders: Parents  # Whose budget each arm spends.

    @classmethod
    def of(cls, history: pl.DataFrame) -> Self:
        arms = history.unique("arm", maintain_order=True)
        absent = [None] * arms.height
        labels = {name: arms[name].to_list() if name in arms else absent for name in _LABELS}
        names, rows = arms["arm"].to_list(), numbered(history)
        levels: tuple[Level, ...] = ("ad", "ad_set", "campaign")
        return cls(
            names=names,
            labels=labels,
            level=next(level for level in levels if level in labels["level"]),
            currency=labels["currency"][0],
            success_name=labels["success_name"][0] or "clicks",
            arm=rows["arm"].to_numpy(),
            day=rows["day"].to_numpy(),
            figures={
                name: rows[name].fill_null(0).to_numpy().astype(float)
                for name in _FIGURES
                if name in rows
            },
            sets=_parents(names, labels, [False] * len(names)),
            holders=_parents(names, labels, _spends_campaign_budget(labels)),
        )

    def before(self, day: int) -> Self:
        kept = self.day < day
        figures = {name: values[kept] for name, values in self.figures.items()}
        return replace(self, arm=self.arm[kept], day=self.day[kept], figures=figures)

    def total(self, figure: str, weights: Any = 1.0) -> Floats:
        """For each arm. 0 for a figure that the history lacks."""
        values = self.figures.get(figure, np.zeros(len(self.arm)))
        return np.bincount(self.arm, values * weights, len(self.names)).astype(float)

    def between(self, first: int, end: int) -> Any:
        return (self.day >= first) & (self.day < end)

    @cached_property
    def has_results(self) -> bool:
        return bool(np.any(self.figures.get("results", 0)))

    @cached_property
    def outcomes(self) -> Floats:
        """Each row's results. Where only revenue is known, a middling day's counts as one."""
        revenue = self.figures.get("revenue", np.zeros(len(self.arm)))
        if self.has_results or not revenue.any():
            return self.figures.get("results", np.zeros(len(self.arm)))
        return np.asarray(revenue / np.median(revenue[revenue > 0]))

    @property
    def campaigns(self) -> list[str | None]:
        rows = zip(self.names, self.labels["level"], self.labels["campaign"], strict=True)
        return [name if level == "campaign" else campaign for name, level, campaign in rows]

    def daily_budgets(self) -> Floats:
        """Each holder's budget on its last day in the history. 0 where it is not known."""
        holder, budgets = self.holders.of[self.arm], np.zeros(len(self.holders.names))
        if "daily_budget" in self.figures:
            last = np.zeros(len(budgets), dtype=np.int64)
            np.maximum.at(last, holder, self.day)
            np.maximum.at(
                budgets, holder, self.figures["daily_budget"] * (self.day == last[holder])
            )
        return budgets


def _spends_campaign_budget(labels: dict[str, list[Any]]) -> list[bool]:
    """A campaign that has a budget has it for all its ads, also those whose rows do not say."""
    campaigns = list(zip(labels["ad_platform"], labels["campaign"], strict=True))
    said = zip(campaigns, labels["budget_level"], strict=True)
    with_budget = {campaign for campaign, level in said if level == "campaign"}
    return [campaign in with_budget for campaign in campaigns]


def _parents(names: list[str], labels: dict[str, list[Any]], by_campaign: list[bool]) -> Parents:
    """An ad set goes by its own name, and by its campaign's too where another has that name."""

    def place(arm: int) -> tuple[Any, Any, Level, Any]:
        platform, campaign, ad_set, level = (
            labels[name][arm] for name in ("ad_platform", "campaign", "ad_set", "level")
        )
        if level == "campaign":
            return platform, None, "campaign", names[arm]
        ad_set = names[arm] if level == "ad_set" else ad_set
        if by_campaign[arm] or not ad_set:
            return platform, None, "campaign", campaign
        return platform, campaign, "ad_set", ad_set

    places = [place(arm) for arm in range(len(names))]
    numbers = {each: number for number, each in enumerate(dict.fromkeys(places))}
    repeated = pl.Series([name for *_, name in numbers], dtype=pl.String).is_duplicated()
    shown = [
        f"{name} ({campaign or platform})"
        if is_repeated and name and (campaign or platform)
        else name
        for is_repeated, (platform, campaign, _, name) in zip(repeated, numbers, strict=True)
    ]
    return Parents(
        np.array([numbers[each] for each in places]), shown, [each[2] for each in numbers]
    )
