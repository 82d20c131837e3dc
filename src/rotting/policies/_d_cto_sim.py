import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import CurveLike, Floats, Ints
from rotting._kernels.compiling import kernel
from rotting._kernels.means import FOREVER
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import (
    Bounds,
    exploring_index,
    highest_bound,
    log_time,
    new_bounds,
    set_bound,
)
from rotting._kernels.tally import Tally
from rotting.policies._family import Family, at_the_end, tabulate
from rotting.policies._policy import Policy, curves_parameter, given, sigma_parameter


@kernel
def _closest_by_differences(family: Family, totals: Floats, rewards: int) -> int:
    """The curve with the least |Z|: first half less second half, which cancels the constant.

    Only an even number of rewards cancels it, so an odd last one is left out.
    """
    half = rewards // 2
    seen = 2.0 * totals[half] - totals[2 * half]
    closest, least = 0, math.inf
    for curve in range(family.total.shape[1]):
        distance = abs(seen - (2.0 * family.total[half, curve] - family.total[2 * half, curve]))
        if distance < least:
            closest, least = curve, distance
    return closest


class DifferencesState(NamedTuple):
    sigma: float
    explore: int  # Pulls of each arm before any index counts.
    last_fit: int  # An arm's curve is fixed once it has this many rewards.
    family: Family
    totals: Floats  # [arm, n]: the sum of the arm's first n rewards.
    curve: Ints
    bounds: Bounds

    def select(self, tally: Tally, visit: Visit) -> int:
        return highest_bound(self.bounds, tally, self.sigma * math.sqrt(8.0 * log_time(tally)))

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        rewards = tally.received[arm]
        self.totals[arm, rewards] = self.totals[arm, rewards - 1] + reward
        if rewards <= self.last_fit:
            self.curve[arm] = _closest_by_differences(self.family, self.totals[arm], rewards)

    def refresh(self, tally: Tally, arm: int) -> None:
        pulls, rewards, curve = tally.pulls[arm], tally.received[arm], self.curve[arm]
        if rewards == 0 or pulls < self.explore:
            set_bound(self.bounds, arm, exploring_index(pulls), 1.0)
        else:
            constant = (self.totals[arm, rewards] - self.family.total[rewards, curve]) / rewards
            set_bound(self.bounds, arm, constant + self.family.next_mean[pulls, curve], pulls)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return at_the_end(self.family, tally, arm)


def start_differences(
    arms: int, family: Family, sigma: float, *, explore: int, last_fit: int
) -> DifferencesState:
    totals, curve = np.zeros((arms, len(family.total))), np.zeros(arms, np.int64)
    return DifferencesState(sigma, explore, last_fit, family, totals, curve, new_bounds(arms))


@dataclass(frozen=True, kw_only=True)
class DCtoSim(Policy):
    """An upper bound on a known curve plus a constant, with the curve refitted at each reward.

    The paper's D-CTO_SIM-UCB, which its experiments use (Levine, Crammer and Mannor 2017). It
    has no theorem, but skips the long exploring of `d-cto`. It keeps a number for every pull.

    >>> import rotting
    >>> policy = rotting.policies.DCtoSim()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "d-cto-sim"
    sigma: float | None = sigma_parameter()
    curves: Sequence[CurveLike] | None = curves_parameter()

    def _start(self, arms: int, room: int) -> DifferencesState:
        family = tabulate(self.curves, room)
        return start_differences(arms, family, given(self.sigma), explore=1, last_fit=FOREVER)
