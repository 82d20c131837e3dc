"""Does following the plan pay? Simulated accounts run for weeks, managed in several ways.

Usage: python -m benchmarks.planning_loop [ACCOUNTS]
"""

import sys
from datetime import timedelta

import numpy as np
import polars as pl

import rotting
from benchmarks.accounts import Account, Kind

WEEKS = 8
SLICES = 50
_USUAL = {"days": 28, "latest_start": 14, "volume_spread": 0.5, "halving_spread": 0.4}
KINDS = {
    "half wear": _USUAL,
    "all wear": _USUAL | {"wearing": 1, "shape": "power"},
    "slow wear": _USUAL | {"halving": 500_000, "crowding": 0.15},
    "no wear": _USUAL | {"wearing": 0, "drift": 0.06, "crowding": 0.15},
}


def change_nothing(account):
    return account.run(7)


def _under_peak(account):
    """Running ads whose last seven days are 20% under their best seven."""
    week = {name: pl.col(name).rolling_sum(7) for name in ("successes", "impressions")}
    rate = week["successes"] / week["impressions"]
    ads = account.history().group_by("arm").agg(under=rate.last() < 0.8 * rate.max())
    is_under = np.isin(account.names, ads.filter("under")["arm"])
    return np.flatnonzero(is_under & (account.daily_spend > 0))


def pause_under_peak(account):
    for ad in _under_peak(account):
        # An ad set's last ad stays, so that every way spends the same.
        if np.count_nonzero(account.daily_spend[account.ad_set == account.ad_set[ad]]) > 1:
            account.pause(ad)
    return account.run(7)


def replace_under_peak(account):
    for ad in _under_peak(account):
        account.replace(ad)
    return account.run(7)


def _plan(account):
    return rotting.fit(account.history()).plan()


def take_actions(account, new_ads=True):
    plan, due = _plan(account), {}
    numbers = {name: number for number, name in enumerate(account.names)}
    budget = account.daily_spend.sum()
    for action in plan.actions:
        ads = [numbers[name] for name in action.arm_ids if name in numbers]
        if action.kind == "budget":
            account.daily_spend[ads] *= action.daily_budget / action.daily_budget_now
        elif action.kind == "pause" and ads:
            account.pause(ads[0])
        elif new_ads:
            due.setdefault(action.by, []).extend(ads)
    account.daily_spend *= budget / account.daily_spend.sum()
    earned = 0.0
    for day in range(1, 8):
        earned += account.run(1)
        for ad in due.get(plan.last_day + timedelta(day), ()):
            account.replace(ad)
    return earned


def take_actions_without_new_ads(account):
    return take_actions(account, new_ads=False)


def _spend(account, shares):
    account.daily_spend[:] = account.daily_spend.sum() * shares / shares.sum()


def even_split(account):
    _spend(account, np.ones(account.kind.ads))
    return account.run(7)


def all_on_the_best(account):
    """Everything goes to the ad with the most results for its money over its life."""
    ads = account.history().group_by("arm").agg(rate=pl.sum("results") / pl.sum("spend"))
    _spend(account, 1.0 * (account.names == ads.sort("rate", "arm")["arm"][-1]))
    return account.run(7)


def full_split(account):
    planned = {ad.name: ad.planned_spend for ad in _plan(account).arms}
    _spend(account, np.array([planned[name] for name in account.names]))
    return account.run(7)


def oracle(account):
    """Knows all but the day's noise, and gives each slice of money to the ad that adds most."""
    earned = 0.0
    for _ in range(7):
        spend = np.linspace(0, account.daily_spend.sum(), SLICES + 1)[:, None]
        impressions = spend / account.price
        results = impressions * account.rates(impressions, noise=False) * account.conversion
        added = np.diff(results, axis=0)
        best = np.argsort(-added, axis=None)[:SLICES] % account.kind.ads
        _spend(account, np.bincount(best, minlength=account.kind.ads))
        earned += account.run(1)
    return earned


WAYS = {
    "Pause at 20% under peak": pause_under_peak,
    "The actions, but no new ads": take_actions_without_new_ads,
    "The actions": take_actions,
    "Replace at 20% under peak": replace_under_peak,
    "Even split": even_split,
    "All on the best lifetime rate": all_on_the_best,
    "The full split": full_split,
    "Oracle's split": oracle,
}


def play(way, kind, seed, weeks=WEEKS):
    """The expected results of those weeks, and the number of new ads that they took."""
    account = Account(Kind(**kind), seed, further_days=7 * weeks + 1)
    account.run(account.kind.days)
    earned = sum(way(account) for _ in range(weeks))
    return earned, account.history()["arm"].n_unique() - account.kind.ads


def main(accounts=10):
    print(f"Results over {WEEKS} weeks against changing nothing, ± one standard error (new ads).")
    print(f"{'':30}" + "".join(f"{name:>19}" for name in KINDS))

    def played(way):
        return np.array(
            [[play(way, kind, seed) for seed in range(accounts)] for kind in KINDS.values()]
        )

    unchanged = played(change_nothing)[..., 0]
    for name, way in WAYS.items():
        earned, new_ads = played(way).transpose(2, 0, 1)
        cells = [
            f"{gain.mean():+.0%} ± {gain.std(ddof=1) / accounts**0.5:.0%} ({new.mean():.0f})"
            for gain, new in zip(earned / unchanged - 1, new_ads, strict=True)
        ]
        print(f"{name:30}" + "".join(f"{cell:>19}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
