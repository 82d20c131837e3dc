"""How well the planner forecasts, and how often it is right about wear, on simulated accounts.

Usage: python -m benchmarks.planning_accuracy [ACCOUNTS]
"""

import sys

import numpy as np

import rotting
from benchmarks.accounts import KINDS, simulate_account
from rotting._planning.model.findings import Findings

# Twelve ads start in the first two weeks. Half of them halve over their first 28 days.
DETECTION = {
    "Six weeks": {},
    "Each ad runs 28 days": {"lifetime": 28},
    "Six weeks, market falling 1% a day": {"market_trend": -0.01},
    "The same, and no ad wears": {"market_trend": -0.01, "wearing": 0},
    "Ten weeks of that": {"market_trend": -0.01, "wearing": 0, "days": 70, "latest_start": 40},
    "Four weeks": {"days": 28, "latest_start": 7},
}


def detection(seeds, **kind):
    """The shares of the ads that wear, and of those that do not, which are called wearing."""
    called, wears = [], []
    for seed in seeds:
        account = simulate_account(seed, **kind)
        called += list(Findings.of(rotting.fit(account.history())._posterior).wearing)
        wears += list(account.wears[np.argsort(account.names)])
    called, wears = np.array(called), np.array(wears)
    return called[wears].mean() if wears.any() else None, called[~wears].mean()


def forecasting(seeds, **kind):
    """Deviance over the last-week rule's with volume known and assumed, then their coverage."""
    tests = [rotting.fit(simulate_account(seed, **kind).history()).backtest() for seed in seeds]
    scores = [[test.known_volume for test in tests], [test.assumed_volume for test in tests]]
    ratios = [sum(s.model for s in way) / sum(s.last_week for s in way) for way in scores]
    return *ratios, *(np.mean([score.coverage for score in way]) for way in scores)


def main(accounts=80):
    print("Called wearing: of ads that wear (target 80% at drift 0.03) / of others (at most 5%)")
    print(f"{'':36}{'drift 0.03':>14}{'drift 0.06':>14}")
    for name, kind in DETECTION.items():
        shares = [detection(range(accounts), drift=drift, **kind) for drift in (0.03, 0.06)]
        cells = [f"{'-' if hit is None else f'{hit:.0%}'} / {false:.1%}" for hit, false in shares]
        print(f"{name:36}{cells[0]:>14}{cells[1]:>14}", flush=True)
    print(
        "\nDeviance over last week's rate's, and coverage of 80% intervals: volume known, assumed"
    )
    for name, kind in KINDS.items():
        figures = forecasting(range(max(accounts // 16, 1)), **kind)
        print("{:16}{:6.2f}{:6.2f}{:6.0%}{:6.0%}".format(name, *figures), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
