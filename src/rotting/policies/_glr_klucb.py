import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.divergence import EDGE, bernoulli_divergence
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Ranking, exploring_index, new_ranking, rank, top
from rotting._kernels.tally import DECIDED, RECEIVED, Tally, is_eligible, pending
from rotting.policies._policy import Policy, given, horizon_parameter, number, sigma_parameter

# The test costs N a step in full. Its authors thin out both the steps and the splits too.
TEST_EVERY = 10
SPLIT_RATIO = 1.2
STALE_LOG_TIME = 0.02  # A resting arm's index is renewed when its ln t has grown by this.
CLICKS = -1.0  # In the place of a variance, while all rewards are 0 or 1.


@kernel
def divergence(mean: float, other: float, variance: float) -> float:
    """Kullback and Leibler's, between two Bernoulli laws or two Gaussians."""
    if variance != CLICKS:
        return (mean - other) * (mean - other) / max(2.0 * variance, EDGE * EDGE)
    return bernoulli_divergence(mean, other)


@large_kernel
def upper_bound(mean: float, level: float, variance: float) -> float:
    """The largest mean whose divergence from this one is `level`."""
    if variance != CLICKS:
        return mean + math.sqrt(2.0 * variance * level)
    # Newton's method falls to the root from any bound above it.
    bound = min(1.0 - EDGE, mean + level + math.sqrt(level * (level + 2.0 * mean)))
    while bound > mean:
        excess = divergence(mean, bound, CLICKS) - level
        lower = bound - excess * bound * (1.0 - bound) / (bound - mean)
        if excess <= 1e-6 * level + EDGE or not mean < lower < bound:
            break
        bound = lower
    return bound


@large_kernel
def has_changed(sums: Floats, count: int, variance: float, delta: float) -> bool:
    """The generalised likelihood ratio test. `sums[n]` is the sum of the first n rewards."""
    threshold, mean = math.log(3.0 * count**1.5 / delta), sums[count] / count
    after = 1
    while after < count:
        before = count - after
        early, late = sums[before] / before, (sums[count] - sums[before]) / after
        ratio = before * divergence(early, mean, variance) + after * divergence(
            late, mean, variance
        )
        if ratio > threshold:
            return True
        after = math.ceil(SPLIT_RATIO * after)
    return False


class GlrKlUcbState(NamedTuple):
    delta: float
    forced_share: float  # For each arm, before any restart.
    gaussian_variance: float
    variance: Floats  # One number.
    restarts: Ints  # One number.
    # For each arm, since its restart:
    restarted_at: Ints
    seen: Ints
    sums: Floats
    log_time: Floats
    ranking: Ranking

    def select(self, tally: Tally, visit: Visit) -> int:
        share = self.forced_share * math.sqrt(1.0 + self.restarts[0])
        turn: int = tally.totals[DECIDED] % max(len(self.seen), int(1.0 / share))
        forced = turn < len(self.seen) and is_eligible(tally, turn)
        return turn if forced else top(self.ranking, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        now, count = tally.totals[RECEIVED], self.seen[arm] + 1
        turning_real = self.variance[0] == CLICKS and reward != 0.0 and reward != 1.0
        if turning_real:
            self.variance[0] = self.gaussian_variance
        self.sums[arm, count], self.seen[arm] = self.sums[arm, count - 1] + reward, count
        if count % TEST_EVERY == 0 and has_changed(
            self.sums[arm], count, self.variance[0], self.delta
        ):
            self.restarted_at[arm], self.seen[arm] = now, 0
            self.restarts[0] += 1
        self.log_time[arm] = math.log(max(1, now - self.restarted_at[arm]))
        if turning_real or now < 1 / STALE_LOG_TIME or now % TEST_EVERY == 0:
            for each in range(len(self.seen)):
                log_time = math.log(max(1, now - self.restarted_at[each]))
                if turning_real or log_time > self.log_time[each] + STALE_LOG_TIME:
                    self.log_time[each] = log_time
                    self.refresh(tally, each)

    def refresh(self, tally: Tally, arm: int) -> None:
        count, waiting = self.seen[arm], pending(tally, arm)
        if count == 0:
            index = exploring_index(waiting)
        else:
            level = self.log_time[arm] / (count + waiting)
            index = upper_bound(self.sums[arm, count] / count, level, self.variance[0])
        rank(self.ranking, tally, arm, index)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return bool(self.seen[arm] + 1 == self.sums.shape[1])


@dataclass(frozen=True, kw_only=True)
class GlrKlUcb(Policy):
    """GLR-klUCB: kl-UCB, which starts an arm afresh when a likelihood ratio shows a change in it.

    Made for means that jump now and then (Besson and Kaufmann 2019), so it is late to see slow
    wear. The test has δ = 1/√T, and a share `explore`·√(kK ln T / T) of the pulls is spread evenly
    after k − 1 restarts. Rewards other than 0 and 1 are taken as Gaussian with the noise `sigma`.

    >>> import rotting
    >>> result = rotting.simulate("switching", [rotting.policies.GlrKlUcb(), "round-robin"], runs=2)
    >>> result.wins("glr-klucb", "round-robin")
    2
    """

    name = "glr-klucb"
    explore: float = number(1.0, at_least=1e-9)
    sigma: float | None = sigma_parameter()
    horizon: int | None = horizon_parameter()

    def _start(self, arms: int, room: int) -> GlrKlUcbState:
        horizon = max(2, given(self.horizon))
        return GlrKlUcbState(
            delta=1 / math.sqrt(horizon),
            forced_share=self.explore * math.sqrt(math.log(horizon) / (arms * horizon)),
            gaussian_variance=given(self.sigma) ** 2,
            variance=np.array([CLICKS]),
            restarts=np.zeros(1, np.int64),
            restarted_at=np.zeros(arms, np.int64),
            seen=np.zeros(arms, np.int64),
            sums=np.zeros((arms, room)),
            log_time=np.zeros(arms),
            ranking=new_ranking(arms),
        )
