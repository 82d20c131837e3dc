"""Simulated ad accounts whose truth is known, for the planner's tests and benchmarks.

An ad's log click rate is the sum of its level when fresh, its wear, its own drift, the market,
the effect of the day's volume, and noise. Each ad set spends its daily budget on its ads in
fixed proportions, which wobble from day to day. A result is dated to its click, and may be
reported days later.
"""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

FIRST_DAY = date(2026, 1, 5)

# The fall in the log rate against impressions, counted in halvings.
WEAR_SHAPES = {
    "exponential": lambda age: np.log(2) * age,
    "power": lambda age: 0.5 * np.log1p(3 * age),
    "floor": lambda age: -np.log(0.4 + 0.6 * 6.0**-age),
    "cliff": lambda age: np.log(2) * (age > 0.6),
}


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What an account is like. Spreads, drifts and noises are standard deviations of logs."""

    ads: int = 12
    ad_sets: int = 3
    days: int = 42
    latest_start: int = 14
    lifetime: int | None = None
    rate: float = 0.02
    rate_spread: float = 0.3
    wearing: float = 0.5
    halving: float = 100_000
    halving_spread: float = 0.0
    shape: str = "exponential"
    rising: float = 0.0
    drift: float = 0.03
    noise: float = 0.1
    jumps: float = 0.0
    market_trend: float = 0.0
    market_drift: float = 0.0
    market_noise: float = 0.0
    weekend: float = 0.0
    volume: float = 100_000 / 28
    volume_spread: float = 0.0
    volume_noise: float = 0.1
    volume_drift: float = 0.0
    crowding: float = 0.0
    cpm: float = 12.0
    cpm_spread: float = 0.2
    conversion: float = 0.08
    conversion_spread: float = 0.3
    lag: float = 0.0  # The mean days from a click to its result.
    order_value: float = 0.0  # With none, the history has no revenue.
    value_spread: float = 0.25  # Between ads.
    order_spread: float = 1.0  # Between one ad's orders.


class Account:
    """An account that can be run a day at a time. Chance is fixed by the seed, not by actions."""

    def __init__(self, kind, seed, *, further_days=0):
        self.kind, self.today, self._rows = kind, 0, []
        self._random = random = np.random.default_rng(seed)
        self._seed = seed
        ads, days = kind.ads, kind.days + further_days
        order = random.permutation(ads)
        self.wears = order < round(kind.wearing * ads)
        rises = order >= ads - round(kind.rising * ads)
        self.start = random.integers(0, kind.latest_start + 1, ads)
        self.start -= self.start.min()
        self.ad_set = np.arange(ads) % kind.ad_sets
        self.names = np.array([f"Ad {ad + 1:02}" for ad in range(ads)], dtype=object)
        self.fresh = kind.rate * self._lognormal(kind.rate_spread, ads)
        self.halving = kind.halving * self._lognormal(kind.halving_spread, ads)
        self.price = kind.cpm / 1000 * self._lognormal(kind.cpm_spread, ads)
        self.conversion = kind.conversion * self._lognormal(kind.conversion_spread, ads)
        self.daily_spend = kind.volume * self._lognormal(kind.volume_spread, ads) * self.price
        self.shown = np.zeros(ads)

        day = np.arange(days)
        market = np.cumsum(random.normal(kind.market_trend, kind.market_drift, days))
        market += random.normal(0, kind.market_noise, days) + kind.weekend * (day % 7 >= 5)
        steps = random.normal(0, kind.drift, (days, ads)) + 0.012 * rises
        steps += (random.random((days, ads)) < kind.jumps) * random.normal(0, 0.5, (days, ads))
        self._drift = np.cumsum(steps * (day[:, None] > self.start), axis=0)
        self._market, self._noise = market, random.normal(0, kind.noise, (days, ads))
        self._wobble = self._lognormal(kind.volume_noise, (days, ads))
        self._wobble *= np.exp(np.cumsum(random.normal(0, kind.volume_drift, (days, ads)), axis=0))
        self.value = (kind.order_value or 1) * self._lognormal(kind.value_spread, ads)
        self._orders = []
        self.spent = self.expected_results = self.expected_revenue = 0.0

    def _lognormal(self, spread, shape):
        return np.exp(self._random.normal(0, spread, shape))

    def rates(self, impressions, *, noise=True):
        """Each ad's true click rate today, if it gets these impressions."""
        age = (self.shown + impressions / 2) / self.halving
        change = (
            self._drift[self.today] + self._market[self.today] + noise * self._noise[self.today]
        )
        change = change - self.wears * WEAR_SHAPES[self.kind.shape](age)
        change = change - self.kind.crowding * np.log((impressions + 50) / self.kind.volume)
        return np.minimum(self.fresh * np.exp(change), 0.95)

    def run(self, days):
        """Spend `daily_spend` for some days."""
        for _ in range(days):
            age = self.today - self.start
            live = (age >= 0) & (age < (self.kind.lifetime or np.inf))
            spend = live * self.daily_spend * self._wobble[self.today]
            impressions = np.rint(spend / self.price).astype(np.int64)
            rates = self.rates(impressions)
            random = np.random.default_rng([self._seed, self.today])
            clicks = random.binomial(impressions, rates)
            results = random.binomial(clicks, np.minimum(self.conversion, 1))
            columns = {
                "arm": self.names.astype(str),
                "ad_set": [f"Set {number + 1}" for number in self.ad_set],
                "impressions": impressions,
                "successes": clicks,
                "spend": spend.round(2),
                "results": results.astype(float),
            }
            day = pl.lit(FIRST_DAY + timedelta(self.today))
            self._rows.append(pl.DataFrame(columns).with_columns(day=day).filter(impressions > 0))
            if self.kind.lag or self.kind.order_value:
                self._orders.append(self._draw_orders(results, random).with_columns(day=day))
            self.spent += spend.sum()
            self.expected_results += impressions * rates @ self.conversion
            self.expected_revenue += impressions * rates @ (self.conversion * self.value)
            self.shown += impressions
            self.today += 1

    def _draw_orders(self, results, random):
        ad, spread = np.repeat(np.arange(self.kind.ads), results), self.kind.order_spread
        clicked = self.today + random.random(len(ad))
        return pl.DataFrame(
            {
                "arm": pl.Series(self.names[ad].tolist(), dtype=pl.String),
                "reported": clicked + random.exponential(self.kind.lag, len(ad)),
                "revenue": self.value[ad] * random.lognormal(-(spread**2) / 2, spread, len(ad)),
            }
        )

    def replace(self, ad):
        """Put a new ad of unknown quality in this one's place."""
        kind, random = self.kind, np.random.default_rng([self._seed, self.today, ad])
        self.names[ad] = f"Ad {ad + 1:02} of day {self.today}"
        self.fresh[ad] = kind.rate * np.exp(random.normal(0, kind.rate_spread))
        self.conversion[ad] = kind.conversion * np.exp(random.normal(0, kind.conversion_spread))
        self.wears[ad] = random.random() < kind.wearing
        self.value[ad] = (kind.order_value or 1) * np.exp(random.normal(0, kind.value_spread))
        self._drift[:, ad] -= self._drift[self.today, ad]
        self.shown[ad] = 0

    def pause(self, ad):
        """Stop an ad. The rest of its ad set takes over its spend."""
        same_set = self.ad_set == self.ad_set[ad]
        budget = self.daily_spend[same_set].sum()
        self.daily_spend[ad] = 0
        if (left := self.daily_spend[same_set].sum()) > 0:
            self.daily_spend[same_set] *= budget / left

    def history(self):
        """What an export would hold today."""
        rows = pl.concat(self._rows, rechunk=True)
        if not self._orders:
            return rows
        orders = pl.concat(self._orders).filter(pl.col("reported") < self.today)
        sums = orders.group_by("day", "arm").agg(
            pl.len().cast(pl.Float64).alias("results"), pl.sum("revenue").round(2)
        )
        rows = rows.drop("results").join(sums, ["day", "arm"], "left", maintain_order="left")
        return rows.fill_null(0).drop([] if self.kind.order_value else "revenue")


def simulate_account(seed=0, **kind):
    """An account that has run for all of its days."""
    account = Account(Kind(**kind), seed)
    account.run(account.kind.days)
    return account


_LONG = {
    "days": 112,
    "latest_start": 70,
    "volume_spread": 0.8,
    "volume_noise": 0.3,
    "halving": 200_000,
}
# Accounts of many kinds. The model's assumptions are wrong for most of them.
KINDS = {
    "steady": _LONG | {"wearing": 0, "drift": 0.0, "noise": 0.03},
    "wearing": _LONG,
    "fast wear": _LONG | {"wearing": 1, "halving": 60_000, "shape": "power"},
    "cliffs": _LONG | {"shape": "cliff"},
    "rising": _LONG | {"wearing": 0.25, "rising": 0.5},
    "drifting": _LONG | {"drift": 0.06, "noise": 0.07, "shape": "floor"},
    "jumpy": _LONG | {"jumps": 0.02, "noise": 0.25},
    "moving market": _LONG
    | {"market_trend": -0.005, "market_drift": 0.03, "market_noise": 0.1, "weekend": 0.2},
    "crowded": _LONG | {"crowding": 0.4, "volume_drift": 0.1, "shape": "power"},
    "tiny": _LONG | {"volume": 150, "rate": 0.01},
    "huge": _LONG | {"volume": 500_000, "halving": 2e7},
    "email": _LONG | {"rate": 0.3, "rate_spread": 0.2, "shape": "floor"},
}
