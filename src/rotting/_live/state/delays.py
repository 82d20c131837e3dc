"""How long rewards take, and from that the *lag*: the age at which a decision is learned.

A decision with no reward by then is learned as the default reward, and corrected if one comes. The
lag is the same for all arms, so that they are compared over the same stretch of time. It covers
most rewards of the slowest arm.
"""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._live.state.counts import ACCEPTED, LEARNED, MADE

# Two bins for each doubling, from a second to the longest window.
_BINS = 44
# Rows of `Delays.weight`.
_ALL_REWARDS, _CANCELLATIONS, FIRST_ARM = range(3)
# Places in `Delays.figures`.
LAG, REWARD_RATE, _COUNT, _REVIEW_AT, _FADE_AT, _SIZE, _LAST_AMOUNT, _EQUAL_AMOUNTS = range(8)
_FIRST_MADE = 8  # The time of the first decision that got a reward.

# The share of an arm's rewards that may come after the lag, if most decisions never get one.
_LATE_SHARE = 0.15
# Old delays count half after so many rewards.
_HALF_LIFE = 1000.0
# So many equal rewards in a row show that only successes are reported.
_SURELY_CLICKS = 20.0
# The least lag in seconds, while it may be that every decision gets a reward.
_CAUTIOUS_LAG = 600.0
# The lag until a reward has come. There is nothing to learn sooner.
_FIRST_LAG = 7 * 86_400.0
# A reward weighs as its size does, up to so many usual ones.
_HEAVIEST = 10.0


class Delays(NamedTuple):
    weight: Floats  # [row, bin]
    longest: Floats  # The longest delay seen in each bin.
    figures: Floats


def new_delays(arms: int) -> Delays:
    figures = np.zeros(9)
    figures[LAG], figures[_FADE_AT] = _FIRST_LAG, _HALF_LIFE
    return Delays(np.zeros((FIRST_ARM + arms, _BINS)), np.zeros(_BINS), figures)


def lag_before_a_send(figures: Floats, now: float) -> float:
    """A young bandit's lag is doubled, but a whole send that has learned nothing costs more."""
    is_young = figures[_COUNT] > 0.0 and now - figures[_FIRST_MADE] < figures[LAG]
    return float(figures[LAG]) / (2.0 if is_young else 1.0)


@kernel
def _bin_of(delays: Delays, seconds: float) -> int:
    bin = min(_BINS - 1, int(2.0 * math.log2(seconds))) if seconds > 1.0 else 0
    delays.longest[bin] = max(delays.longest[bin], seconds, 1.0)
    return bin


@kernel
def note_cancellation(delays: Delays, seconds: float) -> None:
    delays.weight[_CANCELLATIONS, _bin_of(delays, seconds)] += 1.0


@large_kernel
def note_reward(
    delays: Delays, by_arm: Ints, decided: int, arm: int, made: float, now: float, amount: float
) -> None:
    """`amount` is what the reward adds to the default one."""
    figures = delays.figures
    is_equal = amount != 0.0 and amount == figures[_LAST_AMOUNT]
    figures[_EQUAL_AMOUNTS] = figures[_EQUAL_AMOUNTS] + 1.0 if is_equal else 0.0
    figures[_LAST_AMOUNT] = amount
    if amount == 0.0:
        return
    figures[_FIRST_MADE] = min(figures[_FIRST_MADE], made) if figures[_COUNT] else made
    figures[_COUNT] += 1.0
    figures[_SIZE] += (abs(amount) - figures[_SIZE]) / min(figures[_COUNT], _HALF_LIFE)
    bin, weight = _bin_of(delays, now - made), min(_HEAVIEST, abs(amount) / figures[_SIZE])
    delays.weight[_ALL_REWARDS, bin] += weight
    delays.weight[FIRST_ARM + arm, bin] += weight
    if figures[_COUNT] >= figures[_REVIEW_AT]:
        # A review reads every arm, so with many arms they are further apart.
        gap = min(figures[_COUNT] / 16.0, max(16.0, len(delays.weight)))
        figures[_REVIEW_AT] = figures[_COUNT] + gap
        _review(delays, by_arm, decided, now - figures[_FIRST_MADE])


@kernel
def _review(delays: Delays, by_arm: Ints, decided: int, age: float) -> None:
    figures, rows = delays.figures, len(delays.weight)
    made = answered = learned = 0
    for arm in range(by_arm.shape[1]):
        made += by_arm[MADE, arm]
        answered += by_arm[ACCEPTED, arm]
        learned += by_arm[LEARNED, arm]
    figures[REWARD_RATE] = max(answered / made, figures[_COUNT] / decided)
    # Where most decisions get a reward, a missing one is likely to be on its way.
    allowed = _LATE_SHARE * max(0.0, 1.0 - 2.0 * answered / made)
    is_fading = figures[_COUNT] >= figures[_FADE_AT]
    figures[_FADE_AT] += _HALF_LIFE * is_fading
    needed = 0
    for row in range(rows):
        if row >= FIRST_ARM and by_arm[MADE, row - FIRST_ARM] == 0:
            continue
        total = late = 0.0
        for bin in range(_BINS):
            delays.weight[row, bin] *= 0.5 if is_fading else 1.0
            total += delays.weight[row, bin]
        # Among many arms one seems slow by chance, so each has a margin for that.
        margin = math.sqrt(2.0 * math.log(rows) * allowed * total) if row != _ALL_REWARDS else 0.0
        for bin in range(_BINS - 1, needed, -1):
            late += delays.weight[row, bin]
            if late > allowed * total + margin + 0.1:
                needed = bin
                break
    lag = max(1.0, delays.longest[needed])
    # No delay can have been seen that is longer than the bandit's age, so longer ones may yet come.
    if not allowed or age < 2.0 * lag:
        lag *= 2.0
    many_get_none = figures[_EQUAL_AMOUNTS] >= _SURELY_CLICKS or learned > 2 * answered
    figures[LAG] = lag if many_get_none else max(lag, _CAUTIOUS_LAG)
