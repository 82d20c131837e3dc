"""The compiled loops that play one run."""

from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.buffer import WAITING, Buffer, pull, release, settle, slot
from rotting._kernels.compiling import kernel, kernel_method, large_kernel
from rotting._kernels.draws import normal, random_bits, uniform
from rotting._kernels.means import NO_CHANGES, Changes, Means, mean_at, mean_in_round
from rotting._kernels.people.visit import SEEN_PULLS, Visit
from rotting._kernels.ranking import Ranking, rank_with_tie
from rotting._kernels.steps import State, choose, count_pull, learn, refresh_all
from rotting._kernels.tally import DECIDED, Tally
from rotting._noise import Gaussian, Noise, prize


class World(NamedTuple):
    """The arms of one run, as one policy has worn them."""

    means: Means
    changes: Changes
    noise: Floats  # For each arm: σ, and the prize if a reward is that or 0.
    played: Ints  # One number. It is counted only where there are changes.
    keys: Ints  # One random stream for each arm.
    mean: Floats  # Of each arm's latest pull,
    holds_until: Ints  # and the last pull that has the same.
    earned: Floats  # The sum of the means pulled, by arm, so that their order does not matter.

    def draw_reward(self, arm: int, pull: int) -> float:
        if pull > self.holds_until[arm]:
            self.mean[arm], self.holds_until[arm] = mean_at(
                self.means.shapes, self.means.listed, arm, pull
            )
        mean: float = self.mean[arm]
        if len(self.changes.rows) > 0:
            self.played[0] += 1
            mean = mean_in_round(self.changes, arm, mean, self.played[0])
        self.earned[arm] += mean
        bits = random_bits(self.keys[arm], pull)
        sigma: float = self.noise[arm, 0]
        won: float = self.noise[arm, 1]
        if won > 0.0:
            return max(won, mean) if uniform(bits) * won < mean else 0.0
        return mean + sigma * normal(bits)


kernel_method(World.draw_reward)


def new_world(
    means: Means, noise: Noise | tuple[Noise, ...], keys: Ints, changes: Changes = NO_CHANGES
) -> World:
    arms = len(means.shapes)
    rows = [
        (each.sigma if isinstance(each, Gaussian) else 0.0, prize(each))
        for each in (noise if isinstance(noise, tuple) else [noise])
    ]
    return World(
        means=means,
        changes=changes,
        noise=np.full((arms, 2), rows),
        played=np.zeros(1, np.int64),
        keys=keys,
        mean=np.zeros(arms),
        holds_until=np.zeros(arms, np.int64),
        earned=np.zeros(arms),
    )


def draw_reward(world: World, arm: int, pull: int) -> float:
    return world.draw_reward(arm, pull)


class Trace(NamedTuple):
    """How a run stood at a few rounds."""

    rounds: Ints
    written: Ints
    earned: Floats
    pulls: Ints  # [point, arm]


def new_trace(rounds: Ints, arms: int) -> Trace:
    points = len(rounds)
    return Trace(
        rounds, np.zeros(1, np.int64), np.zeros(points), np.zeros((points, arms), np.int64)
    )


@kernel
def keep_trace(trace: Trace, tally: Tally, earned: Floats) -> None:
    point = trace.written[0]
    if tally.totals[DECIDED] == trace.rounds[point]:
        _write_point(trace.earned, trace.pulls, point, earned, tally.pulls)
        trace.written[0] += 1


@large_kernel
def _write_point(totals: Floats, history: Ints, point: int, earned: Floats, pulls: Ints) -> None:
    for arm in range(len(pulls)):
        totals[point] += earned[arm]
        history[point, arm] = pulls[arm]


def play(state: State, tally: Tally, visit: Visit, world: World, trace: Trace, until: int) -> bool:
    """Play on to round `until`, with every reward at once. False: the state needs room."""
    refresh_all(state, tally)
    while tally.totals[DECIDED] < until:
        # Knowing that it is not negative, the compiler drops a test from each use of the arm.
        arm = max(0, state.select(tally, visit))
        visit.seen[SEEN_PULLS] = tally.pulls[arm]
        count_pull(tally, arm)
        learn(state, tally, arm, world.draw_reward(arm, tally.pulls[arm]), visit)
        keep_trace(trace, tally, world.earned)
        if state.needs_room(tally, arm):
            return False
    return True


def play_late(
    state: State,
    tally: Tally,
    visit: Visit,
    world: World,
    trace: Trace,
    until: int,
    buffer: Buffer,
    delay: int,
    zero_delay: int,
) -> bool:
    """As `play`, but a reward comes `delay` decisions late, and a reward of 0 `zero_delay` late."""
    refresh_all(state, tally)
    while tally.totals[DECIDED] < until:
        # Delivering twice does no harm, so a call that stopped for room can start here again.
        for lateness in (delay, zero_delay):
            due = tally.totals[DECIDED] - 1 - lateness
            if due >= 0:
                place = slot(buffer, due)
                reward = buffer.reward[place]
                if buffer.status[place] == WAITING and (lateness == zero_delay or reward != 0.0):
                    settle(buffer, due, reward)
                if not release(state, tally, buffer, buffer.arm[place], visit):
                    return False
        arm = choose(state, tally, visit, False)
        decision = pull(state, tally, buffer, arm)
        buffer.reward[slot(buffer, decision)] = world.draw_reward(arm, tally.pulls[arm])
        keep_trace(trace, tally, world.earned)
        if state.needs_room(tally, arm):
            return False
    return True


def earn_the_most(
    world: World, ranking: Ranking, pulls: Ints, trace: Trace, played: int, until: int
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
            _write_point(trace.earned, trace.pulls, point, world.earned, pulls)
            trace.written[0] += 1
        _rank_next_mean(world, ranking, pulls, arm)


@kernel
def _rank_next_mean(world: World, ranking: Ranking, pulls: Ints, arm: int) -> None:
    world.mean[arm], world.holds_until[arm] = mean_at(
        world.means.shapes, world.means.listed, arm, pulls[arm] + 1
    )
    rank_with_tie(ranking, arm, world.mean[arm], float(arm))
