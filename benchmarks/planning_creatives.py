"""Does pooling a creative's ads judge more of them, and no worse? On simulated accounts in which
each of eight creatives runs in four ad sets. Without pooling, the same ads have names of their own.

Usage: python -m benchmarks.planning_creatives [ACCOUNTS [FIRST_SEED]]
"""

import sys

import numpy as np
import polars as pl

import rotting
from benchmarks.accounts import Account, Kind

CREATIVES, AD_SETS = 8, 4
FAR = 1.5  # A creative that is this many times better or worse is not "average".
_USUAL = {"ads": CREATIVES * AD_SETS, "ad_sets": AD_SETS, "days": 20, "latest_start": 0}
_USUAL |= {"wearing": 0, "rate_spread": 0.1, "conversion_spread": 0.1, "cpm_spread": 0.1}
_USUAL |= {"volume_spread": 0.5, "drift": 0.02}
KINDS = {
    "20 clicks, 2 results an ad": _USUAL | {"volume": 50},
    "60 clicks, 5 results": _USUAL | {"volume": 150},
    "120 clicks, 10 results": _USUAL | {"volume": 300},
    "240 clicks, 20 results": _USUAL | {"volume": 600},
    "The same, but names mean nothing": _USUAL
    | {"volume": 600, "conversion_spread": 0.4, "spread": 0},
}


def simulate_creatives(seed, *, spread=0.3, **kind):
    """A history, and each ad's true return over that of the other ads in its ad set."""
    account, random = Account(Kind(**kind), seed), np.random.default_rng([seed, 1])
    creative = np.arange(account.kind.ads) // AD_SETS
    account.fresh *= random.lognormal(0, spread, CREATIVES)[creative]
    account.conversion *= random.lognormal(0, spread, CREATIVES)[creative]
    account.conversion *= random.lognormal(0, 0.3, AD_SETS)[account.ad_set]
    account.run(account.kind.days)
    each, spend = account.fresh * account.conversion / account.price, account.daily_spend
    others = (account.ad_set[:, None] == account.ad_set) & ~np.eye(len(each), dtype=bool)
    truth = each / (others @ (each * spend) / (others @ spend))
    names = pl.col("arm").replace_strict(account.names.tolist(), [f"C{at}" for at in creative])
    return account.history().with_columns(name=names), dict(zip(account.names, truth, strict=True))


def count(history, truth):
    """Of the ads: too early by their advice, without a verdict, and with a wrong one.

    A verdict is held against the truth of all the ads that it is about, and counts once for each.
    """
    plan = rotting.fit(history).plan()
    spend = {ad.id: ad.spend for ad in plan.arms}
    verdicts = [
        (each.verdict, np.average([truth[ad] for ad in ads], weights=[spend[ad] for ad in ads]))
        for each in plan.creatives
        for ads in [each.arm_ids] * len(each.arm_ids)
    ]
    is_wrong = {
        "winner": lambda lead: lead < 1,
        "loser": lambda lead: lead > 1,
        "average": lambda lead: not 1 / FAR < lead < FAR,
        "too_early": lambda lead: False,
    }
    return (
        sum(ad.advice == "too_early" for ad in plan.arms),
        sum(verdict == "too_early" for verdict, _ in verdicts),
        sum(is_wrong[verdict](lead) for verdict, lead in verdicts),
    )


def compare(seeds, **kind):
    """[apart or pooled, figure], as shares of all ads."""
    accounts = [simulate_creatives(seed, **kind) for seed in seeds]
    counts = [
        [count(each, truth) for each in (rows.drop("name"), rows)] for rows, truth in accounts
    ]
    return np.mean(counts, axis=0) / kind["ads"]


def main(accounts=100, first_seed=2_000):
    headings = ("advice: too early", "no verdict", "wrong verdict")
    print(f"{'Apart → pooled':36}" + "".join(f"{each:>20}" for each in headings))
    for name, kind in KINDS.items():
        apart, pooled = compare(range(first_seed, first_seed + accounts), **kind)
        cells = (f"{one:.1%} → {other:.1%}" for one, other in zip(apart, pooled, strict=True))
        print(f"{name:36}" + "".join(f"{cell:>20}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
