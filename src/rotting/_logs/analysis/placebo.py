"""The same analysis with the arms' labels shuffled, where it should find nothing."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rotting._logs.analysis.causes import draw_causes
from rotting._logs.analysis.gains import rule_gains
from rotting._logs.analysis.losses import Loss, rewarded
from rotting._logs.analysis.model import fit_log
from rotting._logs.analysis.replay import BEST
from rotting._logs.analysis.showings import Showings
from rotting._logs.analysis.terms import Terms
from rotting.policies._policy import Interval

ROWS = 60_000
_LEAST_CHANGED = 0.25
# Real wear shows a little under any labels, since a dose of one arm goes with the dose of all.
_LIKE_THE_REAL = 1 / 3


class Placebo(NamedTuple):
    passed: bool
    loss: Interval  # From tiring of one arm,
    gain: Interval  # and the gain of choosing for each person.


def run_placebo(
    everyone: Showings, terms: Terms, real_loss: float, advance: Callable[[int], None]
) -> Placebo | None:
    """None where one arm has so many of each day's showings that a shuffle changes little."""
    sample = everyone.sample(ROWS)
    shuffled = _shuffled(sample)
    paid = rewarded(shuffled)[0]
    repeats = paid.where(paid.band > 0)
    if np.mean(shuffled.arm != sample.arm) < _LEAST_CHANGED or not len(repeats.reward):
        return None
    model = fit_log(shuffled, terms, advance)
    draws = draw_causes(model)
    loss, gain = Loss(repeats.of_one_arm(draws)), rule_gains(model, draws, [BEST])[BEST]
    # The gain is held to about the same certainty as the loss.
    gains = gain.low > 0.3 * (gain.value - gain.low) + 0.02
    loses = loss.is_sure and loss.interval.low > _LIKE_THE_REAL * real_loss
    return Placebo(not (loses or loss.is_surely_a_rise or gains), loss.interval, gain)


def _shuffled(part: Showings) -> Showings:
    """Within each period, so that an arm is still shown when it was."""
    arm, luck = np.empty_like(part.arm), np.random.default_rng(0).random(len(part))
    arm[np.argsort(part.period + luck)] = part.arm[np.argsort(part.period, kind="stable")]
    return replace(part, arm=arm)
