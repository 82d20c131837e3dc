from dataclasses import dataclass
from typing import Any, NamedTuple

from rotting._curves import Floats
from rotting._kernels.people.visit import (
    Anonymous,
    Visit,
    new_anonymous,
    personal_state,
    weigh_by_rest,
)
from rotting._kernels.tally import Tally
from rotting.policies._policy import Policy


@personal_state
class RotationState(NamedTuple):
    anonymous: Anonymous

    def weigh(self, tally: Tally, visit: Visit, context: Floats) -> None:
        weigh_by_rest(tally, visit)

    def observe(self, tally: Tally, arm: int, reward: float, seen: Floats, context: Floats) -> None:
        pass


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
    _personal = _randomised = True

    def _start(self, arms: int, room: int) -> Any:
        return RotationState(new_anonymous(arms))
