import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel
from rotting._kernels.people.visit import Visit
from rotting._kernels.tally import RECEIVED, Tally, pending
from rotting.policies._policy import Policy, given, number, sigma_parameter
from rotting.policies._published import (
    Published,
    add_reward,
    is_outgrown,
    new_published,
    window_lengths,
)
from rotting.policies._tightest import (
    Tightest,
    highest_index,
    just_above,
    may_undercut,
    new_tightest,
)


class RawUcbPlusState(NamedTuple):
    confidence: float  # 2ασ²
    second_confidence: float  # 2βσ²
    log_lengths: Floats
    published: Published
    tightest: Tightest  # The width differs by window, so each spread here is a whole bonus.
    window: Ints  # Each arm's tightest.

    def select(self, tally: Tally, visit: Visit) -> int:
        log_share = _log_share(tally)
        for arm in range(len(self.window)):
            bonus = _bonus(self, log_share, self.window[arm], pending(tally, arm))
            self.tightest.bounds.spread[arm] = bonus
        return highest_index(self, self.tightest, tally, 1.0)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        add_reward(self.published, arm, reward)

    def refresh(self, tally: Tally, arm: int) -> None:
        sums, lengths = self.published.sums[arm], self.published.lengths
        log_share = _log_share(tally)
        tightest, mean, least = self.window[arm], math.inf, math.inf
        if self.published.ready[arm]:
            # The last search's window rules out most others.
            mean = sums[tightest] / lengths[tightest]
            least = just_above(mean, _bonus(self, log_share, tightest, 0))
        # A pass without branches, which the compiler vectorises, finds where rivals lie.
        first, last = len(sums), -1
        for window in range(self.published.ready[arm]):
            rival = _may_undercut(self, sums, log_share, window, least)
            first = min(first, window if rival else len(sums))
            last = max(last, window if rival else -1)
        for window in range(last, first - 1, -1):
            if _may_undercut(self, sums, log_share, window, least):
                bound = sums[window] / lengths[window] + _bonus(self, log_share, window, 0)
                if bound < least:
                    tightest, mean, least = window, sums[window] / lengths[window], bound
        self.window[arm] = tightest
        self.tightest.bounds.centre[arm] = mean
        self.tightest.bounds.spread[arm] = _bonus(self, log_share, tightest, pending(tally, arm))
        self.tightest.searched_at[arm] = tally.totals[RECEIVED]

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return is_outgrown(self.published, tally, arm)


@kernel
def _log_share(tally: Tally) -> float:
    """ln(t / K), and 0 before t reaches K."""
    return math.log(max(1.0, tally.totals[RECEIVED] / len(tally.pulls)))


@kernel
def _may_undercut(
    state: RawUcbPlusState, sums: Floats, log_share: float, window: int, least: float
) -> bool:
    # Leaving out β's term, and letting ln x fall below 0, can only let more through.
    squared_width = state.confidence * (log_share - state.log_lengths[window])
    return may_undercut(sums[window], state.published.lengths[window], squared_width, least)


@kernel
def _bonus(state: RawUcbPlusState, log_share: float, window: int, waiting: int) -> float:
    log_x = max(0.0, log_share - state.log_lengths[window])
    squared_width = state.confidence * log_x
    if state.second_confidence:
        squared_width += state.second_confidence * math.log1p(log_x)
    return math.sqrt(squared_width / (state.published.lengths[window] + waiting))


@lru_cache(maxsize=64)
def _log_lengths(ratio: float, windows: int) -> Floats:
    # NumPy's logarithm may round otherwise than the kernels', and ln x must be 0 where x is 1.
    logs = np.array([math.log(length) for length in window_lengths(ratio, windows)])
    logs.flags.writeable = False
    return logs


@dataclass(frozen=True, kw_only=True)
class RawUcbPlus(Policy):
    """`eff-raw-ucb` with a bonus that shrinks to 0 for windows of t / K rewards or more.

    RAW-UCB++ (Seznec's thesis, 2020). The bonus is √(2σ²(α ln x + β ln(1 + ln x)) / h), where
    x = max(1, t / (K·h)). It mostly has the least regret of the published policies, but has no
    proven guarantee.

    >>> import rotting
    >>> policy = rotting.policies.RawUcbPlus()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "raw-ucb-plus"
    alpha: float = number(2.0, at_least=0)
    beta: float = number(0.0, at_least=0)
    m: float = number(1.1, above=1)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> RawUcbPlusState:
        variance = given(self.sigma) ** 2
        return RawUcbPlusState(
            confidence=2 * self.alpha * variance,
            second_confidence=2 * self.beta * variance,
            log_lengths=_log_lengths(self.m, room),
            published=new_published(arms, room, self.m),
            tightest=new_tightest(arms),
            window=np.zeros(arms, np.int64),
        )
