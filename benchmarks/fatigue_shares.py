"""The share of the gain that `fatigue` takes, beside rivals that are tuned for each audience.

Usage: python -m benchmarks.fatigue_shares [rivals | ours] [SUITE or AUDIENCE ...] [--runs N]

The suites are the built-in audiences `seven` and `new`, and the random families `family` and
`mixed`, which are for judging alone. Set constants on `mixed-fitting`. With `rivals` or `ours`,
only that side plays. Both sides always meet the same people and luck.
"""

import argparse
import time
from functools import partial

import numpy as np

import rotting
from benchmarks.audience_family import FITTING_SEED, JUDGING_SEED, NEW, SEVEN, family, mixed_family
from benchmarks.rivals import VowpalWabbit, tuned_thompson
from rotting._simulation.audiences.run import AudienceRun
from rotting._simulation.batch import Player
from rotting._simulation.simulator import as_scenario
from rotting.policies._catalogue import as_policy

RUNS, SEED, FAMILY = 4, 2026, 12
# Every setting plays one run. The best few of each kind then play all.
FINALISTS = 2
SETTINGS = [
    *(f"penalty=0,skip={skip}" for skip in (0, 1, 3)),
    *(f"penalty={size},half_life={days}" for size in (0.15, 0.4, 1) for days in (2, 10)),
]
FOR_SITTINGS = [f"penalty={size},half_life=0.02" for size in (0.15, 0.4, 1)]
SUITES = {
    "seven": [*map(as_scenario, SEVEN)],
    "family": family(JUDGING_SEED, FAMILY),
    "new": [*map(as_scenario, NEW)],
    "mixed": mixed_family(JUDGING_SEED),
    "mixed-fitting": mixed_family(FITTING_SEED),
}
SIDES = ("rivals", "ours")


class Runs:
    """The runs that `rotting.simulate` would play, with their yardsticks worked out once."""

    def __init__(self, audience, count):
        rounds = np.array([audience.horizon])
        self.runs = [AudienceRun(audience, SEED, number, rounds) for number in range(count)]
        best = [run.best() for run in self.runs]
        self.gains = np.array([run.gain(each) for run, each in zip(self.runs, best, strict=True)])
        self.even = np.array([each.earned[-1] for each in best]) - self.gains

    def share(self, earned):
        """Of what a policy earned in the first runs."""
        return (earned - self.even[: len(earned)]).sum() / self.gains[: len(earned)].sum()

    def best_of(self, first_run, play):
        """The best finalist's share and name. `first_run` has what each setting earned there."""
        finalists = sorted(first_run, key=first_run.get)[-FINALISTS:]
        return max(
            (self.share([first_run[each], *(play(each, run) for run in self.runs[1:])]), str(each))
            for each in finalists
        )


def earned(policy, run):
    return Player(as_policy(policy) if isinstance(policy, str) else policy).play(run).earned[-1]


def judge_rivals(audience, count):
    """The best rival's share."""
    runs = Runs(audience, count)
    first = runs.runs[0]
    by_context = ("", ",by_context=true") if audience.context or audience.keen_arms else ("",)
    # With random candidates, no set of eligible arms comes twice.
    by_context = by_context[:1] if audience.candidates else by_context
    settings = SETTINGS + (FOR_SITTINGS if audience.sitting > 1 else [])
    rules = ["rotation", *(f"recency:{each}{more}" for each in settings for more in by_context)]
    results = [
        runs.best_of(tuned_thompson(first), lambda setting, run: setting.earned(run)),
        runs.best_of({rule: earned(rule, first) for rule in rules}, earned),
        (runs.share([earned(VowpalWabbit(audience), first)]), "Vowpal Wabbit, one run"),
    ]
    for share, name in sorted(results, reverse=True):
        print(f"  {share:5.2f} {name}", flush=True)
    return max(results)[0]


def judge_ours(audience, count):
    """Our share, our worst run, and the seconds that a run takes."""
    play = partial(rotting.simulate, audience, seed=SEED, workers=1)
    play("fatigue", runs=1, horizon=10)
    started = time.process_time()
    ours = play("fatigue", runs=count)
    seconds = (time.process_time() - started) / count
    share, worst = ours.share_of_gain("fatigue"), ours._shares_by_run("fatigue").min()
    print(f"  {share:5.2f} fatigue (worst run {worst:.2f}, {seconds:.1f} s a run)", flush=True)
    return share, worst, seconds


def judge(name, sides, count):
    rivals, their_seconds, results = [], [], []
    for audience in SUITES.get(name) or [as_scenario(name)]:
        print(audience.name, flush=True)
        if "ours" in sides:
            results.append(judge_ours(audience, count))
        if "rivals" in sides:
            rivals.append(judge_rivals(audience, count))
            their_seconds.append(VowpalWabbit.seconds)
    print(f"{name}, {count} runs:")
    if results:
        ours, worst, seconds = np.transpose(results)
        print(
            f"  Ours: mean {ours.mean():.3f}, least {ours.min():.2f}, worst run {worst.min():.2f}"
        )
    if rivals:
        print(f"  Best rivals: mean {np.mean(rivals):.3f}, least {min(rivals):.2f}")
    if results and rivals:
        faster = their_seconds / seconds
        print(f"  Our miss / theirs: {(1 - ours.mean()) / (1 - np.mean(rivals)):.2f}")
        print(f"  Our least lead: {(ours - rivals).min():.2f}")
        print(
            f"  Vowpal Wabbit's time / a simulated visit's: {faster.min():.0f} to "
            f"{faster.max():.0f}, median {np.median(faster):.0f}"
        )


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--runs", type=int, default=RUNS)
    given = parser.parse_args()
    sides = [name for name in given.names if name in SIDES] or SIDES
    names = [name for name in given.names if name not in SIDES]
    for name in names or ("seven", "family", "new", "mixed"):
        judge(name, sides, given.runs)


if __name__ == "__main__":
    main()
