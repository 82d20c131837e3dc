"""All that the days up to some date say about the week after it, whatever the goal."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._planning.model.ads import Ads
from rotting._planning.model.conversion import WEEKS, conversion, large_week, order_value
from rotting._planning.model.findings import Findings
from rotting._planning.model.kalman import CROWDING
from rotting._planning.model.kinds import Kind, kinds_of
from rotting._planning.model.lag import Lags
from rotting._planning.model.panel import WEEK, Flags, Panel, divide
from rotting._planning.model.posterior import Belief, Posterior
from rotting._planning.model.rules import SPANS, Leaning, recent_rates

TOO_MANY_FOR_FREE = 100  # Impressions. The spend on fewer may round to 0.
RESULTS_TO_JUDGE = 3  # Seen or to be expected, for an ad without clicks.
HALF_LIFE = 28  # Days, for the value of orders.
MOST_VARIANCE = 9  # Of a log. It already says that nothing is known.
LAST_DAYS = 3  # They count extra in the volume to expect.
# The volumes, as multiples of an ad's own, that its past can speak for.
MULTIPLES = np.linspace(0, 3, 61)


class Yields(NamedTuple):
    """Each ad's results for a unit of cost, next week."""

    mean: Floats
    variance: Floats  # Of its log,
    noise: Floats  # and what one week's outcome adds to that.
    saturation: Floats  # How fast results for a click fall with the log of its cost.
    forecasts: Floats  # The model's and the rules', of which `mean` is a mix.


@dataclass(frozen=True, eq=False)
class Outlook:
    ads: Ads
    posterior: Posterior
    lags: Lags  # Of the whole export: by now, more of an earlier date's results have come.
    on_clicks: Leaning
    on_results: Leaning

    @property
    def panel(self) -> Panel:
        return self.posterior.panel

    @cached_property
    def findings(self) -> Findings:
        """With what the export says beyond clicks: status, end dates and creatives."""
        ads, own = self.ads, Findings.of(self.posterior)
        evidence, results = own.evidence.copy(), self.results
        cost, pooled = self.by_arm(self.cost), np.zeros(len(ads.names))
        for kind in self.kinds:
            at = kind.arms & ~ads.has_clicks
            due = cost[at] * divide(results[at].sum(), cost[at].sum())
            evidence[at] = np.maximum(results[at], due) / RESULTS_TO_JUDGE
            pooled[kind.arms] = ads.creatives.total(evidence * kind.arms)[ads.creatives.of][
                kind.arms
            ]
        return replace(
            own,
            pace=own.pace * self.part_of_week,
            evidence=evidence,
            has_rate=own.has_rate & ads.has_clicks,
            judged=own.is_week_old & (pooled >= 1) & ~self.unbilled,
            declining=own.declining & ads.has_clicks,
            wearing=own.wearing & ads.has_clicks,
        )

    @cached_property
    def part_of_week(self) -> Floats:
        """How much of next week each ad is set to run for."""
        return np.asarray(np.clip(self.ads.ends - (self.panel.days - 1), 0, WEEK) / WEEK)

    @cached_property
    def kinds(self) -> list[Kind]:
        return kinds_of(self.ads)

    @cached_property
    def coming(self) -> Belief:
        """Next week's click rate if each ad keeps its pace."""
        return self.posterior.over(self._pace, WEEK)

    @cached_property
    def rate(self) -> Floats:
        return np.asarray(self.on_clicks.weights @ [self.coming.rate, *recent_rates(self.panel)])

    @cached_property
    def rate_forecasts(self) -> tuple[Floats, Floats]:
        """Next week's click rate with its volume unknown, by the model and the rules, and the
        variance of its log odds."""
        panel = self.panel
        last_days = (panel.day >= panel.whole_days - LAST_DAYS) & (panel.day < panel.whole_days)
        last_week = panel.total(panel.impressions * panel.in_week(panel.whole_days))
        volume = (last_week + panel.total(panel.impressions * last_days) * WEEK / LAST_DAYS) / 2
        belief, doubt = self.posterior.at_any_volume(np.where(volume > 0, volume, self._pace))
        return np.array([belief.rate, *recent_rates(panel)]), belief.variance + doubt

    @cached_property
    def next_week(self) -> Belief:
        forecasts, variance = self.rate_forecasts
        return Belief.around(self.on_clicks.weights @ forecasts, variance)

    @cached_property
    def clicks_by_volume(self) -> Floats:
        """[multiple, arm]"""
        volumes = np.outer(MULTIPLES, self.findings.pace)
        return np.asarray(volumes * self.posterior.over(volumes, WEEK).rate)

    @property
    def volume_doubt(self) -> Floats:
        return np.sqrt(self.posterior.covariance[:, CROWDING, CROWDING])

    @cached_property
    def has_spend(self) -> bool:
        return bool(self._last_week_bought[0].any())

    @cached_property
    def price(self) -> Floats:
        """An impression's cost in the ad's last week: the account's if it shows none."""
        if not self.has_spend:
            return np.ones(self.panel.arms)
        spend, shown = self._last_week_bought
        usual = np.ones(self.panel.arms)
        for arms in self.ads.sharing("currency").values():
            usual[arms] = divide(spend[arms].sum(), shown[arms & (spend > 0)].sum(), 1.0)
        # A few impressions' spend is mostly rounding, so ten at the usual price are added.
        return np.where(spend > 0, (spend + 10 * usual) / (shown + 10), usual)

    @property
    def unpriced(self) -> Flags:
        spend, shown = self._last_week_bought
        is_free = (spend == 0) & (shown >= TOO_MANY_FOR_FREE) & self.has_spend
        return np.asarray(is_free & ~self.unbilled)

    @cached_property
    def unbilled(self) -> Flags:
        """Ads that have had neither clicks nor spend: where clicks are paid for, they are free."""
        ads = self.ads
        is_idle = (ads.total("spend") == 0) & (ads.total("successes") == 0)
        return np.asarray(is_idle & ads.has_clicks & self.has_spend)

    @cached_property
    def week_cost(self) -> Floats:
        """Of each ad at its present pace."""
        return np.asarray(self.findings.pace * self.price * ~self.unbilled)

    @cached_property
    def cost(self) -> Floats:
        """Of each of the history's rows."""
        spend = self.ads.figures["spend"] if self.has_spend else 0
        priced = self.has_spend & ~self.unpriced[self.ads.arm]
        return np.where(priced, spend, self.ads.figures["impressions"] * self.price[self.ads.arm])

    @cached_property
    def reported(self) -> Floats:
        return self.lags.reported(self.ads)

    @cached_property
    def results(self) -> Floats:
        """Each ad's, in all."""
        return self.by_arm(self.ads.outcomes)

    def by_arm(self, rows: Any) -> Floats:
        return np.bincount(self.ads.arm, rows, self.panel.arms).astype(float)

    def recent_yields(self, reported: Any = 1.0) -> list[Floats]:
        """The rules: last week's results for the cost, and the last 28 days'.

        Each is steadied by one result, at the cost of the longer span or else of the whole kind.
        """
        ago, cost = self.panel.days - self.ads.day, self.cost * reported
        results, spent = self.by_arm(self.ads.outcomes), self.by_arm(cost)
        steady = np.ones(self.panel.arms)
        for kind in self.kinds:
            steady[kind.arms] = divide(results[kind.arms].sum() + 0.5, spent[kind.arms].sum(), 1.0)
        yields = []
        for days in reversed(SPANS):
            results, spent = (
                self.by_arm(each * (ago <= days)) for each in (self.ads.outcomes, cost)
            )
            steady = (results + 1) / (spent + 1 / steady)
            yields.append(steady)
        return yields[::-1]

    @cached_property
    def yields(self) -> Yields:
        ads, panel = self.ads, self.panel
        # Half the clicks are fitted ones, as a result can come without a click.
        clicks = (panel.successes + self.findings.path.rate * panel.impressions) / 2
        clicks = self._by_week(clicks, panel)
        results, cost = self._by_week(ads.outcomes, ads), self._by_week(self.cost, ads)
        reported = divide(self._by_week(self.cost * self.reported, ads), cost, 1.0)
        ago = np.minimum(panel.days - 1 - ads.day, WEEKS * WEEK)
        recency = np.zeros((WEEKS * WEEK + 1, panel.arms))
        np.add.at(recency, (ago, ads.arm), self.cost * 0.5 ** (ago / HALF_LIFE))

        rules = self.recent_yields(self.reported)
        mean, variance, noise = rules[-1].copy(), np.ones(panel.arms), np.zeros(panel.arms)
        saturation, click_cost = np.zeros(panel.arms), self.price / self.next_week.rate
        # The clicks of an unusually small week do not stay as cheap, or as dear, at the usual size.
        say = np.minimum(cost[-1] / large_week(cost[-4:]), 1)
        lately = divide(cost[-4:].sum(axis=0), clicks[-4:].sum(axis=0))
        click_cost = click_cost**say * np.where(lately > 0, lately, click_cost) ** (1 - say)
        for kind in self.kinds:
            at = kind.arms & (clicks.sum(axis=0) > 0)
            if at.any() and cost[:, at].any():
                weeks = (each[:, at] for each in (results, clicks, cost, reported))
                found = conversion(
                    *weeks, next_click_cost=click_cost[at], creative=ads.creatives.of[at]
                )
                mean[at], noise[at] = found.per_click / click_cost[at], found.noise
                saturation[at] = found.saturation
                lag = self.lags.of_arm(int(at.argmax()))
                variance[at] = found.variance + lag.doubt(recency[:, at], panel.days) ** 2
                variance[at] += found.follows_clicks**2 * self.coming.variance[at]
        forecasts, variance = np.array([mean, *rules]), np.minimum(variance, MOST_VARIANCE)
        return Yields(self.on_results.weights @ forecasts, variance, noise, saturation, forecasts)

    @cached_property
    def order_value(self) -> tuple[Floats, Floats]:
        """Each ad's revenue for a result, and the variance of its log. 0 for a kind with none."""
        ads, (value, variance) = self.ads, np.zeros((2, self.panel.arms))
        fading = 0.5 ** ((self.panel.days - 1 - ads.day) / HALF_LIFE)
        for kind in self.kinds if "revenue" in ads.figures else ():
            rows = kind.arms[ads.arm]
            results, revenue = ads.outcomes[rows], ads.figures["revenue"][rows]
            if results.any() and revenue.any():
                found = order_value(ads.arm[rows], results, revenue, fading[rows], self.panel.arms)
                value[kind.arms], variance[kind.arms] = (each[kind.arms] for each in found)
        return value, variance

    @cached_property
    def _pace(self) -> Floats:
        """An ad that has stopped would come back at the pace that it had."""
        pace = divide(self.findings.pace, self.part_of_week)
        return np.where(pace > 0, pace, WEEK * self.posterior.crowding.pace)

    @cached_property
    def _last_week_bought(self) -> tuple[Floats, Floats]:
        ads, panel = self.ads, self.panel
        end = np.minimum(panel.at_last_row(panel.day) + WEEK, panel.whole_days)
        end = np.maximum(end, panel.at_first_row(panel.day) + 1)[ads.arm]
        rows = (ads.day >= end - WEEK) & (ads.day < end)
        return ads.total("spend", rows), ads.total("impressions", rows)

    def _by_week(self, values: Floats, rows: Ads | Panel) -> Floats:
        """[week, arm], for the latest weeks."""
        arms, weeks = self.panel.arms, min(WEEKS, -(-self.panel.days // WEEK))
        week = weeks - 1 - (self.panel.days - 1 - rows.day) // WEEK
        kept = week >= 0
        sums = np.bincount((week * arms + rows.arm)[kept], values[kept], weeks * arms)
        return sums.reshape(weeks, arms).astype(float)
