"""One run of a scenario as arrays: what a pull earns, and the most that can be earned."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel
from rotting._kernels.draws import normal, random_bits, uniform
from rotting._kernels.means import NO_CHANGES, Changes, Means, mean_at, mean_in_round
from rotting._kernels.ranking import Ranking, rank_with_tie
from rotting._noise import Gaussian, Noise, prize
from rotting._simulation.trace import Trace, write_point


class ScenarioWorld(NamedTuple):
    """The arms of one run, as one policy has worn them."""

    means: Means
    changes: Changes
    noise: Floats  # For each arm: σ, and the prize if a reward is that or 0.
    keys: Ints  # One random stream for each arm.
    mean: Floats  # The mean of each arm's latest pull.
    holds_until: Ints  # The arm's last pull that has that mean.
    earned: Floats  # The sum of the means pulled, by arm, so that their order does not matter.

    def mark_eligible(self, decision: int, eligible: NDArray[np.int8]) -> None:
        """Every arm is always on offer."""

    def draw_reward(self, decision: int, arm: int, pull: int) -> float:
        """The reward of the arm's `pull`-th pull, counted from 1."""
        if pull > self.holds_until[arm]:
            self.mean[arm], self.holds_until[arm] = mean_at(
                self.means.shapes, self.means.listed, arm, pull
            )
        mean: float = self.mean[arm]
        if len(self.changes.rows) > 0:
            mean = mean_in_round(self.changes, arm, mean, decision + 1)
        self.earned[arm] += mean
        bits = random_bits(self.keys[arm], pull)
        sigma: float = self.noise[arm, 0]
        won: float = self.noise[arm, 1]
        if won > 0.0:
            return max(won, mean) if uniform(bits) * won < mean else 0.0
        return mean + sigma * normal(bits)


def new_world(
    means: Means, noise: Noise | tuple[Noise, ...], keys: Ints, changes: Changes = NO_CHANGES
) -> ScenarioWorld:
    arms = len(means.shapes)
    rows = [
        (each.sigma if isinstance(each, Gaussian) else 0.0, prize(each))
        for each in (noise if isinstance(noise, tuple) else [noise])
    ]
    return ScenarioWorld(
        means=means,
        changes=changes,
        noise=np.full((arms, 2), rows),
        keys=keys,
        mean=np.zeros(arms),
        holds_until=np.zeros(arms, np.int64),
        earned=np.zeros(arms),
    )


def earn_the_most(
    world: ScenarioWorld, ranking: Ranking, pulls: Ints, trace: Trace, played: int, until: int
) -> None:
    """Trace the optimal total from round `played` to `until`: the largest means, in order.

    Equal means are taken in one go, so steps and plateaus cost next to nothing.
    """
    for arm in range(len(pulls)):
        _rank_next_mean(world, ranking, pulls, arm)
    while played < until:
        arm, point = ranking.winners[1], trace.written[0]
        taken = min(world.holds_until[arm] - pulls[arm], min(trace.rounds[point], until) - played)
        world.earned[arm] += taken * world.mean[arm]
        pulls[arm] += taken
        played += taken
        if played == trace.rounds[point]:
            write_point(trace.earned, trace.pulls, point, world.earned, pulls)
            trace.written[0] += 1
        _rank_next_mean(world, ranking, pulls, arm)


@kernel
def _rank_next_mean(world: ScenarioWorld, ranking: Ranking, pulls: Ints, arm: int) -> None:
    world.mean[arm], world.holds_until[arm] = mean_at(
        world.means.shapes, world.means.listed, arm, pulls[arm] + 1
    )
    rank_with_tie(ranking, arm, world.mean[arm], float(arm))
