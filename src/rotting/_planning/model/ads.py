"""The ads' names, their places in the account, and what they spent and brought."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from rotting._curves import Floats, Ints
from rotting._planning.model.panel import Flags, numbered
from rotting._planning.model.parents import Holders, Parents, ad_sets, budget_holders, creatives
from rotting._planning.results import Level

_LABELS = (
    *("id", "campaign", "ad_set", "result_kind", "level", "currency", "success_name"),
    *("ad_platform", "budget_level", "budget_period", "name", "exported_from", "shared_budget"),
    *("attribution", "results_differ", "other_objective"),
)
_FIGURES = (
    *("impressions", "successes", "exposure", "spend", "results", "revenue", "reach"),
    "daily_budget",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ads:
    names: list[str]
    labels: dict[str, list[Any]]  # Each arm's id, campaign, ad set and so on, or None.
    level: Level  # The finest, where platforms differ.
    success_name: str  # In the plural.
    arm: Ints  # These have the history's rows, with or without impressions.
    day: Ints
    figures: dict[str, Floats]
    sets: Parents  # Within which the platform shares out delivery.
    holders: Holders  # Whose budget each arm spends.
    creatives: Parents
    has_clicks: Flags
    expects_results: Flags  # It is there to sell, and the export has a column of results for it.
    ends: Floats  # Its last day by its schedule: infinite without one, and -inf if switched off.

    @classmethod
    def of(cls, history: pl.DataFrame) -> Self:
        arms = history.unique("arm", maintain_order=True)
        absent = [None] * arms.height
        labels = {name: arms[name].to_list() if name in arms else absent for name in _LABELS}
        names, rows = arms["arm"].to_list(), numbered(history)
        levels: tuple[Level, ...] = ("ad", "ad_set", "campaign")
        arm, day = rows["arm"].to_numpy(), rows["day"].to_numpy()
        figures = {
            name: rows[name].fill_null(0).to_numpy().astype(float)
            for name in _FIGURES
            if name in rows
        }
        is_counted = rows["results"].is_not_null().to_numpy() if "results" in rows else arm < 0
        ends = np.full(len(names), np.inf)
        if "ends" in arms:
            days = (arms["ends"] - history.select(pl.min("day")).item()).dt.total_days()
            ends = days.cast(pl.Float64).fill_null(np.inf).to_numpy(writable=True)
        if "switched_off" in arms:
            ends[arms["switched_off"].fill_null(False).to_numpy()] = -np.inf
        sells = np.array([not each for each in labels["other_objective"]])
        return cls(
            names=names,
            labels=labels,
            level=next(level for level in levels if level in labels["level"]),
            success_name=labels["success_name"][0] or "clicks",
            arm=arm,
            day=day,
            figures=figures,
            sets=ad_sets(names, labels),
            holders=budget_holders(names, labels, arm, day, figures),
            creatives=creatives(labels),
            has_clicks=np.bincount(arm, rows["has_clicks"].to_numpy()) > 0,
            expects_results=(np.bincount(arm, is_counted) > 0) & sells,
            ends=ends,
        )

    def before(self, day: int) -> Self:
        """A status is that of the day of the export, and says nothing of an earlier one."""
        kept = self.day < day
        figures = {name: values[kept] for name, values in self.figures.items()}
        ends = np.where(np.isneginf(self.ends), np.inf, self.ends)
        return replace(self, arm=self.arm[kept], day=self.day[kept], figures=figures, ends=ends)

    def sharing(self, *labels: str) -> dict[tuple[Any, ...], Flags]:
        """The arms with each value of these labels."""
        keys = list(zip(*(self.labels[each] for each in labels), strict=True))
        return {key: np.array([each == key for each in keys]) for key in dict.fromkeys(keys)}

    @cached_property
    def each(self) -> Parents:
        """Every arm as a parent of its own."""
        return Parents(np.arange(len(self.names)), list(self.names), self.labels["level"])

    @cached_property
    def accounts(self) -> list[Flags]:
        """The arms of each platform and currency."""
        return list(self.sharing("ad_platform", "currency").values())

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
        # One ad set's budget says nothing of their sum.
        return np.where(np.array(self.holders.forms) == "ad_sets", 0, budgets)
