"""Rewards of any size, as the counts that the regression expects."""

import numpy as np

from rotting._curves import Floats, Ints

# A reward counts for at most so many times the mean of those above 0.
_LARGEST_MULTIPLE = 20.0
# Rewards that hardly vary are still taken to have this share of their squares as noise.
_LEAST_NOISE = 0.02
# Where under this share of showings earn anything, a reward is like a sale.
_RARE = 0.5
_SURE = 3.0


def as_counts(reward: Floats, starts: Ints, arm: Ints, earlier: Ints) -> Floats:
    """In a unit that makes the variance of a person's rewards equal their mean."""
    reward = np.maximum(reward, 0.0)
    if not (paid := reward > 0).any():
        return reward
    for _ in range(2):  # Twice, since a wild reward also lifts the mean that it is held to.
        reward = np.minimum(reward, _LARGEST_MULTIPLE * reward[paid].mean())
    if paid.mean() < _RARE and np.ptp(reward[paid]) > 0:
        reward[paid] = _usual_sizes(reward[paid], arm[paid], earlier[paid])
    lengths, squares = np.diff(starts), reward @ reward
    means = np.add.reduceat(reward, starts[:-1]) / lengths
    within = (squares - lengths @ means**2) / ((lengths - 1) @ means or np.inf)
    return reward / float(max(within, _LEAST_NOISE * squares / reward.sum()))


def _usual_sizes(size: Floats, arm: Ints, earlier: Ints) -> Floats:
    """Each sale at its arm's mean size, and with any sure trend in the earlier showings.

    One sale's size is mostly noise, and says far less of the person than that there was a sale.
    """
    arm, size = np.unique(arm, return_inverse=True)[1], size / size.mean()
    sales = np.bincount(arm)
    means, noise = np.bincount(arm, size) / sales, size.var() / sales
    # Arms are drawn together as far as chance would explain their differences.
    spread = max(0.0, np.average((means - 1) ** 2 - noise, weights=sales))
    usual = (1 + (means - 1) * spread / (spread + noise))[arm]
    seen = np.log1p(earlier) - np.log1p(earlier).mean()
    trend, squares = seen @ (size / usual - 1), seen @ seen
    if abs(trend) > _SURE * size.std() * np.sqrt(squares):
        usual *= np.exp(seen * trend / squares)
    return np.asarray(usual)
