"""Fits the constants of wear-ucb, and shows what each of its parts earns.

Usage: python -m benchmarks.wear_ucb_fit fit [GENERATIONS] | ablation [PART]...

Both use the two suites and the tuning families, never a judging family. `fit` starts from the
constants in the source, and prints new ones. A generation takes about 25 seconds.
"""

import sys
from typing import NamedTuple

import numpy as np

from benchmarks.fault_family import KINDS, fault_problem
from benchmarks.wear_families import tuning_problem
from rotting._simulation.built_in import SUITE, built_in_scenarios
from rotting._simulation.restless import SECOND_SUITE
from rotting._simulation.run import ScenarioRun
from rotting.policies import RawUcb, WearUcb
from rotting.policies._learner import Learner
from rotting.policies._wear_ucb.constants import FITTED, Constants

# How far each constant is varied, on a log scale. A rate matters less than a bound's width.
STEP, FINE_STEPS = 0.6, {"width": 0.2}
PAIRS, LEARNING_RATE = 12, 18.0
WEIGHTS = {"suite": 0.2, "tuning": 0.55, "second suite": 0.12, "faults": 0.13}
WRITE_OFF = 4.0  # A best arm that is written off counts as this many times a problem's regret.
BEHIND = 2.0  # And a problem of wear on which raw-ucb does better, as this many problems.

NEVER = 1e-12
PARTS = {
    "The other arms' curves": {"wearing_arms": 1e6, "steady_arms": 2.5e5},
    "Drops": {"drop_rate": NEVER},
    "Wear that speeds up or stops": {"bend_rate": NEVER, "easing": 0},
    "The alarm": {"alarm": 1e9},
    "Jumps": {"jump_rate": 0},
    "Recoveries": {"recovery_rate": 0},
    "Shared rises": {"shared_rise": 0},
    "The market": {"market_evidence": 1e9},
    "Caution about the noise": {"noise_caution": 0, "skew": 0},
    "Tolerance of outliers": {"tails": 1e9},
    "Student's bound": {"student": 0},
    "Forced pulls": {"blank_pulls": 0, "longest_rest": 1e9},
    "The cost of a look": {"look_cost": 0},
}


class Trial(NamedTuple):
    group: str
    runs: list[ScenarioRun]
    oracle: list[float]
    best: int | None


def trial(group, scenario, seed, steps, best=None):
    rounds = np.array([scenario.horizon * 3 // 4, scenario.horizon])
    count = min(steps // 3000, max(1, round(steps / scenario.horizon)))
    runs = [ScenarioRun(scenario, seed, number, rounds) for number in range(count)]
    return Trial(group, runs, [run.best().earned[-1] for run in runs], best)


def trials(batch):
    """A batch of problems, and of random numbers, that no other batch has."""
    built_in, faults = built_in_scenarios(), 2 * len(KINDS)
    for name in SUITE:
        yield trial("suite", built_in[name], batch, 60_000)
    for name in SECOND_SUITE:
        yield trial("second suite", built_in[name], batch, 30_000)
    for number in range(40 * batch, 40 * (batch + 1)):
        yield trial("tuning", tuning_problem(number), number, 20_000)
    for number in range(faults * batch, faults * (batch + 1)):
        scenario, best = fault_problem(number)
        yield trial("faults", scenario, number, 30_000, best)


def play(policy, trials):
    """For each trial, the mean regret and the share of runs that wrote its best arm off."""
    rows = []
    for each in trials:
        outcomes = []
        for run, oracle in zip(each.runs, each.oracle, strict=True):
            learner = Learner(run.complete(policy), run.arms, key=0)
            trace = run.train(learner)
            late = trace.pulls[1] - trace.pulls[0]
            lost = each.best is not None and 2 * late[each.best] <= late.sum()
            outcomes.append((max(1e-3, oracle - trace.earned[-1]), lost))
        rows.append(np.mean(outcomes, axis=0))
    return np.transpose(rows)


def variant(**constants):
    return type("Variant", (WearUcb,), {"_constants": Constants(**constants)})()


def named(logs):
    return dict(zip(FITTED, np.exp(logs).tolist(), strict=True))


def fit(generations=25):
    """An evolution strategy with mirrored steps, on new problems in each generation."""
    logs = np.log([getattr(Constants(), name) for name in FITTED])
    steps = np.array([FINE_STEPS.get(name, STEP) for name in FITTED])
    path = []
    for batch in range(10, 10 + generations):  # The ablation has the first ten.
        played = list(trials(batch))
        groups = [each.group for each in played]
        signs = np.random.default_rng(batch).choice([-1, 1], (PAIRS, len(FITTED)))
        signs = np.concatenate([signs, -signs])
        outcomes = [play(variant(**named(logs + steps * sign)), played) for sign in signs]
        regret, lost = np.swapaxes(outcomes, 0, 1)
        weights = np.array([WEIGHTS[group] / groups.count(group) for group in groups])
        behind = regret.mean(axis=0) > play(RawUcb(), played)[0]
        weights[behind & np.isin(groups, "tuning")] *= BEHIND
        # Over each problem's mean, which is the slope of the log of the mean regret.
        losses = (regret / regret.mean(axis=0) + WRITE_OFF * lost) @ weights
        slopes = (losses - losses.mean()) @ signs / len(signs)
        logs = logs - steps * np.clip(LEARNING_RATE * slopes, -0.5, 0.5)
        path.append(logs)
        average = named(np.mean(path[len(path) // 2 :], axis=0))
        settings = ",".join(f"{name}={value:.2g}" for name, value in average.items())
        print(f"After {len(path)}: {settings}", flush=True)


def ablation(*parts, batches=5):
    """Each part is switched off alone. Regret is over that of the whole policy."""
    played = [each for batch in range(batches) for each in trials(batch)]
    groups = np.array([each.group for each in played])
    whole, lost = play(WearUcb(), played)
    print(f"| Without | {' | '.join(WEIGHTS)} | Written off, of {np.sum(groups == 'faults')} |")
    print(f"| Nothing |{' 1 |' * len(WEIGHTS)} {lost.sum():.0f} |")
    for part in parts or PARTS:
        regret, lost = play(variant(**PARTS[part]), played)
        ratios = [np.exp(np.log(regret / whole)[groups == group].mean()) for group in WEIGHTS]
        cells = " | ".join(f"{ratio:.2f}" for ratio in ratios)
        print(f"| {part} | {cells} | {lost.sum():.0f} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["fit", *generations]:
            fit(*map(int, generations))
        case ["ablation", *parts] if set(parts) <= set(PARTS):
            ablation(*parts)
        case _:
            sys.exit(__doc__)
