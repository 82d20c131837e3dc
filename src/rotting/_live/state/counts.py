"""What is counted for the status and the dashboard. No policy reads it."""

from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel

BINS = 64
# The latest decisions are counted in two blocks of this many, which take turns.
BLOCK = 512

# Rows of `Counts.by_arm`. The first three are also the outcomes of a decision.
ACCEPTED, CANCELLED, TIMED_OUT, MADE, LEARNED = range(5)


class Counts(NamedTuple):
    """A bin spans 2**shift decisions or pulls. When the bins run out, neighbours are merged."""

    by_arm: Ints  # [row, arm]
    in_all: Ints  # The rows CANCELLED and TIMED_OUT, over all arms that there have been.
    reward_sum: Floats
    decision_bins: Floats  # [arm, bin]
    decision_shift: Ints  # One number.
    bin_time: Floats
    reward_bins: Floats  # [arm, bin], in the order of the arm's pulls.
    reward_shift: Ints
    latest: Ints  # [arm, block]


def new_counts(arms: int) -> Counts:
    return Counts(
        by_arm=np.zeros((5, arms), np.int64),
        in_all=np.zeros(TIMED_OUT + 1, np.int64),
        reward_sum=np.zeros(arms),
        decision_bins=np.zeros((arms, BINS)),
        decision_shift=np.zeros(1, np.int64),
        bin_time=np.zeros(BINS),
        reward_bins=np.zeros((arms, BINS)),
        reward_shift=np.zeros(arms, np.int64),
        latest=np.zeros((arms, 2), np.int64),
    )


@large_kernel
def _merge_neighbours(bins: Floats) -> None:
    for place in range(BINS):
        bins[place] = bins[2 * place] + bins[2 * place + 1] if place < BINS // 2 else 0.0


@kernel
def count_decision(counts: Counts, decision: int, arm: int, time: float) -> None:
    if decision >> counts.decision_shift[0] == BINS:
        for each in range(len(counts.reward_sum)):
            _merge_neighbours(counts.decision_bins[each])
        for place in range(BINS // 2):
            counts.bin_time[place] = counts.bin_time[2 * place + 1]
        counts.decision_shift[0] += 1
    block = decision // BLOCK % 2
    if decision % BLOCK == 0:
        for each in range(len(counts.latest)):
            counts.latest[each, block] = 0
    counts.latest[arm, block] += 1
    counts.by_arm[MADE, arm] += 1
    counts.decision_bins[arm, decision >> counts.decision_shift[0]] += 1.0
    counts.bin_time[decision >> counts.decision_shift[0]] = time


@kernel
def count_outcome(counts: Counts, decision: int, arm: int, outcome: int, decided: int) -> None:
    counts.by_arm[outcome, arm] += 1
    if outcome == CANCELLED:
        counts.decision_bins[arm, decision >> counts.decision_shift[0]] -= 1.0
        counts.in_all[CANCELLED] += 1
        if decision // BLOCK >= (decided - 1) // BLOCK - 1:
            counts.latest[arm, decision // BLOCK % 2] -= 1


@kernel
def count_learned(counts: Counts, arm: int, reward: float) -> None:
    earlier = counts.by_arm[LEARNED, arm]
    if earlier >> counts.reward_shift[arm] == BINS:
        _merge_neighbours(counts.reward_bins[arm])
        counts.reward_shift[arm] += 1
    counts.reward_bins[arm, earlier >> counts.reward_shift[arm]] += reward
    counts.by_arm[LEARNED, arm] += 1
