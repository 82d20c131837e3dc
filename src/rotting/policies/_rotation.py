from dataclasses import dataclass
from typing import NamedTuple

from rotting._kernels.people.visit import Visit, draw_arm, weigh_by_rest
from rotting._kernels.tally import Tally
from rotting.policies._policy import Policy


class RotationState(NamedTuple):
    unused: int = 0  # numba takes no empty named tuple.

    def select(self, tally: Tally, visit: Visit) -> int:
        weigh_by_rest(tally, visit)
        return draw_arm(visit, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        pass

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Rotation(Policy):
    """Shows each person the arm that they have not seen for longest.

    It learns nothing, so it shows a weak arm as often as a strong one. Arms that tie, as all do
    for a new person or a call without one, are equally likely.

    >>> import rotting
    >>> bandit = rotting.Bandit(["a", "b", "c"], policy="rotation")
    >>> sorted(bandit.choose(person="u81").arm for _ in range(3))
    ['a', 'b', 'c']
    """

    name = "rotation"
    _learns_early = True
    _reads_visits = _randomised = _frees_arms = True

    def _start(self, arms: int, room: int) -> RotationState:
        return RotationState()
