from dataclasses import dataclass
from typing import NamedTuple

from rotting._kernels.people.visit import Visit
from rotting._kernels.tally import Tally
from rotting.policies._filtering import Sieve, filter_arms, new_sieve
from rotting.policies._policy import Policy, given, number, sigma_parameter
from rotting.policies._published import Published, add_reward, is_outgrown, new_published


class EffFewaState(NamedTuple):
    confidence: float  # 2ασ²
    published: Published
    sieve: Sieve

    def select(self, tally: Tally, visit: Visit) -> int:
        return filter_arms(self, self.sieve, tally, self.confidence)

    def window_length(self, window: int) -> float:
        return float(self.published.lengths[window])

    def window_sum(self, arm: int, window: int) -> float:
        return float(self.published.sums[arm, window])

    def skip(self, tally: Tally, count: int, window: int, squared_margin: float) -> int:
        return window

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        add_reward(self.published, arm, reward)

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return is_outgrown(self.published, tally, arm)


@dataclass(frozen=True, kw_only=True)
class EffFewa(Policy):
    """`fewa` over windows that grow by the factor m, with sums that are a little out of date.

    Memory and time grow only with log N, and the guarantee is `fewa`'s but for a constant (Seznec,
    Locatelli, Carpentier, Lazaric and Valko 2019). It sees a drop later, and so has more regret.

    >>> import rotting
    >>> policy = rotting.policies.EffFewa(alpha=0.1)
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "eff-fewa"
    alpha: float = number(0.06, at_least=0)
    m: float = number(2.0, above=1)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> EffFewaState:
        confidence = 2 * self.alpha * given(self.sigma) ** 2
        return EffFewaState(confidence, new_published(arms, room, self.m), new_sieve(arms))
