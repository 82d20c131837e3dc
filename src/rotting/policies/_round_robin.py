from dataclasses import dataclass
from typing import NamedTuple

from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Ranking, new_ranking, rank, top
from rotting._kernels.tally import Tally
from rotting.policies._policy import Policy


class RoundRobinState(NamedTuple):
    ranking: Ranking

    def select(self, tally: Tally, visit: Visit) -> int:
        return top(self.ranking, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        pass

    def refresh(self, tally: Tally, arm: int) -> None:
        # By longest rest, not fewest pulls, or an arm added late would take every turn.
        rank(self.ranking, tally, arm, -float(tally.latest[arm]))

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class RoundRobin(Policy):
    """Takes the arms in turn: the even split of an A/B test.

    It learns nothing, so its regret grows in step with the horizon.

    >>> import rotting
    >>> policy = rotting.policies.RoundRobin()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "round-robin"
    _learns_early = True

    def _start(self, arms: int, room: int) -> RoundRobinState:
        return RoundRobinState(new_ranking(arms))
