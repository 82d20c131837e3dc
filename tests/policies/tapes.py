"""Playing a policy through the simulator's loop on fixed rewards."""

import numpy as np

from rotting._kernels.means import _TABLE, Means
from rotting._noise import Gaussian
from rotting._simulation.delivery import Lateness, new_delivery
from rotting._simulation.loop import play_out
from rotting._simulation.world import new_world
from rotting.policies._catalogue import as_policy, supplied
from rotting.policies._learner import Learner


def pack_tape(rewards):
    """Fixed rewards in the place of means, rising or not. Without noise they are played as is."""
    lengths = [len(tape) for tape in rewards]
    starts = np.cumsum([0, *lengths[:-1]])
    shapes = [(_TABLE, start, length, 0, 0) for start, length in zip(starts, lengths, strict=True)]
    return Means(np.array(shapes, np.float64), np.concatenate(rewards).astype(np.float64))


def choices_on_tape(policy, rewards, rounds, *, key=0, delay=0, wait=None, **offered):
    """The arm pulled in each round, where `rewards[arm][n]` is that arm's pull n + 1.

    `offered` is what a scenario would supply: `sigma` and `curves`.
    """
    arms = len(rewards)
    learner = Learner(supplied(as_policy(policy), horizon=rounds, **offered), arms, key)
    world = new_world(pack_tape(rewards), Gaussian(0), np.zeros(arms, np.int64))
    lateness = Lateness(delay, delay if wait is None else wait)
    trace = play_out(learner, world, np.arange(1, rounds + 1), new_delivery(lateness, arms, rounds))
    return np.diff(trace.pulls, axis=0, prepend=0).argmax(axis=1).tolist()


def random_tape(seed, arms, length, *, sigma=0.5):
    """Noisy rewards of arms that wear at different speeds."""
    generator = np.random.default_rng(seed)
    start, life = generator.uniform(0.2, 1.5, (arms, 1)), generator.uniform(20, 400, (arms, 1))
    means = start * np.exp(-np.arange(length) / life)
    return means + sigma * generator.standard_normal((arms, length))


def click_tape(seed, arms, length):
    """Rewards of 0 and 1, which make many exact ties."""
    return (random_tape(seed, arms, length) > 0.6).astype(float)


def histories(choices, rewards):
    """Each choice, with all that came before it."""
    history, pulls = [], [0] * len(rewards)
    for arm in choices:
        yield arm, list(history)
        history.append((arm, float(rewards[arm][pulls[arm]])))
        pulls[arm] += 1
