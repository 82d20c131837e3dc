"""What the user asked for, and the account as a plan for that sees it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rotting._curves import Floats
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import weekly
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.model.returns import Group, Returns
from rotting._planning.results import Goal

FULLY_SPENT = 0.8  # Of a budget. One that spends less gains nothing from being higher.
MANY = 25  # Budgets or ads. With more of them, each may matter though it is a small part.
LEAST_TO_PROTECT = 2  # Results.


@dataclass(frozen=True)
class Brief:
    goal: Goal = "results"
    insist: bool = False  # On that goal, however few the results.
    target: float | None = None  # The most that one unit of the goal may cost.
    campaigns: frozenset[str] | None = None


@dataclass(frozen=True, eq=False)
class Situation:
    outlook: Outlook
    brief: Brief

    @property
    def ads(self) -> Ads:
        return self.outlook.ads

    @cached_property
    def chosen(self) -> Flags:
        wanted = self.brief.campaigns
        return np.array([wanted is None or each in wanted for each in self.ads.campaigns])

    @cached_property
    def running(self) -> Flags:
        return self.outlook.findings.running & self.chosen

    @cached_property
    def returns(self) -> Returns:
        return self.returns_for(self.brief.goal)

    def returns_for(self, goal: Goal) -> Returns:
        return Returns.of(self.outlook, goal, insist=self.brief.insist).only(self.chosen)

    @cached_property
    def groups(self) -> list[Group]:
        """Those with running ads, the one that costs most first."""
        running = [group for group in self.returns.groups if self.running[group.arms].any()]
        return sorted(running, key=lambda group: -self.returns.cost[group.arms].sum())

    def target_of(self, group: Group) -> float | None:
        """One cost cannot suit both visits and sales, so it is that of the largest kind."""
        alike = [each for each in self.groups if each.goal == self.brief.goal]
        if group not in alike:
            return None
        main = alike[0]
        is_across = group.kind.platform != main.kind.platform and not group.kind.apart
        fits = group.unit == main.unit or (is_across and "results" in (group.unit, main.unit))
        return self.brief.target if fits else None

    @cached_property
    def protected(self) -> Flags:
        """Ads that are judged by clicks for want of results, but whose few results came cheap."""
        outlook, protected = self.outlook, np.zeros(len(self.chosen), dtype=bool)
        results, cost = outlook.by_arm(self.ads.outcomes), outlook.by_arm(outlook.cost)
        for group in self.groups:
            if group.goal == "clicks" != self.brief.goal:
                is_cheap = results * cost[group.arms].sum() > results[group.arms].sum() * cost
                protected |= group.arms & is_cheap & (results >= LEAST_TO_PROTECT)
        return protected

    @cached_property
    def last_week(self) -> Flags:
        """Of the history's rows."""
        end = self.outlook.panel.whole_days
        return np.asarray(self.ads.between(end - WEEK, end))

    def weekly(self, figure: str, owner: np.ndarray) -> Floats:
        """A week of this figure at last week's rate, for each owner of arms."""
        panel = self.outlook.panel
        totals = np.bincount(owner, self.ads.total(figure, self.last_week) * self.chosen)
        first_day = np.full(len(totals), np.inf)
        np.minimum.at(
            first_day, owner[panel.arm], np.where(self.chosen[panel.arm], panel.day, np.inf)
        )
        return weekly(panel, totals.astype(float), first_day)

    @cached_property
    def daily_spend(self) -> Floats:
        """For each holder of a budget."""
        return self.weekly("spend", self.ads.holders.of) / WEEK

    @cached_property
    def daily_budgets(self) -> Floats:
        return self.ads.daily_budgets()

    @cached_property
    def binding(self) -> Floats:
        """The daily amount from which a lower budget must start, to lower the spend."""
        budgets = self.daily_budgets
        return np.where(budgets > 0, np.minimum(budgets, self.daily_spend), self.daily_spend)

    @cached_property
    def has_room(self) -> Flags:
        """Whether each holder would spend more with a higher budget."""
        return self.daily_spend >= FULLY_SPENT * self.daily_budgets

    def yardstick(self, parts: Floats) -> float:
        """The weekly cost against which a change to one of these parts is large or small."""
        return float(parts.sum() * min(1, divide(MANY, np.count_nonzero(parts))))
