"""What the user asked for, and the account as a plan for that sees it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.advice.amounts import least_budget
from rotting._planning.advice.tracking import Alert, alerts
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import weekly
from rotting._planning.model.outlook import MULTIPLES, Outlook
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.model.returns import Group, Returns
from rotting._planning.results import Goal

FULLY_SPENT = 0.8  # Of a budget. One that spends less gains nothing from being higher.
MANY = 25  # Budgets or ads. With more of them, each may matter though it is a small part.
LEAST_TO_PROTECT = 2  # Results.
WIDE_ALERT = 0.1  # Of the spend. With so much uncounted, no budget can be ranked against another.
CLEARLY_BETTER = 1.2  # One ROAS over another.
SETTLING_DAYS = 5  # That a new budget runs before it is moved again.


@dataclass(frozen=True)
class Brief:
    goal: Goal = "results"
    insist: bool = False  # On that goal, however few the results.
    target: float | None = None  # The most that one unit of the goal may cost.
    campaigns: frozenset[str] | None = None

    def covers(self, ads: Ads) -> Flags:
        return np.array([not self.campaigns or each in self.campaigns for each in ads.campaigns])


@dataclass(frozen=True, eq=False)
class Situation:
    outlook: Outlook
    brief: Brief
    within: Flags  # The arms of one currency, or fewer.
    _returns: dict[Goal, Returns] = field(default_factory=dict, init=False)

    @property
    def ads(self) -> Ads:
        return self.outlook.ads

    @cached_property
    def chosen(self) -> Flags:
        return self.within & self.brief.covers(self.ads)

    @cached_property
    def currency(self) -> str | None:
        currency: str | None = self.ads.labels["currency"][self.within.argmax()]
        return currency

    @cached_property
    def running(self) -> Flags:
        return self.outlook.findings.running & self.chosen

    @cached_property
    def returns(self) -> Returns:
        """Unless the user chose the goal, cheap results do not beat larger orders."""
        goal, insist = self.brief.goal, self.brief.insist
        returns = Returns.of(self.outlook, goal, insist=insist, by_value=not insist)
        return returns.only(self.chosen)

    def returns_for(self, goal: Goal) -> Returns:
        if all(group.goal == goal for group in self.returns.groups):
            return self.returns
        if goal not in self._returns:
            returns = Returns.of(self.outlook, goal, insist=self.brief.insist)
            self._returns[goal] = returns.only(self.chosen)
        return self._returns[goal]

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
        """Ads that are not to be cut, as the figure that they are judged by may wrong them."""
        outlook, ads, protected = self.outlook, self.ads, self.untracked.copy()

        def beat_the_rest(arms: Flags, earned: Floats, rows: Flags | bool) -> Flags:
            count, own, cost = (
                outlook.by_arm(each * rows) for each in (ads.outcomes, earned, outlook.cost)
            )
            is_better = own * cost[arms].sum() > own[arms].sum() * cost
            return np.asarray(arms & is_better & (count >= LEAST_TO_PROTECT))

        for group in self.groups:
            if group.goal == "clicks" != self.brief.goal:  # Its few results came cheap.
                protected |= beat_the_rest(group.arms, ads.outcomes, True)
            if self._minds_roas:  # Its results are dear, but so is what it sells.
                protected |= beat_the_rest(group.arms, ads.figures["revenue"], self._lately)
        return protected

    def roas(self, owner: Ints, arms: Flags | bool = True) -> Floats:
        """Each owner's over the last four weeks, as a marketer would look it up.

        No money moves to a clearly lower one. All are 0 if the user chose the goal.
        """
        revenue, cost = (np.bincount(owner, each * arms) for each in self.sales)
        return divide(revenue, cost)

    @cached_property
    def sales(self) -> tuple[Floats, Floats]:
        """Each ad's revenue and cost, for `roas`."""
        rows = self._lately * self._minds_roas
        return self.ads.total("revenue", rows), self.outlook.by_arm(self.outlook.cost * rows)

    @property
    def _minds_roas(self) -> bool:
        return "revenue" in self.ads.figures and not self.brief.insist

    @cached_property
    def _lately(self) -> Flags:
        return self.ads.day >= self.outlook.panel.days - 4 * WEEK

    @cached_property
    def alerts(self) -> list[Alert]:
        """Whoever plans for clicks does not miss results."""
        kinds = [group.kind for group in self.groups if self.brief.goal != "clicks"]
        found = (alert for kind in kinds for alert in alerts(self.outlook, kind))
        return [alert for alert in found if (alert.arms & self.running).any()]

    @cached_property
    def untracked(self) -> Flags:
        return np.asarray(np.any([self.chosen & False, *(each.arms for each in self.alerts)], 0))

    @property
    def has_wide_alert(self) -> bool:
        cost = self.returns.cost
        return bool(cost @ self.untracked > WIDE_ALERT * cost.sum())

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
        """For each holder of a budget: last week's, or since its budget changed in that week."""
        holders, end, days = self.ads.holders, self.outlook.panel.whole_days, self._days_at_budget
        since = (self.ads.day >= end - days[holders.of[self.ads.arm]]) & self.last_week
        spend = holders.total(self.ads.total("spend", since) * self.chosen)
        usual = self.weekly("spend", holders.of) / WEEK
        held = self.outlook.panel.days_among_last(days)
        daily = divide(spend, held * (days > 0) * (days < WEEK), usual)
        # What shows no spend is costed at the usual price.
        return np.where(daily > 0, daily, holders.total(self.returns.cost) / WEEK)

    @cached_property
    def unchanged(self) -> Floats:
        """Each ad's multiple of its pace if nothing is changed: a budget goes on being spent,
        whichever of its ads have stopped or begun."""
        holders, cost = self.ads.holders, self.returns.cost
        if not self.outlook.has_spend:
            return np.ones(len(cost))
        runs_for = np.zeros(len(holders.names))
        np.maximum.at(runs_for, holders.of, self.outlook.part_of_week * self.running)
        daily = np.where(self.just_lowered, self.binding, self.daily_spend)
        multiple = divide(WEEK * daily * runs_for, holders.total(cost), 1.0)
        is_known = holders.named & (multiple > 0) & (holders.total(self.outlook.unpriced) == 0)
        return np.where(is_known, np.minimum(multiple, MULTIPLES[-1]), 1.0)[holders.of]

    @cached_property
    def ending(self) -> Flags:
        """Whether all of each holder's ads are set to end within the week."""
        return ~(self.ads.holders.total(self.running & (self.outlook.part_of_week == 1)) > 0)

    @cached_property
    def least_budgets(self) -> Floats:
        ads, holders = self.ads, self.ads.holders
        running_sets = ads.sets.first_arms[ads.sets.total(self.running) > 0]
        counts = np.bincount(holders.of[running_sets], minlength=len(holders.names))
        return np.array(
            [
                least_budget(ads.labels["exported_from"][arm], self.currency, level, count)
                for arm, level, count in zip(
                    holders.first_arms, holders.levels, counts, strict=True
                )
            ]
        )

    @cached_property
    def daily_budgets(self) -> Floats:
        return self.ads.daily_budgets()

    @cached_property
    def _days_at_budget(self) -> Ints:
        """The whole days for which each holder has had its budget. Many if none is known."""
        ads, days = self.ads, np.full(len(self.daily_budgets), -WEEK)
        holder, budget = ads.holders.of[ads.arm], ads.figures.get("daily_budget")
        if budget is not None:
            other = (budget > 0) & ~np.isclose(budget, self.daily_budgets[holder], rtol=0.02)
            np.maximum.at(days, holder[other], ads.day[other] + 1)
        return np.asarray(self.outlook.panel.whole_days - days)

    @cached_property
    def settling(self) -> Flags:
        """Whether each holder's budget is too new for its effect to be known."""
        return self.just_lowered | (self._days_at_budget < SETTLING_DAYS)

    @cached_property
    def just_lowered(self) -> Flags:
        ads, end, budgets = self.ads, self.outlook.panel.whole_days, self.daily_budgets
        latest = ads.holders.total(ads.total("spend", ads.between(end - 1, end)))
        earlier = self.weekly("spend", ads.holders.of) / WEEK
        # Many exports give today's budget for every day. Then only the spend shows a cut.
        shown_by_spend = (earlier > 1.4 * budgets) & (latest < 1.1 * budgets)
        is_new = self._days_at_budget < SETTLING_DAYS
        return np.asarray(shown_by_spend | (is_new & (earlier > budgets)))

    @cached_property
    def binding(self) -> Floats:
        """The daily amount from which a lower budget must start, to lower the spend."""
        budgets = self.daily_budgets
        return np.where(budgets > 0, np.minimum(budgets, self.daily_spend), self.daily_spend)

    @cached_property
    def has_room(self) -> Flags:
        """Whether each holder would spend more with a higher budget."""
        return self.daily_spend >= FULLY_SPENT * np.maximum(self.daily_budgets, self.least_budgets)

    @property
    def at_least_budget(self) -> Flags:
        return self.binding <= 1.05 * self.least_budgets

    def yardstick(self, parts: Floats) -> float:
        """The weekly cost against which a change to one of these parts is large or small."""
        return float(parts.sum() * min(1, divide(MANY, np.count_nonzero(parts))))
