"""One run: the same arms and rewards, played by one policy after another."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.buffer import new_buffer
from rotting._kernels.compiling import compiled
from rotting._kernels.draws import keys
from rotting._kernels.means import pack_means
from rotting._kernels.people.visit import new_visit
from rotting._kernels.ranking import new_ranking
from rotting._kernels.steps import State
from rotting._kernels.tally import DECIDED, Tally, new_tally
from rotting._simulation.custom import CustomState, RunSetup
from rotting._simulation.loop import (
    Trace,
    World,
    draw_reward,
    earn_the_most,
    new_trace,
    new_world,
    play,
    play_late,
)
from rotting._simulation.scenario import Scenario
from rotting.policies._catalogue import supplied
from rotting.policies._learner import Learner
from rotting.policies._oracle import Oracle
from rotting.policies._policy import Policy

# Compiled code cannot be interrupted, so it is called for about this many seconds at a time.
_STRETCH_SECONDS = 0.1
# Sums of the same means in another order differ by less than this share.
_SUMMING_ERROR = 1e-11


@dataclass(frozen=True)
class Lateness:
    """How many decisions pass before a reward comes, and before a reward of 0 does."""

    delay: int = 0
    zero_delay: int = 0


AT_ONCE = Lateness()


def in_stretches(
    advance: Callable[[int, int], int], horizon: int, arms: int, stop: threading.Event | None
) -> None:
    """Call `advance(played, until)`, which returns the round it reached, up to the horizon."""
    played, stretch = 0, max(64, 400_000 // arms)
    while played < horizon:
        if stop is not None and stop.is_set():
            raise CancelledError
        started, until = time.perf_counter(), min(horizon, played + stretch)
        played = advance(played, until)
        if time.perf_counter() - started > _STRETCH_SECONDS:
            stretch = max(16, stretch // 2)
        elif played == until:
            stretch += stretch // 2


def play_out(
    player: Learner | tuple[State, Tally],
    world: World,
    rounds: Ints,
    lateness: Lateness = AT_ONCE,
    stop: threading.Event | None = None,
) -> Trace:
    """Play to the last of `rounds`, and trace how things stood at each of them.

    A state that never needs room can come with its tally in the place of a learner.
    """
    arms, horizon = len(world.keys), int(rounds[-1])
    trace, visit = new_trace(rounds, arms), new_visit(arms)
    delay, zero_delay = min(lateness.delay, horizon), min(lateness.zero_delay, horizon)
    late = (new_buffer(arms, zero_delay + 2), delay, zero_delay) if zero_delay else ()
    loop: Callable[..., bool] = play_late if zero_delay else play

    def advance(played: int, until: int) -> int:
        state, tally = (player.state, player.tally) if isinstance(player, Learner) else player
        if isinstance(state, CustomState):
            loop(state, tally, visit, CompiledWorld(world), trace, until, *late)
        elif not compiled(loop, type(state))(state, tally, visit, world, trace, until, *late):
            assert isinstance(player, Learner)
            player.make_room()
        return int(tally.totals[DECIDED])

    in_stretches(advance, horizon, arms, stop)
    return trace


class CompiledWorld:
    """A world for Python code, which draws the very rewards that the compiled loops draw."""

    def __init__(self, world: World) -> None:
        self.earned = world.earned
        self.draw_reward = partial(compiled(draw_reward), world)


class Run:
    """Everything random here comes from the seed and the run's number, never from the policies."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        number: int,
        rounds: Ints,
        stop: threading.Event | None = None,
    ) -> None:
        self.scenario, self.rounds, self.stop = scenario, rounds, stop
        self.curves = scenario.draw(seed=seed, run=number)
        self.arms = len(self.curves)
        self.sigma = scenario._sigma(self.curves)
        self.means = pack_means(self.curves, scenario.horizon)
        self.changes = scenario._changes
        streams = keys(seed, number, self.arms + 1)
        self.policy_key, self._arm_keys = int(streams[0]), streams[1:]

    def new_world(self) -> World:
        return new_world(self.means, self.scenario.noise, self._arm_keys, self.changes)

    def complete(self, policy: Policy) -> Policy:
        scenario = self.scenario
        return supplied(policy, sigma=self.sigma, horizon=scenario.horizon, curves=scenario.curves)

    def setup(self) -> RunSetup:
        rng = np.random.default_rng(self.policy_key % 2**64)
        return RunSetup(arms=self.arms, horizon=self.scenario.horizon, sigma=self.sigma, rng=rng)

    def best(self) -> Trace:
        """The trace of the oracle."""
        if self.scenario.changes:
            oracle = Oracle()._knowing(self.means, self.changes), new_tally(self.arms, key=0)
            return play_out(oracle, self.new_world(), self.rounds, stop=self.stop)
        world, trace = self.new_world(), new_trace(self.rounds, self.arms)
        ranking, pulls = new_ranking(self.arms), np.zeros(self.arms, np.int64)

        def advance(played: int, until: int) -> int:
            compiled(earn_the_most)(world, ranking, pulls, trace, played, until)
            return until

        in_stretches(advance, int(self.rounds[-1]), self.arms, self.stop)
        return trace

    def regret(self, trace: Trace, best: Trace) -> Floats:
        regret: Floats = best.earned - trace.earned
        regret[np.abs(regret) < _SUMMING_ERROR * np.abs(best.earned)] = 0.0
        if not self.scenario.changes:  # Then none beats the oracle, and only the counts matter.
            regret[regret < 0] = 0.0
            if np.array_equal(trace.pulls[-1], best.pulls[-1]):
                regret[-1] = 0.0
        return regret
