import math
from dataclasses import dataclass
from typing import NamedTuple

from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import log_time
from rotting._kernels.tally import Tally
from rotting.policies._hull import Hull, extend, is_full, new_hull, tightest_window
from rotting.policies._policy import Policy, given, number, sigma_parameter
from rotting.policies._tightest import Tightest, highest_index, keep_tightest, new_tightest


class RawUcbState(NamedTuple):
    confidence: float  # 2ασ²
    hull: Hull
    tightest: Tightest

    def select(self, tally: Tally, visit: Visit) -> int:
        width = math.sqrt(self.confidence * log_time(tally))
        return highest_index(self, self.tightest, tally, width)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        extend(self.hull, arm, reward)

    def refresh(self, tally: Tally, arm: int) -> None:
        mean, length = math.inf, 1.0
        if tally.received[arm] > 0:
            width = math.sqrt(self.confidence * log_time(tally))
            mean, length = tightest_window(self.hull, arm, width)
        keep_tightest(self.tightest, tally, arm, mean, length)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return is_full(self.hull, arm)


@dataclass(frozen=True, kw_only=True)
class RawUcb(Policy):
    """The least, over every h, of the mean of the last h rewards plus √(2ασ² ln t / h).

    Rotting adaptive window UCB (Seznec, Ménard, Lazaric and Valko 2020). If an arm never improves,
    each window bounds its next mean from above, and this takes the tightest. Regret is Õ(√(KT))
    for α ≥ 4; the default is the value in the authors' experiments. An arm that does improve is
    held down by its older rewards.

    >>> import rotting
    >>> policy = rotting.policies.RawUcb(alpha=2)
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "raw-ucb"
    alpha: float = number(1.4, at_least=0)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> RawUcbState:
        confidence = 2 * self.alpha * given(self.sigma) ** 2
        return RawUcbState(confidence, new_hull(arms, room), new_tightest(arms))
