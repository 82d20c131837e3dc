import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.visit import Visit
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, Tally, is_eligible
from rotting.policies._policy import Policy, given, horizon_parameter, number


@kernel
def _chance(weight: Floats, gamma: float, arm: int) -> float:
    chance: float = ((1.0 - gamma) * weight[arm] + gamma) / len(weight)
    return chance


class Exp3SState(NamedTuple):
    gamma: float
    alpha: float
    weight: Floats  # Their mean is 1.
    ends: Floats  # The lowest and the highest reward, and at least 0 and 1.

    def select(self, tally: Tally, visit: Visit) -> int:
        total = 0.0
        for arm in range(len(self.weight)):
            total += _chance(self.weight, self.gamma, arm) * is_eligible(tally, arm)
        left = total * uniform(random_bits(tally.totals[KEY], tally.totals[DECIDED]))
        chosen = NO_ARM
        for arm in range(len(self.weight)):
            if is_eligible(tally, arm) and left >= 0.0:
                chosen, left = arm, left - _chance(self.weight, self.gamma, arm)
        return chosen

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        arms = len(self.weight)
        self.ends[0], self.ends[1] = min(self.ends[0], reward), max(self.ends[1], reward)
        scaled = (reward - self.ends[0]) / (self.ends[1] - self.ends[0])
        estimate = scaled / _chance(self.weight, self.gamma, arm)
        self.weight[arm] *= math.exp(self.gamma * estimate / arms)
        shared, total = math.e * self.alpha, 0.0
        for weight in self.weight:
            total += weight + shared
        for each in range(arms):
            self.weight[each] = (self.weight[each] + shared) * (arms / total)

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Exp3S(Policy):
    """Exp3.S: draws arms by exponential weights, of which a little is shared out each round.

    Made for rewards that an adversary picks (Auer, Cesa-Bianchi, Freund and Schapire 2002), so it
    learns slowly where they are only noisy. A share γ = `explore`·√(K ln(KT) / T) of the pulls is
    spread evenly, and α = 1/T. Rewards outside 0 to 1 are scaled by their range so far.

    >>> import rotting
    >>> str(rotting.policies.Exp3S(explore=2, horizon=10_000))
    'exp3-s:explore=2.0,horizon=10000'
    """

    name = "exp3-s"
    _randomised = True
    explore: float = number(1.0, at_least=1e-9)
    horizon: int | None = horizon_parameter()

    def _start(self, arms: int, room: int) -> Exp3SState:
        horizon = given(self.horizon)
        gamma = self.explore * math.sqrt(arms * math.log(max(2, arms * horizon)) / horizon)
        return Exp3SState(min(1.0, gamma), 1 / horizon, np.ones(arms), np.array([0.0, 1.0]))
