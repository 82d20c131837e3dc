import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.draws import beta, normal, random_bits
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import beats
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, RECEIVED, Tally
from rotting.policies._policy import Policy, sigma_parameter


class ThompsonState(NamedTuple):
    sigma: float  # NaN if it is to be learned.
    real_valued: Ints  # One flag: a reward other than 0 or 1 has come.
    squares: Floats  # One number: the squared distances of all rewards from their arms' means.
    arms_seen: Ints
    mean: Floats
    spread: Floats

    def select(self, tally: Tally, visit: Visit) -> int:
        key = random_bits(tally.totals[KEY], tally.totals[DECIDED])
        sigma, freedom = self.sigma, tally.totals[RECEIVED] - self.arms_seen[0]
        if math.isnan(sigma):
            sigma = math.sqrt(self.squares[0] / freedom) if freedom else 1.0
        leader, highest = NO_ARM, -math.inf
        for arm in range(len(self.mean)):
            if tally.received[arm] == 0:
                draw = math.inf
            elif self.real_valued[0]:
                draw = self.mean[arm] + sigma * self.spread[arm] * normal(random_bits(key, arm))
            else:
                # Pending pulls count at the arm's mean, which narrows the draw.
                ones = self.mean[arm] * tally.pulls[arm]
                draw = beta(key, arm, 1.0 + ones, 1.0 + (tally.pulls[arm] - ones))
            if beats(tally, arm, draw, leader, highest):
                leader, highest = arm, draw
        return leader

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        if reward != 0.0 and reward != 1.0:
            self.real_valued[0] = 1
        if tally.received[arm] == 1:
            self.arms_seen[0] += 1
        surprise = reward - self.mean[arm]
        self.mean[arm] += surprise / tally.received[arm]
        self.squares[0] += surprise * (reward - self.mean[arm])

    def refresh(self, tally: Tally, arm: int) -> None:
        self.spread[arm] = 1.0 / math.sqrt(max(1, tally.pulls[arm]))

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Thompson(Policy):
    """Thompson sampling: pulls the best of one draw from each arm's posterior.

    The posterior is a Beta while all rewards are 0 or 1, and otherwise a Gaussian, whose `sigma`
    is learned if it is not given. It never forgets, so it keeps showing a worn favourite.

    >>> import rotting
    >>> policy = rotting.policies.Thompson()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "thompson"
    _randomised = True
    sigma: float | None = sigma_parameter(required=False)

    def _start(self, arms: int, room: int) -> ThompsonState:
        return ThompsonState(
            sigma=math.nan if self.sigma is None else self.sigma,
            real_valued=np.zeros(1, np.int64),
            squares=np.zeros(1),
            arms_seen=np.zeros(1, np.int64),
            mean=np.zeros(arms),
            spread=np.zeros(arms),
        )
