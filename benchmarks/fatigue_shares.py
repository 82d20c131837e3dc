"""The share of the gain that `fatigue` takes, beside rivals that are tuned for each audience.

Usage: python -m benchmarks.fatigue_shares [seven | family]
"""

import sys
import time
from collections import Counter

import numpy as np
import vowpalwabbit

import rotting
from benchmarks.audience_family import JUDGING_SEED, SEVEN, family
from rotting._simulation.simulator import as_scenario

RUNS, SEED, FAMILY = 4, 2026, 12
# Every setting plays one run. The best few of them then play all.
FINALISTS = 2
SETTINGS = [
    *(f"penalty=0,skip={skip}" for skip in (0, 1, 3)),
    *(f"penalty={size},half_life={days}" for size in (0.15, 0.4, 1) for days in (2, 10)),
]


class VowpalWabbit:
    """With context × arm, and the binned count and recency of the person's showings."""

    seconds = 0.0  # In `predict` and `learn`, over the latest run.

    def start(self, setup):
        self.model = vowpalwabbit.Workspace("--cb_explore_adf --epsilon 0.1 --coin -q ca --quiet")
        self.rng, self.shown, self.last, self.largest = setup.rng, Counter(), {}, 0.0
        VowpalWabbit.seconds = 0.0

    def timed(self, call):
        started = time.thread_time()
        result = call(self.lines)
        VowpalWabbit.seconds += time.thread_time() - started
        return result

    def select(self, visit):
        fields = (
            f"{name.replace(' ', '_')}{'=' if isinstance(value, str) else ':'}{value}"
            for name, value in visit.context.items()
        )
        self.lines = [f"shared |c {' '.join(fields)}"]
        for arm in visit.eligible:
            count = self.shown[visit.person, arm].bit_length()
            rest = int(2 * (visit.day - self.last.get((visit.person, arm), -1e4))).bit_length()
            self.lines.append(f"|a arm{arm} |h count={count} rest={min(rest, 9)}")
        self.chances = self.timed(self.model.predict)
        edges = np.cumsum(self.chances)
        self.place = int(edges.searchsorted(self.rng.random() * edges[-1]))
        return visit.eligible[self.place]

    def update(self, arm, reward, visit):
        self.shown[visit.person, arm] += 1
        self.last[visit.person, arm] = visit.day
        label = f"0:{-reward}:{self.chances[self.place]}"
        self.lines[1 + self.place] = f"{label} {self.lines[1 + self.place]}"
        self.timed(self.model.learn)


def play(audience, policies, runs):
    return rotting.simulate(audience, policies, runs=runs, seed=SEED, workers=1)


def judge(audience):
    """Our share, our worst run, the best rival's share, and how many times faster a visit is."""
    by_context = ("", ",by_context=true") if audience.context or audience.keen_arms else ("",)
    rivals = ["rotation", *(f"recency:{each}{more}" for each in SETTINGS for more in by_context)]
    finalists = play(audience, rivals, 1)._ranked()[:FINALISTS]
    result = play(audience, [*finalists, "wear-ucb"], RUNS)
    shares = {policy: result.share_of_gain(policy) for policy in finalists}
    # It is too slow for more than one run.
    shares["Vowpal Wabbit"] = play(audience, VowpalWabbit(), 1).share_of_gain("VowpalWabbit")
    play(audience._with_horizon(10), "fatigue", 1)
    started = time.process_time()
    ours = play(audience, "fatigue", RUNS)
    faster = VowpalWabbit.seconds / ((time.process_time() - started) / RUNS)
    share, worst = ours.share_of_gain("fatigue"), ours._shares_by_run("fatigue").min()
    best = max(shares, key=shares.get)
    print(
        f"{audience.name:28} fatigue {share:.2f} (worst run {worst:.2f}), "
        f"wear-ucb {result.share_of_gain('wear-ucb'):.2f}, "
        f"Vowpal Wabbit {shares['Vowpal Wabbit']:.2f} ({faster:.0f} times as slow), "
        f"best rival {shares[best]:.2f} ({best})",
        flush=True,
    )
    return share, worst, shares[best], faster


def main(which):
    suites = {"seven": map(as_scenario, SEVEN), "family": family(JUDGING_SEED, FAMILY)}
    for name in which or suites:
        ours, worst, rival, faster = np.transpose(list(map(judge, suites[name])))
        print(f"{name}: {ours.mean():.3f}, least {ours.min():.2f}, worst run {worst.min():.2f}")
        print(f"  Best rivals: mean {rival.mean():.3f}, least {rival.min():.2f}")
        print(f"  Our miss / theirs: {(1 - ours.mean()) / (1 - rival.mean()):.2f}")
        print(f"  Vowpal Wabbit's time / a simulated visit's: median {np.median(faster):.0f}")


if __name__ == "__main__":
    main(sys.argv[1:])
