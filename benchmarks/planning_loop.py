"""Does following the plan pay? Simulated accounts run for weeks, managed in several ways.

Usage: python -m benchmarks.planning_loop [ACCOUNTS [FIRST_SEED]]
"""

import sys
from datetime import timedelta
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

import rotting
from benchmarks.accounts import Account, Kind

WEEKS = 8
SLICES = 50
_USUAL = {"days": 28, "latest_start": 14, "volume_spread": 0.5, "halving_spread": 0.4}
_USUAL |= {"lag": 3, "order_value": 40}
KINDS = {
    "half wear": _USUAL,
    "all wear": _USUAL | {"wearing": 1, "shape": "power"},
    "slow wear": _USUAL | {"halving": 500_000, "crowding": 0.15},
    "no wear": _USUAL | {"wearing": 0, "drift": 0.06, "crowding": 0.15},
    "few, late sales": _USUAL | {"lag": 7, "conversion": 0.015, "crowding": 0.15},
}


def change_nothing(account):
    account.run(7)


def _under_peak(account):
    """Running ads whose last seven days are 20% under their best seven, the furthest first."""
    week = {name: pl.col(name).rolling_sum(7) for name in ("successes", "impressions")}
    rate = week["successes"] / week["impressions"]
    ads = account.history().group_by("arm").agg(kept=rate.last() / rate.max())
    names = ads.filter(pl.col("kept") < 0.8).sort("kept", "arm")["arm"]
    return _running(account, names)


def _running(account, names):
    numbers = {name: ad for ad, name in enumerate(account.names) if account.daily_spend[ad] > 0}
    return [numbers[name] for name in names if name in numbers]


def _pause_but_the_last(account, ads):
    """An ad set's last ad stays, so that its budget is still spent."""
    for ad in ads:
        if np.count_nonzero(account.daily_spend[account.ad_set == account.ad_set[ad]]) > 1:
            account.pause(ad)


def pause_under_peak(account):
    _pause_but_the_last(account, _under_peak(account))
    account.run(7)


def replace_under_peak(account, allowed=None):
    """`allowed` is how many new ads it may have made by the end of each week."""
    week = (account.today - account.kind.days) // 7
    left = None if allowed is None else allowed[week] - _new_ads(account)
    for ad in _under_peak(account)[:left]:
        account.replace(ad)
    account.run(7)


def _new_ads(account):
    return account.history()["arm"].n_unique() - account.kind.ads


def target_cost_rule(account, *, same_spend=True):
    """By the last 14 days: pause an ad that has spent three targets and costs over one and a half,
    and move each budget by a fifth, up if it is under the target and down if it is over."""
    history, target, budget = account.history(), account.target, account.daily_spend.sum()
    lately = history.filter(pl.col("day") > pl.max("day") - timedelta(14))
    cost = pl.sum("spend") / pl.sum("results")
    ads = lately.group_by("arm").agg(pl.sum("spend"), cost=cost).sort("cost", "arm").reverse()
    dear = ads.filter(pl.col("spend") > 3 * target, pl.col("cost") > 1.5 * target)
    _pause_but_the_last(account, _running(account, dear["arm"]))
    for name, each in lately.group_by("ad_set").agg(cost).rows():
        ad_set = int(name.split()[-1]) - 1
        account.daily_spend[account.ad_set == ad_set] *= 1.2 if each < target else 0.8
    if same_spend:
        account.daily_spend *= budget / account.daily_spend.sum()
    account.run(7)


def _plan(account, **brief):
    return rotting.fit(account.history()).plan(**brief)


def take_actions(account, *, new_ads=True, same_spend=True):
    brief = {"goal": "revenue"} if same_spend else {"target_cost": account.target}
    plan, due, budget = _plan(account, **brief), {}, account.daily_spend.sum()
    for action in plan.actions:
        ads = _running(account, action.arm_ids)
        if action.kind == "budget":
            account.daily_spend[ads] *= action.daily_budget / action.daily_budget_now
        elif action.kind == "pause":
            for ad in ads:
                account.pause(ad)
        elif new_ads:
            due.setdefault(action.by, []).extend(ads)
    if same_spend:
        account.daily_spend *= budget / account.daily_spend.sum()
    for day in range(1, 8):
        account.run(1)
        for ad in due.get(plan.last_day + timedelta(day), ()):
            account.replace(ad)


def _spend(account, shares):
    account.daily_spend[:] = account.daily_spend.sum() * shares / shares.sum()


def even_split(account):
    _spend(account, np.ones(account.kind.ads))
    account.run(7)


def all_on_the_best(account):
    """Everything goes to the ad with the most revenue for its money over its life."""
    ads = account.history().group_by("arm").agg(rate=pl.sum("revenue") / pl.sum("spend"))
    _spend(account, 1.0 * (account.names == ads.sort("rate", "arm")["arm"][-1]))
    account.run(7)


def full_split(account):
    shares = {ad.name: ad.share for ad in _plan(account, goal="revenue").arms}
    _spend(account, account.price * [shares[name] for name in account.names])
    account.run(7)


def oracle(account):
    """Knows all but the day's noise, and gives each slice of money to the ad that adds most."""
    for _ in range(7):
        spend = np.linspace(0, account.daily_spend.sum(), SLICES + 1)[:, None]
        impressions = spend / account.price
        clicks = impressions * account.rates(impressions, noise=False)
        added = np.diff(clicks * account.conversion * account.value, axis=0)
        best = np.argsort(-added, axis=None)[:SLICES] % account.kind.ads
        _spend(account, np.bincount(best, minlength=account.kind.ads))
        account.run(1)


class Outcome(NamedTuple):
    """Expected figures of the weeks that were managed."""

    revenue: float
    profit: float  # If a result is worth the target.
    spend: float
    new_ads: tuple[int, ...]  # By the end of each week.


def play(way, kind, seed, weeks=WEEKS):
    account = Account(Kind(**kind), seed, further_days=7 * weeks + 1)
    account.run(account.kind.days)
    account.target = account.spent / account.expected_results
    account.spent = account.expected_results = account.expected_revenue = 0.0
    new_ads = []
    for _ in range(weeks):
        way(account)
        new_ads.append(_new_ads(account))
    profit = account.target * account.expected_results - account.spent
    return Outcome(account.expected_revenue, profit, account.spent, tuple(new_ads))


@cache
def _played(way, kind, seed):
    if way is _with_as_many_ads:
        return way(kind, seed)
    return play(way, KINDS[kind], seed)


def _with_as_many_ads(kind, seed):
    """The better, with hindsight, of making them when the plan did and of making them at once."""
    made = _played(take_actions, kind, seed).new_ads
    ways = (partial(replace_under_peak, allowed=each) for each in (made, [made[-1]] * WEEKS))
    return max(play(way, KINDS[kind], seed) for way in ways)


SAME_SPEND = {
    "The actions": take_actions,
    "Replace at 20% under peak, as many ads": _with_as_many_ads,
    "Replace at 20% under peak, no limit": replace_under_peak,
    "The actions, but no new ads": partial(take_actions, new_ads=False),
    "A target-cost rule": target_cost_rule,
    "Pause at 20% under peak": pause_under_peak,
    "The full split": full_split,
    "Even split": even_split,
    "All on the best lifetime ROAS": all_on_the_best,
    "Oracle's split": oracle,
}
FREE_SPEND = {
    "The actions": partial(take_actions, same_spend=False),
    "A target-cost rule": partial(target_cost_rule, same_spend=False),
}


def table(ways, gain, seeds):
    print(f"{'':40}" + "".join(f"{name:>19}" for name in KINDS))
    for name, way in ways.items():
        cells = []
        for kind in KINDS:
            runs = [_played(way, kind, seed) for seed in seeds]
            unchanged = [_played(change_nothing, kind, seed) for seed in seeds]
            gains = 100 * np.array(list(map(gain, runs, unchanged)))
            error, new_ads = gains.std(ddof=1) / len(seeds) ** 0.5, [r.new_ads[-1] for r in runs]
            cells.append(f"{gains.mean():+.0f}% ± {error:.0f} ({np.mean(new_ads):.0f})")
        print(f"{name:40}" + "".join(f"{cell:>19}" for cell in cells), flush=True)


def more_revenue(run, unchanged):
    return run.revenue / unchanged.revenue - 1


def more_profit(run, unchanged):
    return (run.profit - unchanged.profit) / unchanged.spend


def main(accounts=20, first_seed=1_000):
    seeds = range(first_seed, first_seed + accounts)
    print(f"Over {WEEKS} weeks, against changing nothing, ± one standard error (new ads).")
    print("\nRevenue for the same spend")
    table(SAME_SPEND, more_revenue, seeds)
    print("\nProfit with a target, as a share of the unchanged spend")
    table(FREE_SPEND, more_profit, seeds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
