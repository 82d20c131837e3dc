import math
from dataclasses import dataclass
from typing import NamedTuple

from rotting._errors import InputError
from rotting._kernels.means import NO_CHANGES, Changes, Means, mean_at, mean_in_round
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Ranking, new_ranking, rank, top
from rotting._kernels.tally import DECIDED, NO_ARM, Tally
from rotting.policies._policy import Policy


class OracleState(NamedTuple):
    means: Means
    changes: Changes
    ranking: Ranking

    def select(self, tally: Tally, visit: Visit) -> int:
        if len(self.changes.rows) == 0:
            return top(self.ranking, tally)
        leader, best = NO_ARM, (-math.inf, -math.inf)
        for arm, worn in enumerate(self.ranking.indices):
            standing = (mean_in_round(self.changes, arm, worn, tally.totals[DECIDED] + 1), worn)
            if standing > best:
                leader, best = arm, standing
        return leader

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        pass

    def refresh(self, tally: Tally, arm: int) -> None:
        next_mean, _ = mean_at(self.means.shapes, self.means.listed, arm, tally.pulls[arm] + 1)
        rank(self.ranking, tally, arm, next_mean)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Oracle(Policy):
    """Knows the means, and pulls the arm whose next one is largest.

    Optimal at every horizon (Levine, Crammer and Mannor 2017, Lemma 2.1), so its regret is 0.
    It is optimal too where means change with time alone. Where they also wear, a policy can beat it
    by saving an arm for a better time. For simulation only.

    >>> import rotting
    >>> policy = rotting.policies.Oracle()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "oracle"
    _simulation_only = True

    def _start(self, arms: int, room: int) -> OracleState:
        raise InputError("oracle needs the true means, so it runs only in a simulation.")

    def _knowing(self, means: Means, changes: Changes = NO_CHANGES) -> OracleState:
        return OracleState(means, changes, new_ranking(len(means.shapes)))
