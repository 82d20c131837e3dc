from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Ranking, new_ranking, rank, top
from rotting._kernels.tally import Tally
from rotting.policies._policy import Policy


class GreedyState(NamedTuple):
    last_reward: Floats
    ranking: Ranking

    def select(self, tally: Tally, visit: Visit) -> int:
        return top(self.ranking, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        self.last_reward[arm] = reward

    def refresh(self, tally: Tally, arm: int) -> None:
        rank(self.ranking, tally, arm, self.last_reward[arm])

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Greedy(Policy):
    """Pulls the arm whose last reward was largest.

    Without noise its regret is at most K·μmax (Heidari, Kearns and Roth 2016). With noise one
    unlucky reward writes an arm off for good, so do not use it there.

    >>> import rotting
    >>> policy = rotting.policies.Greedy()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "greedy"

    def _start(self, arms: int, room: int) -> GreedyState:
        return GreedyState(np.full(arms, np.inf), new_ranking(arms))
