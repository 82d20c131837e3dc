import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.people.visit import Visit
from rotting._kernels.tally import RECEIVED, Tally
from rotting.policies._filtering import Sieve, arm_of, filter_arms, new_sieve
from rotting.policies._policy import Policy, given, number, sigma_parameter

STRIDE = 32
# Going back a stride from a reward: the sum, and the highest and lowest sums on the way.
_SUM, _HIGHEST, _LOWEST = range(3)


class FewaState(NamedTuple):
    confidence: float  # 2ασ²
    rewards: Floats  # Of all arms, as they came.
    earlier: Ints  # The place of the same arm's reward before that one.
    strides: Floats  # [place, sum]
    stride_earlier: Ints
    newest: Ints  # The place of each arm's latest.
    # While choosing: how far back each arm has been read, and the sum so far.
    unread: Ints
    total: Floats
    sieve: Sieve

    def select(self, tally: Tally, visit: Visit) -> int:
        return filter_arms(self, self.sieve, tally, self.confidence)

    def window_length(self, window: int) -> float:
        return window + 1.0

    def window_sum(self, arm: int, window: int) -> float:
        place = self.unread[arm] if window else self.newest[arm]
        total: float = self.rewards[place] + (self.total[arm] if window else 0.0)
        self.unread[arm], self.total[arm] = self.earlier[place], total
        return total

    def skip(self, tally: Tally, count: int, window: int, squared_margin: float) -> int:
        while window % STRIDE == 0:
            highest, lowest = -math.inf, math.inf
            for place in range(count):
                arm = arm_of(self.sieve.left[place])
                if tally.received[arm] < window + STRIDE:
                    return window
                highest = max(highest, self.total[arm] + self.strides[self.unread[arm], _HIGHEST])
                lowest = min(lowest, self.total[arm] + self.strides[self.unread[arm], _LOWEST])
            if (highest - lowest) ** 2 > squared_margin * window:
                break
            for place in range(count):
                arm = arm_of(self.sieve.left[place])
                self.total[arm] += self.strides[self.unread[arm], _SUM]
                self.unread[arm] = self.stride_earlier[self.unread[arm]]
                self.sieve.total[place] = self.total[arm]
            window += STRIDE
        return window

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        place = tally.totals[RECEIVED] - 1
        self.rewards[place], self.earlier[place] = reward, self.newest[arm]
        self.newest[arm] = back = place
        total, highest, lowest = 0.0, -math.inf, math.inf
        for _ in range(STRIDE):
            total += self.rewards[back]
            highest, lowest, back = max(highest, total), min(lowest, total), self.earlier[back]
        stride, self.stride_earlier[place] = self.strides[place], back
        stride[_SUM], stride[_HIGHEST], stride[_LOWEST] = total, highest, lowest

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return bool(tally.totals[RECEIVED] == len(self.rewards))


@dataclass(frozen=True, kw_only=True)
class Fewa(Policy):
    """For h = 1, 2, …, drops the arms whose last h rewards are clearly worse than the best's.

    Filtering on expanding window averages (Seznec, Locatelli, Carpentier, Lazaric and Valko 2019).
    "Clearly" is by 2√(2ασ² ln t / h) in the mean. It pulls the last arm left, or the first to run
    out of rewards. Regret is Õ(√(KT)) for α ≥ 4; the default is the value in the authors'
    experiments. It keeps every reward, and a step takes longer as they grow: on a long run use
    `eff-fewa`, or `raw-ucb`, which also has less regret.

    >>> import rotting
    >>> policy = rotting.policies.Fewa(alpha=0.1)
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "fewa"
    alpha: float = number(0.06, at_least=0)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> FewaState:
        return FewaState(
            confidence=2 * self.alpha * given(self.sigma) ** 2,
            rewards=np.zeros(room),
            earlier=np.zeros(room, np.int64),
            strides=np.zeros((room, 3)),
            stride_earlier=np.zeros(room, np.int64),
            newest=np.zeros(arms, np.int64),
            unread=np.zeros(arms, np.int64),
            total=np.zeros(arms),
            sieve=new_sieve(arms),
        )
