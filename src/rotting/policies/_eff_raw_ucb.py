import math
from dataclasses import dataclass
from typing import NamedTuple

from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import log_time
from rotting._kernels.tally import Tally
from rotting.policies._policy import Policy, given, number, sigma_parameter
from rotting.policies._published import Published, add_reward, is_outgrown, new_published
from rotting.policies._tightest import (
    Tightest,
    bound_of,
    highest_index,
    keep_tightest,
    may_undercut,
    new_tightest,
)


class EffRawUcbState(NamedTuple):
    confidence: float  # 2ασ²
    published: Published
    tightest: Tightest

    def select(self, tally: Tally, visit: Visit) -> int:
        width = math.sqrt(self.confidence * log_time(tally))
        return highest_index(self, self.tightest, tally, width)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        add_reward(self.published, arm, reward)

    def refresh(self, tally: Tally, arm: int) -> None:
        sums, lengths = self.published.sums[arm], self.published.lengths
        width = math.sqrt(self.confidence * log_time(tally))
        mean, length, least = math.inf, 1.0, math.inf
        for window in range(self.published.ready[arm] - 1, -1, -1):
            if may_undercut(sums[window], lengths[window], width * width, least):
                bound = bound_of(sums[window], lengths[window], width)
                if bound < least:
                    mean, length, least = sums[window] / lengths[window], lengths[window], bound
        keep_tightest(self.tightest, tally, arm, mean, length)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return is_outgrown(self.published, tally, arm)


@dataclass(frozen=True, kw_only=True)
class EffRawUcb(Policy):
    """`raw-ucb` over windows that grow by the factor m, with sums that are a little out of date.

    Memory grows only with log N whatever the rewards, and the guarantee is `raw-ucb`'s but for a
    constant (Seznec, Ménard, Lazaric and Valko 2020). An m nearer 1 comes nearer to `raw-ucb`.

    >>> import rotting
    >>> policy = rotting.policies.EffRawUcb(alpha=2)
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "eff-raw-ucb"
    alpha: float = number(1.4, at_least=0)
    m: float = number(2.0, above=1)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> EffRawUcbState:
        confidence = 2 * self.alpha * given(self.sigma) ** 2
        return EffRawUcbState(confidence, new_published(arms, room, self.m), new_tightest(arms))
