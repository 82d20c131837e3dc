import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import CurveLike, Floats, Ints
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Ranking, new_ranking, rank, rank_with_tie, top
from rotting._kernels.tally import KEY, Tally
from rotting.policies._family import Family, at_the_end, tabulate
from rotting.policies._policy import Policy, curves_parameter


class CtoState(NamedTuple):
    family: Family
    total: Floats
    curve: Ints
    ranking: Ranking

    def select(self, tally: Tally, visit: Visit) -> int:
        return top(self.ranking, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        self.total[arm] += reward
        total, expected = self.total[arm], self.family.total[tally.received[arm]]
        closest, least = 0, math.inf
        for curve in range(len(expected)):
            distance = abs(total - expected[curve])
            if distance < least:
                closest, least = curve, distance
        self.curve[arm] = closest

    def refresh(self, tally: Tally, arm: int) -> None:
        pulls = tally.pulls[arm]
        if pulls == 0:
            rank(self.ranking, tally, arm, math.inf)
        else:
            lot = uniform(random_bits(tally.totals[KEY], (pulls << 20) + arm))
            index = self.family.next_mean[pulls, self.curve[arm]]
            rank_with_tie(self.ranking, arm, index, pulls + lot)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return at_the_end(self.family, tally, arm)


@dataclass(frozen=True, kw_only=True)
class Cto(Policy):
    """Closest to origin: matches each arm's total reward to a known curve, and trusts that curve.

    The paper's CTO_SIM. Ties go to the fewest pulls, then by lot. From some horizon on its regret
    is 0 with probability 1 − 1/T (Levine, Crammer and Mannor 2017, Theorem 4.1). Do not use it
    if an arm may sit above or below its curve: `d-cto-sim` allows for that.

    >>> import rotting
    >>> policy = rotting.policies.Cto()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "cto"
    curves: Sequence[CurveLike] | None = curves_parameter()

    def _start(self, arms: int, room: int) -> CtoState:
        family = tabulate(self.curves, room)
        return CtoState(family, np.zeros(arms), np.zeros(arms, np.int64), new_ranking(arms))
