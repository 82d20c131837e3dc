"""Does the plan cut what it should, and only that? On simulated accounts of six equal ads.

Usage: python -m benchmarks.planning_cuts [ACCOUNTS [FIRST_SEED]]
"""

import sys

import numpy as np

import rotting
from benchmarks.accounts import Account, Kind

DAYS = 42
_EQUAL = {"ads": 6, "days": DAYS, "latest_start": 0, "wearing": 0, "drift": 0.0}
_EQUAL |= {"rate_spread": 0, "cpm_spread": 0, "conversion_spread": 0}
YOUNG = {
    "Ten days old, in one ad set": {"ad_sets": 1},
    "In an ad set of its own": {},
    "With a fifth of the results": {"conversion": 0.016},
    "With five times the results": {"volume": 18_000},
    "Four days old": {"age": 4},
    "With a target cost": {"target": 1.25},
}
BARREN = {
    "In 3 days": {"age": 3},
    "In 7 days": {"age": 7},
    "In 14 days": {"age": 14},
    "In 7 days, with a fifth of the results": {"age": 7, "conversion": 0.016},
}


def _account(seed, age, **kind):
    """Its last ad starts `age` days before the end. Also gives the true cost of a result."""
    account = Account(Kind(**_EQUAL | {"ad_sets": 6} | kind), seed)
    account.start[-1] = DAYS - age
    return account, account.price[0] / account.fresh[0] / account.conversion[0]


def _is_cut(account, **brief):
    account.run(DAYS)
    plan = rotting.fit(account.history()).plan(**brief)
    (ad,) = (ad for ad in plan.arms if ad.name == account.names[-1])
    return ad.advice in ("pause", "replace") or (ad.budget_change or 0) < 0


def young_ad_is_cut(seed, *, age=10, target=None, **kind):
    """It is as good as the others. `target` is a multiple of the true cost."""
    account, cost = _account(seed, age, **kind)
    return _is_cut(account, target_cost=target and target * cost)


def barren_ad_set_is_cut(seed, *, age, **kind):
    """It has spent ten times the cost of a result, and will never bring one."""
    account, cost = _account(seed, age, **kind)
    account.conversion[-1], account.daily_spend[-1] = 0, 10 * cost / age
    return _is_cut(account)


def main(accounts=20, first_seed=1_000):
    seeds, lags = range(first_seed, first_seed + accounts), (0, 3, 7)
    for heading, is_cut, cases in [
        ("An equal young ad is cut (target: at most 10%)", young_ad_is_cut, YOUNG),
        ("Ten costs spent for nothing are cut (at least 90%)", barren_ad_set_is_cut, BARREN),
    ]:
        print(f"\n{heading:52}" + "".join(f"{f'lag {lag}':>8}" for lag in lags))
        for name, case in cases.items():
            shares = [np.mean([is_cut(seed, lag=lag, **case) for seed in seeds]) for lag in lags]
            print(f"{name:52}" + "".join(f"{share:8.0%}" for share in shares), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
