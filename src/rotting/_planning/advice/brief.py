"""What the user asked for, and the account as a plan for that sees it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import weekly
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.model.returns import Group, Returns
from rotting._planning.results import Goal

FULLY_SPENT = 0.8  # Of a budget. One that spends less gains nothing from being higher.
MANY = 25  # Budgets or ads. With more of them, each may matter though it is a small part.
LEAST_TO_PROTECT = 2  # Results.
MISSING_RESULTS = 7  # Due with none at all counted: likelier a fault in tracking than in the ads.
SETTLING_DAYS = 5  # That a new budget runs before it is moved again.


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
    _returns: dict[Goal, Returns] = field(default_factory=dict, init=False)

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
        outlook, ads, protected = self.outlook, self.ads, np.zeros(len(self.chosen), dtype=bool)

        def beat_the_rest(arms: Flags, earned: Floats, rows: Flags | bool) -> Flags:
            count, own, cost = (
                outlook.by_arm(each * rows) for each in (ads.outcomes, earned, outlook.cost)
            )
            is_better = own * cost[arms].sum() > own[arms].sum() * cost
            return np.asarray(arms & is_better & (count >= LEAST_TO_PROTECT))

        for group in self.groups:
            if group in self.uncounted:
                protected |= group.arms
            elif group.goal == "clicks" != self.brief.goal:  # Its few results came cheap.
                protected |= beat_the_rest(group.arms, ads.outcomes, True)
            elif group.goal == "results" and "revenue" in ads.figures and not self.brief.insist:
                # Its results are dear, but so is what it sells.
                lately = ads.day >= outlook.panel.days - 4 * WEEK
                protected |= beat_the_rest(group.arms, ads.figures["revenue"], lately)
        return protected

    @cached_property
    def uncounted(self) -> dict[Group, int]:
        """The groups whose results have all stopped at once, and the day of their last."""
        outlook, ads, found = self.outlook, self.ads, {}
        for group in self.groups:
            own = group.arms[ads.arm]
            last = int(ads.day.max(where=own & (ads.outcomes > 0), initial=-1))
            if group.goal != "clicks" and 0 <= last < outlook.panel.days - 2:
                cost, before = outlook.cost * outlook.reported, ads.between(last - 27, last + 1)
                # Each ad at its own rate: those that sold may simply have been paused.
                sold, paid = (outlook.by_arm(each * before) for each in (ads.outcomes, cost))
                due = outlook.by_arm(cost * own * (ads.day > last)) @ divide(sold, paid)
                if due >= MISSING_RESULTS:
                    found[group] = last
        return found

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
        return divide(spend, days * (days < WEEK), usual)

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
        return self.daily_spend >= FULLY_SPENT * self.daily_budgets

    def yardstick(self, parts: Floats) -> float:
        """The weekly cost against which a change to one of these parts is large or small."""
        return float(parts.sum() * min(1, divide(MANY, np.count_nonzero(parts))))
