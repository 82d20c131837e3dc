"""How well the planner forecasts, and how often it is right about wear, on simulated accounts.

Usage: python -m benchmarks.planning_accuracy [ACCOUNTS [FIRST_SEED]]

The planner's constants were chosen on seeds under 1,000, so the seeds here start above those.
"""

import sys

import numpy as np

import rotting
from benchmarks.accounts import KINDS, simulate_account
from benchmarks.reached_accounts import simulate_reached_account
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
REACHED = {
    "Eight weeks": {},
    "Five weeks": {"days": 35},
    "A fifth of the impressions": {"volume": 800},
    "No ad wears": {"wearing": 0},
}
WORN = 0.3  # The loss to wear that should be found.


def detection(seeds, **kind):
    """The shares of the ads that wear, and of those that do not, which are called wearing."""
    called, wears = [], []
    for seed in seeds:
        account = simulate_account(seed, **kind)
        called += list(Findings.of(rotting.fit(account.history())._posterior).wearing)
        wears += list(account.wears[np.argsort(account.names)])
    called, wears = np.array(called), np.array(wears)
    return called[wears].mean() if wears.any() else None, called[~wears].mean()


def detection_among_people(seeds, **kind):
    """The same in the second simulator, for ads that have lost much and for those that cannot."""
    called, lost = [], []
    for seed in seeds:
        history, losses = simulate_reached_account(seed, **kind)
        called += list(Findings.of(rotting.fit(history)._posterior).wearing)
        lost += [losses[name] for name in sorted(losses)]
    called, lost = np.array(called), np.array(lost)
    return called[lost > WORN].mean() if lost.any() else None, called[lost == 0].mean()


def forecasting(seeds, **kind):
    """Deviance over the last-week rule's with volume known and assumed, then their coverage."""
    tests = [rotting.fit(simulate_account(seed, **kind).history()).backtest() for seed in seeds]
    scores = [[test.known_volume for test in tests], [test.assumed_volume for test in tests]]
    ratios = [sum(s.model for s in way) / sum(s.last_week for s in way) for way in scores]
    return *ratios, *(np.mean([score.coverage for score in way]) for way in scores)


def main(accounts=80, first_seed=1_000):
    seeds = range(first_seed, first_seed + accounts)
    print("Called wearing: of ads that wear (target 80% at drift 0.03) / of others (at most 5%)")
    for heading, measure, kinds in [
        ("Wear as a curve", detection, DETECTION),
        ("Wear among people", detection_among_people, REACHED),
    ]:
        print(f"\n{heading:36}{'drift 0.03':>14}{'drift 0.06':>14}")
        for name, kind in kinds.items():
            shares = [measure(seeds, drift=drift, **kind) for drift in (0.03, 0.06)]
            cells = [f"{'-' if hit is None else f'{hit:.0%}'} / {bad:.1%}" for hit, bad in shares]
            print(f"{name:36}{cells[0]:>14}{cells[1]:>14}", flush=True)
    print(
        "\nDeviance over last week's rate's, and coverage of 80% intervals: volume known, assumed"
    )
    for name, kind in KINDS.items():
        figures = forecasting(seeds[::16], **kind)
        print("{:16}{:6.2f}{:6.2f}{:6.0%}{:6.0%}".format(name, *figures), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
