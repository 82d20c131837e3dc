import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Bounds, highest_bound, log_time, new_bounds, set_bound
from rotting._kernels.tally import Tally
from rotting.policies._policy import Policy, given, number, sigma_parameter


class Ucb1State(NamedTuple):
    confidence: float  # 2ασ²
    total: Floats
    bounds: Bounds

    def select(self, tally: Tally, visit: Visit) -> int:
        return highest_bound(self.bounds, tally, math.sqrt(self.confidence * log_time(tally)))

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        self.total[arm] += reward

    def refresh(self, tally: Tally, arm: int) -> None:
        if tally.received[arm] == 0:
            set_bound(self.bounds, arm, math.inf, 1.0)
        else:
            set_bound(self.bounds, arm, self.total[arm] / tally.received[arm], tally.pulls[arm])

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Ucb1(Policy):
    """The mean of all an arm's rewards plus √(2ασ² ln t / N).

    The classic for arms that do not change (Auer, Cesa-Bianchi and Fischer 2002). It never
    forgets, so it stays with a worn arm long after that has fallen behind.

    >>> import rotting
    >>> policy = rotting.policies.Ucb1(alpha=2)
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "ucb1"
    alpha: float = number(4.0, at_least=0)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> Ucb1State:
        confidence = 2 * self.alpha * given(self.sigma) ** 2
        return Ucb1State(confidence, np.zeros(arms), new_bounds(arms))
