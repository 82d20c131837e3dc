import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Bounds, highest_bound, new_bounds
from rotting._kernels.tally import Tally, pending
from rotting.policies._policy import Policy, given, number, sigma_parameter

# A count that faded to 0 would make the bonus 0/0 without noise.
FAINTEST_COUNT = 1e-200


class DucbState(NamedTuple):
    confidence: float  # 2ασ²
    gamma: float
    weight: Floats  # Each arm's discounted count.
    all_weight: Floats
    waiting: Floats
    mean: Floats  # Discounting sum and count alike leaves the mean as it is.
    bounds: Bounds

    def select(self, tally: Tally, visit: Visit) -> int:
        for arm in range(len(self.weight)):
            self.bounds.spread[arm] = 1.0 / math.sqrt(self.weight[arm] + self.waiting[arm])
        width = math.sqrt(self.confidence * math.log(max(1.0, self.all_weight[0])))
        return highest_bound(self.bounds, tally, width)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        for each in range(len(self.weight)):
            self.weight[each] = max(self.weight[each] * self.gamma, FAINTEST_COUNT)
        self.all_weight[0] = self.all_weight[0] * self.gamma + 1.0
        self.weight[arm] += 1.0
        self.mean[arm] += (reward - self.mean[arm]) / self.weight[arm]

    def refresh(self, tally: Tally, arm: int) -> None:
        self.waiting[arm] = pending(tally, arm)
        self.bounds.centre[arm] = self.mean[arm] if tally.received[arm] else math.inf

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Ducb(Policy):
    """Discounted UCB: `ucb1` with every past reward's weight multiplied by `gamma` each round.

    Made for arms that change with time (Garivier and Moulines 2011). It forgets resting arms too,
    though wear leaves those as they were, and so explores them again and again.

    >>> import rotting
    >>> policy = rotting.policies.Ducb()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "ducb"
    gamma: float = number(0.999, above=0, at_most=1)
    alpha: float = number(4.0, at_least=0)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> DucbState:
        return DucbState(
            confidence=2 * self.alpha * given(self.sigma) ** 2,
            gamma=self.gamma,
            weight=np.full(arms, FAINTEST_COUNT),
            all_weight=np.zeros(1),
            waiting=np.zeros(arms),
            mean=np.zeros(arms),
            bounds=new_bounds(arms),
        )
