"""Does the plan say why the cost moved, and keep quiet when it did not? On simulated accounts.

Usage: python -m benchmarks.planning_news [ACCOUNTS [FIRST_SEED]]
"""

import sys

import numpy as np

import rotting
from benchmarks.accounts import Account, Kind

DAYS = 42
_USUAL = {"days": DAYS, "latest_start": 7, "wearing": 0, "volume_spread": 0.5}
KINDS = {
    "480 results a week": _USUAL,
    "120 results a week": _USUAL | {"conversion": 0.02},
    "Results 3 days late": _USUAL | {"lag": 3},
    "Results 7 days late": _USUAL | {"lag": 7},
    "With revenue": _USUAL | {"order_value": 40},
    "A noisy market": _USUAL | {"market_noise": 0.1, "weekend": 0.2, "drift": 0.06, "jumps": 0.01},
    "Half the ads wear": _USUAL | {"wearing": 0.5, "halving": 300_000},
}
CAUSES = ("price", "click_rate", "conversion_rate", "mix")


def plan_after(cause, seed, *, times=1.6, **kind):
    """The plan, some days after `cause` made a result `times` as dear. With None, a quiet week."""
    account, days = Account(Kind(**kind), seed), 7 + seed % 4 * (cause is not None)
    if cause == "mix":  # A third of the ads are dear, and at first get little.
        dear = np.arange(account.kind.ads) < account.kind.ads // 3
        account.price[dear] *= 2
        account.fresh[dear] /= 2
        account.daily_spend[dear] /= 3
    account.run(DAYS - days)
    if cause == "price":
        account.price *= times
    elif cause == "click_rate":
        account.fresh /= times
    elif cause == "conversion_rate":
        account.conversion /= times
    elif cause == "mix":
        _shift_spend(account, dear, times)
    account.run(days)
    return rotting.fit(account.history()).plan()


def _shift_spend(account, dear, times):
    spend, each = account.daily_spend, account.fresh * account.conversion / account.price
    poor, good = (np.average(each[at], weights=spend[at]) for at in (dear, ~dear))
    share = min((good - np.average(each, weights=spend) / times) / (good - poor), 0.95)
    total = spend.sum()
    spend[dear] *= share * total / spend[dear].sum()
    spend[~dear] *= (1 - share) * total / spend[~dear].sum()


def named_cause(plan):
    for shift in plan.shifts:
        assert abs(sum(shift.parts.values()) - (shift.now - shift.before)) < 1e-6
        return shift.cause
    return None


def main(accounts=40, first_seed=1_000):
    seeds = range(first_seed, first_seed + accounts)
    print(f"{'':24}" + "".join(f"{name:>18}" for name in ("quiet: alarms", *CAUSES)))
    for name, kind in KINDS.items():
        alarms = np.mean([bool(plan_after(None, seed, **kind).shifts) for seed in seeds])
        right = [
            np.mean([named_cause(plan_after(cause, seed, **kind)) == cause for seed in seeds])
            for cause in CAUSES
        ]
        print(f"{name:24}" + "".join(f"{each:18.0%}" for each in (alarms, *right)), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
