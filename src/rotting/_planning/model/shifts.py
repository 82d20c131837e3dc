"""Whether what some ads bring for their money has moved beyond noise, and through what.

An earlier week is turned into the last one a step at a time: its spend is shared out as last
week's was, then bought at last week's prices, and so on. Each step changes the log of the return
by some amount, and these add up to the whole move.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._planning.model.conversion import ORDER_SPREAD
from rotting._planning.model.kalman import WEAR
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.results import Cause, Goal

WEEKS = 12  # That show the account's own noise.
BASE_WEEKS = 4
USUAL_NOISE, USUAL_WEEKS = 0.06, 4  # Of the log of a week's return beyond chance, and its weight.
# Standard errors: of the return, or of the cost of a click where the return goes the same way.
SURE, SURE_OF_CLICKS, SAME_WAY = 2.5, 3.0, 1.3
LEAST_MOVE = np.log(1.2)
NEW = 0.1  # An ad that had less than this part of its later spend is new to the mix.


class Week(NamedTuple):
    """Each arm's figures."""

    spend: Floats
    impressions: Floats
    clicks: Floats
    results: Floats
    units: Floats  # Results, or their revenue.
    due: Floats  # The clicks whose results have had time to be reported.
    worn: Floats  # The log of the click rate that wear has taken, times the impressions.


@dataclass(frozen=True, eq=False)
class Weeks:
    """Of some ads of one kind. Week 0 is the last whole one, and 1 the one before it."""

    outlook: Outlook
    arms: Flags
    goal: Goal

    @cached_property
    def _figures(self) -> Floats:
        """[figure, week, arm]"""
        outlook, ads, panel = self.outlook, self.outlook.ads, self.outlook.panel
        weeks, count = min(panel.whole_days // WEEK, WEEKS), int(self.arms.sum())
        place = np.cumsum(self.arms) - 1

        def by_week(arm: np.ndarray, day: np.ndarray, values: Floats) -> Floats:
            week = (panel.whole_days - 1 - day) // WEEK
            kept = self.arms[arm] & (week >= 0) & (week < weeks)
            sums = np.bincount((week * count + place[arm])[kept], values[kept], weeks * count)
            return sums.reshape(weeks, count).astype(float)

        clicks = ads.figures["exposure"]
        results = clicks if self.goal == "clicks" else ads.outcomes
        units = ads.figures["revenue"] if self.goal == "revenue" else results
        reported = 1.0 if self.goal == "clicks" else outlook.lags.reported(ads, if_seen=True)
        rows = ads.figures["spend"], ads.figures["impressions"], clicks, results, units
        wear = outlook.posterior.state[:, WEAR] * outlook.findings.wearing
        worn = wear[panel.arm] * outlook.posterior.shape(panel.age) * panel.impressions
        return np.array(
            [
                *(by_week(ads.arm, ads.day, each) for each in (*rows, clicks * reported)),
                by_week(panel.arm, panel.day, worn),
            ]
        )

    def __getitem__(self, week: int) -> Week:
        return Week(*self._figures[:, week])

    @cached_property
    def totals(self) -> Week:
        """Each figure by week."""
        return Week(*self._figures.sum(axis=2))

    @cached_property
    def returns(self) -> Floats:
        """Each week's units for its money. 0 where it has none to compare."""
        totals = self.totals
        return divide(totals.units, totals.spend * (totals.clicks > 0))

    def moved_since(self) -> int | None:
        """The week from which the last one differs beyond noise: of the two before it, the nearer,
        unless the move had begun by then."""
        returns, found = self.returns, {}
        for week in (1, 2):
            if week < len(returns) and returns[0] and returns[week] and self._is_news(week):
                found[week] = abs(np.log(returns[0] / returns[week]))
        # A fall over two weeks is stale news if the last of them brought a rise.
        if 2 in found and returns[1]:
            latest = np.log(returns[0] / returns[1]) * np.sign(returns[0] - returns[2])
            if latest < -LEAST_MOVE:
                del found[2]
        return next(
            (week for week, size in found.items() if size > 0.8 * max(found.values())), None
        )

    def _is_news(self, week: int) -> bool:
        totals = self.totals
        move, error = self._against_base(week, totals.units, totals.results / self._order_variance)
        own = np.log(self.returns[0] / self.returns[week])
        if min(abs(move), own * np.sign(move)) < LEAST_MOVE:
            return False
        lag = self.outlook.lags.of_arm(int(self.arms.argmax()))
        may_be_late = move < 0 and self.goal != "clicks" and lag.may_explain_a_fall
        if abs(move) > SURE * error and not may_be_late:
            return True
        # Clicks are many, and never late.
        of_clicks, its_error = self._against_base(week, totals.clicks, totals.clicks)
        is_clear = of_clicks * np.sign(move) > max(SURE_OF_CLICKS * its_error, LEAST_MOVE)
        return bool(is_clear and abs(move) > SAME_WAY * error)

    def _against_base(self, week: int, units: Floats, counts: Floats) -> tuple[float, float]:
        """The log of last week's units for the money over those of some weeks from `week` back,
        and its standard error: that of the counts, and what earlier weeks showed beyond it."""
        spend, base = self.totals.spend, slice(week, week + BASE_WEEKS)
        move = float(np.log(units[0] / spend[0] * spend[base].sum() / units[base].sum()))
        earlier = week + np.flatnonzero(((units > 0) & (counts > 0) & (spend > 0))[week:])
        chance = 1 / counts[earlier]
        chance = (chance[1:] + chance[:-1]) / 2
        beyond = np.diff(np.log(units[earlier] / spend[earlier])) ** 2 / 2 - chance
        # A week of few results says little of the noise beyond chance.
        say = (USUAL_NOISE**2 / (USUAL_NOISE**2 + chance)) ** 0.5
        noise = (say @ beyond + USUAL_WEEKS * USUAL_NOISE**2) / (say.sum() + USUAL_WEEKS)
        noise = max(noise, USUAL_NOISE**2 / 2) * (1 + 1 / np.count_nonzero(spend[base]))
        expected = counts[base].sum() * spend[0] / spend[base].sum()
        variance = divide(1, np.sqrt(counts[0] * expected), np.inf) + divide(1, counts[base].sum())
        return move, float(np.sqrt(variance + noise))

    @cached_property
    def _order_variance(self) -> float:
        """How many times noisier revenue is than its count of orders."""
        if self.goal != "revenue":
            return 1.0
        ads = self.outlook.ads
        rows = self.arms[ads.arm] & (ads.outcomes > 0)
        orders, revenue = ads.outcomes[rows], ads.figures["revenue"][rows]
        usual = divide(revenue.sum(), orders.sum(), 1.0)
        squares = ((divide(revenue, usual) - orders) ** 2 / np.maximum(orders, 1)).sum()
        return float(1 + (squares + 10 * ORDER_SPREAD**2) / (len(orders) + 10))

    def steps(self, first: int, last: int) -> tuple[dict[Cause, float], float]:
        """The log of the return of week `last` over that of `first`, in parts. And, of the part
        of the click rate, what wear accounts for."""
        before, after = self[first], self[last]
        is_new = before.spend < NEW * after.spend

        def rate(above: str, below: str, steadied_by: float) -> Floats:
            """Each ad's in the earlier week, drawn towards all ads'. A new ad brings its own."""
            top, bottom = getattr(before, above), getattr(before, below)
            usual = float(divide(top.sum(), bottom.sum()))
            weight = divide(steadied_by, usual)
            own = divide(getattr(after, above), getattr(after, below), usual)
            return np.where(is_new, own, divide(top + weight * usual, bottom + weight, usual))

        value = rate("units", "results", 2 * before.units.sum() / max(before.results.sum(), 1e-9))
        per_due = rate("results", "due", 1) * value
        per_click = per_due * divide(before.due, before.clicks, 1.0)
        per_impression = rate("clicks", "impressions", 5) * per_click
        per_spend = (
            np.where(
                is_new,
                divide(after.impressions, after.spend),
                divide(before.impressions, before.spend),
            )
            * per_impression
        )
        # Steadied rates do not quite give the earlier week back, so they are scaled until they do.
        scale = divide(before.units.sum(), before.spend @ per_spend, 1.0) ** ~is_new
        reached: dict[Cause, Floats] = {
            "mix": after.spend * per_spend * scale,
            "price": after.impressions * per_impression * scale,
            "click_rate": after.clicks * per_click * scale,
            "late_results": after.due * per_due * scale,
            "conversion_rate": after.results * value,
            "order_value": after.units,
        }
        sums = [self.returns[first] * after.spend.sum()]
        sums += [float(each.sum()) for each in reached.values()]
        for at in range(1, len(sums)):  # A step that leaves nothing is taken with the next.
            sums[at] = sums[at] or sums[at - 1]
        worn = divide(after.worn, after.impressions) - divide(before.worn, before.impressions)
        kept = divide(reached["price"] @ np.exp(-worn * ~is_new), reached["price"].sum(), 1.0)
        return dict(zip(reached, np.diff(np.log(sums)).tolist(), strict=True)), float(np.log(kept))

    def behind(self, first: int) -> tuple[Floats, Floats]:
        """Each ad's part in the move of the return since week `first`, and in last week's spend."""
        before, after, usual = self[first], self[0], self.returns[first]
        over = [(each.units - usual * each.spend) / each.spend.sum() for each in (before, after)]
        return (over[1] - over[0]) / (self.returns[0] - usual), after.spend / after.spend.sum()
