"""A batch of runs: the unit of work that goes to a thread or another machine."""

import threading
from dataclasses import dataclass

import numpy as np

from rotting._curves import Floats, Ints
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.audiences.run import AudienceRun
from rotting._simulation.custom import CustomPolicy
from rotting._simulation.delivery import NO_DELAY, Lateness
from rotting._simulation.environment import Environment
from rotting._simulation.run import Run, ScenarioRun
from rotting._simulation.trace import Trace
from rotting.policies._learner import FIRST_ROOM, Learner
from rotting.policies._oracle import Oracle
from rotting.policies._policy import Policy

MOST_POINTS = 200


def new_run(
    environment: Environment,
    seed: int,
    number: int,
    rounds: Ints,
    stop: threading.Event | None = None,
) -> Run:
    if isinstance(environment, Audience):
        return AudienceRun(environment, seed, number, rounds, stop)
    return ScenarioRun(environment, seed, number, rounds, stop)


@dataclass(frozen=True)
class Job:
    """All that a worker needs. It holds parameters and a seed, never rewards."""

    scenario: Environment
    policies: tuple[Policy | CustomPolicy, ...]
    seed: int
    lateness: Lateness

    @property
    def rounds(self) -> Ints:
        """The rounds at which regret is recorded, evenly spaced up to the horizon."""
        horizon = self.scenario.horizon
        points = min(MOST_POINTS, horizon)
        return np.arange(1, points + 1, dtype=np.int64) * horizon // points

    def run(self, number: int, rounds: Ints, stop: threading.Event | None = None) -> Run:
        return new_run(self.scenario, self.seed, number, rounds, stop)


@dataclass(frozen=True)
class Batch:
    """The first axis of each array is the policy."""

    regret: Floats  # [policy, run]
    pulls: Ints  # [policy, run, arm]
    mean: Floats  # [policy, point]: the mean regret over time.
    squares: Floats  # [policy, point]: the sum of the runs' squared distances from that mean.
    first_pulls: Ints | None  # [policy, point, arm], if run 0 is in the batch.
    gain: Floats  # [run]: of the oracle over an even split, in an audience.


class Player:
    """Plays one policy in run after run."""

    def __init__(self, policy: Policy | CustomPolicy, lateness: Lateness = NO_DELAY) -> None:
        self.policy, self.lateness = policy, lateness
        # The room that one run needed is a good start for the next, and changes no choice.
        self.room = FIRST_ROOM
        self.completed: tuple[float, Policy] | None = None

    def play(self, run: Run) -> Trace:
        if isinstance(self.policy, Oracle):
            return run.play_oracle()
        if not isinstance(self.policy, Policy):
            return run.play_custom(self.policy, self.lateness)
        if self.completed is None or self.completed[0] != run.sigma:
            self.completed = run.sigma, run.complete(self.policy)
        learner = Learner(self.completed[1], run.arms, run.policy_key, self.room)
        trace = run.train(learner, self.lateness)
        self.room = learner.room
        return trace


def play_batch(job: Job, numbers: range, stop: threading.Event | None = None) -> Batch:
    rounds, arms = job.rounds, len(job.scenario.arm_names)
    players = [Player(policy, job.lateness) for policy in job.policies]
    regret = np.zeros((len(players), len(numbers), len(rounds)))
    pulls = np.zeros((len(players), len(numbers), arms), np.int64)
    first_pulls, gain = [], np.zeros(len(numbers))
    for position, number in enumerate(numbers):
        run = job.run(number, rounds, stop)
        best = run.best()
        gain[position] = run.gain(best)
        for row, player in enumerate(players):
            trace = player.play(run)
            regret[row, position] = run.regret(trace, best)
            pulls[row, position] = trace.pulls[-1]
            if number == 0:
                first_pulls.append(trace.pulls)
    mean = regret.mean(axis=1)
    return Batch(
        regret=regret[:, :, -1].copy(),
        pulls=pulls,
        mean=mean,
        squares=((regret - mean[:, None]) ** 2).sum(axis=1),
        first_pulls=np.array(first_pulls) if first_pulls else None,
        gain=gain,
    )
