import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.draws import beta, normal, random_bits
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import beats
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, Tally, pending
from rotting.policies._ducb import FAINTEST_COUNT
from rotting.policies._policy import Policy, given, number, sigma_parameter


class DiscountedThompsonState(NamedTuple):
    gamma: float
    sigma: float
    real_valued: Ints  # One flag: a reward other than 0 or 1 has come.
    weight: Floats  # Each arm's discounted count.
    mean: Floats

    def select(self, tally: Tally, visit: Visit) -> int:
        key = random_bits(tally.totals[KEY], tally.totals[DECIDED])
        leader, highest = NO_ARM, -math.inf
        for arm, mean in enumerate(self.mean):
            # Pending pulls count at the arm's mean, which narrows the draw.
            count = self.weight[arm] + pending(tally, arm)
            if tally.received[arm] == 0:
                draw = math.inf
            elif self.real_valued[0]:
                draw = mean + self.sigma / math.sqrt(count) * normal(random_bits(key, arm))
            else:
                draw = beta(key, arm, 1.0 + mean * count, 1.0 + (1.0 - mean) * count)
            if beats(tally, arm, draw, leader, highest):
                leader, highest = arm, draw
        return leader

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        if reward != 0.0 and reward != 1.0:
            self.real_valued[0] = 1
        for each in range(len(self.weight)):
            self.weight[each] = max(self.weight[each] * self.gamma, FAINTEST_COUNT)
        self.weight[arm] += 1.0
        self.mean[arm] += (reward - self.mean[arm]) / self.weight[arm]

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class DiscountedThompson(Policy):
    """Thompson sampling with every past reward's weight multiplied by `gamma` each round.

    Made for arms that change with time (Raj and Kalyani 2017). The posterior is a Beta while all
    rewards are 0 or 1, and otherwise a Gaussian with the noise `sigma`. It remembers about
    1 / (1 − gamma) rounds, so it cannot tell arms apart that take longer.

    >>> import rotting
    >>> forgetful = rotting.policies.DiscountedThompson(gamma=0.998)
    >>> rotting.simulate("waves", [forgetful, "thompson"], runs=2).wins(str(forgetful), "thompson")
    2
    """

    name = "discounted-thompson"
    _randomised = True
    gamma: float = number(0.999, above=0, at_most=1)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> DiscountedThompsonState:
        return DiscountedThompsonState(
            gamma=self.gamma,
            sigma=given(self.sigma),
            real_valued=np.zeros(1, np.int64),
            weight=np.full(arms, FAINTEST_COUNT),
            mean=np.zeros(arms),
        )
