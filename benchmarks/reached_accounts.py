"""A second simulator of ad accounts. No constant of the planner may be set by it.

Here wear is no curve, but comes from people: some see an ad far more often than others, each view
leaves them less likely to click, and they slowly forget. Shocks have heavy tails, the market has
seasons and sales, and the platform moves delivery to the ads that lately got clicks.
"""

from datetime import timedelta

import numpy as np
import polars as pl

from benchmarks.accounts import FIRST_DAY

UNEVENNESS = 0.7  # The gamma shape of how often people are reached.
REMEMBERED = 0.985  # Of past views, from one day to the next.


def simulate_reached_account(seed, *, ads=10, days=56, wearing=0.5, drift=0.03, volume=4_000):
    """A history, and the share of its click rate that each ad, by name, has lost to wear."""
    random = np.random.default_rng(seed)
    start = np.sort(random.integers(0, days - 20, ads)) * (np.arange(ads) > 1)
    audience = volume * random.lognormal(np.log(12), 0.5, ads)
    lost_by_a_view = random.uniform(0.05, 0.25, ads) * (random.random(ads) < wearing)
    appeal, size = random.lognormal(np.log(0.015), 0.4, ads), random.lognormal(0, 0.6, ads)
    season = 0.15 * np.sin(2 * np.pi * (np.arange(days) / 90 + random.random()))
    sales = 0.3 * (np.convolve(random.random(days) < 0.03, np.ones(4))[:days] > 0)

    views, standing, favour, rows = np.zeros(ads), np.zeros(ads), np.ones(ads), []
    for day in range(days):
        live = day >= start
        shown = random.poisson(live * volume * size * favour * random.gamma(12, 1 / 12, ads))
        views = REMEMBERED * views + shown / audience
        # The next viewer's earlier views are negative binomial.
        kept = (1 + views * lost_by_a_view / UNEVENNESS) ** -(UNEVENNESS + 1)
        standing += live * drift * random.standard_t(4, ads) / np.sqrt(2)
        shocks = 0.06 * random.standard_t(4, ads)
        rate = appeal * kept * np.exp(standing + shocks + season[day] + sales[day])
        clicks = random.binomial(shown, np.minimum(rate, 1))
        seen = (clicks + 5) / (shown + 5 / 0.015)
        favour = np.where(live, favour**0.8 * (seen / seen[live].mean()) ** 0.2, 1)
        rows += [
            (FIRST_DAY + timedelta(day), f"Ad {ad}", int(shown[ad]), int(clicks[ad]))
            for ad in np.flatnonzero(live)
        ]
    history = pl.DataFrame(rows, ["day", "arm", "impressions", "successes"], orient="row")
    return history, {f"Ad {ad}": 1 - kept[ad] for ad in range(ads)}
