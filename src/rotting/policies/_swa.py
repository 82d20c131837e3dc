from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.means import FOREVER
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Ranking, exploring_index, new_ranking, rank, top
from rotting._kernels.tally import Tally, pending
from rotting.policies._policy import Policy, given, horizon_parameter, number, sigma_parameter
from rotting.theory import swa_window


class SwaState(NamedTuple):
    window: Ints  # One number: M. It stays as it is when arms are added.
    recent: Floats  # For each arm, a ring of its last M rewards.
    position: Ints
    held: Ints  # How many rewards the ring holds.
    total: Floats
    ranking: Ranking

    def select(self, tally: Tally, visit: Visit) -> int:
        return top(self.ranking, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        position = self.position[arm]
        if self.held[arm] == self.window[0]:
            self.total[arm] -= self.recent[arm, position]
        else:
            self.held[arm] += 1
        self.total[arm] += reward
        self.recent[arm, position] = reward
        self.position[arm] = position + 1 if position + 1 < self.window[0] else 0

    def refresh(self, tally: Tally, arm: int) -> None:
        held = self.held[arm]
        pulls = held + pending(tally, arm)
        exploring = held == 0 or pulls < self.window[0]
        index = exploring_index(pulls) if exploring else self.total[arm] / held
        rank(self.ranking, tally, arm, index)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return bool(self.position[arm] == self.recent.shape[1])


def start_swa(arms: int, room: int, window: int) -> SwaState:
    return SwaState(
        window=np.array([min(window, FOREVER)], np.int64),
        recent=np.zeros((arms, room)),
        position=np.zeros(arms, np.int64),
        held=np.zeros(arms, np.int64),
        total=np.zeros(arms),
        ranking=new_ranking(arms),
    )


@dataclass(frozen=True, kw_only=True)
class Swa(Policy):
    """Sliding-window average: pulls each arm M times, then the best mean of the last M rewards.

    M is `theory.swa_window`. Regret is Õ(K^⅓ T^⅔) with no model of the wear (Levine, Crammer
    and Mannor 2017, Theorem 3.1). It has to know the horizon; `wswa` does not.

    >>> import rotting
    >>> policy = rotting.policies.Swa(alpha=0.3)
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "swa"
    alpha: float = number(0.2, above=0)
    sigma: float | None = sigma_parameter()
    horizon: int | None = horizon_parameter()

    def _start(self, arms: int, room: int) -> SwaState:
        window = swa_window(arms, int(given(self.horizon)), given(self.sigma), self.alpha)
        return start_swa(arms, room, window)
