"""Slow, obvious twins of wear-ucb's model, in whole matrices."""

from itertools import product

import numpy as np
from scipy.stats import multivariate_normal, norm

from rotting.policies._wear_ucb import changes, curves
from rotting.policies._wear_ucb.constants import Constants

CONSTANTS = Constants()


def shape(number, pulls):
    kind, step = divmod(number, curves.LIFETIMES)
    age = pulls / (curves.SHORTEST_LIFETIME * curves.LIFETIME_RATIO**step)
    return 1 - (1 + 4 * age) ** -0.25 if kind else 1 - np.exp(-age)


def moments(weights, means, covariances):
    """The mean and covariance of a mixture of Gaussians."""
    shares = np.array(weights) / sum(weights)
    mean = shares @ np.array(means)
    spreads = [
        own + np.outer(m - mean, m - mean) for m, own in zip(means, covariances, strict=True)
    ]
    return mean, np.tensordot(shares, spreads, 1)


def curve_posterior(blocks, variance, unit, start, start_variance, others):
    """The arm's memberships, and the moments of its (start, next mean, slope).

    `blocks` holds pairs of count and mean, and `others` the other arms' summed memberships.
    """
    counts, means = np.array(blocks).T
    pulls, middles = counts.sum(), np.cumsum(counts) - (counts + 1) / 2
    by_shape = CONSTANTS.wearing_arms / curves.SHAPES + others[: curves.SHAPES]
    by_size = CONSTANTS.wearing_arms / curves.AMPLITUDES + others[curves.SHAPES : -1]
    models = [([-1], CONSTANTS.steady_arms + others[-1], 0, 0.0)]
    for number, size in product(range(curves.SHAPES), range(curves.AMPLITUDES)):
        prior = by_shape[number] / by_shape.sum() * by_size[size]
        amplitude = unit * curves.SMALLEST_AMPLITUDE * curves.AMPLITUDE_RATIO**size
        models.append(([number, curves.SHAPES + size], prior, number, amplitude))

    memberships, weights, centres, spreads = np.zeros(curves.CLASSES), [], [], []
    for places, prior, number, amplitude in models:
        centre = np.array([start, amplitude])
        spread = np.diag([start_variance, amplitude**2 / curves.AMPLITUDE_SHARPNESS])
        design = np.column_stack([np.ones(len(counts)), -shape(number, middles)])
        marginal = design @ spread @ design.T + np.diag(variance / counts)
        gain = spread @ design.T @ np.linalg.inv(marginal)
        fall = (shape(number, middles[-1]) - shape(number, pulls)) / (pulls - middles[-1])
        wanted = np.array([[1, 0], [1, -shape(number, pulls)], [0, fall]])
        weights.append(prior * multivariate_normal.pdf(means, design @ centre, marginal))
        centres.append(wanted @ (centre + gain @ (means - design @ centre)))
        spreads.append(wanted @ (spread - gain @ design @ spread) @ wanted.T)
        memberships[places] += weights[-1]
    return memberships / sum(weights), *moments(weights, centres, spreads)


def as_gaussians(mixture):
    """The weights, means and covariances of these records."""
    means = [np.array([each["level"], each["slope"]]) for each in mixture]
    names = ["level_variance", "covariance", "covariance", "slope_variance"]
    return (
        [each["weight"] for each in mixture],
        means,
        [np.array([each[name] for name in names]).reshape(2, 2) for each in mixture],
    )


def mixture_after(kept, own, pool, now, count, mean):
    """The kept components and one for each change, as Gaussians, after a block of rewards."""
    age, unit = own["age"] + changes.YOUTH, pool["unit"]
    centre, spread = moments(*as_gaussians(kept))
    exposure, elapsed = count / age, (now - own["closed_at"]) / (now * pool["arms"]) ** 0.5
    as_leader = (now - own["closed_at"]) / (now * now / own["age"]) ** 0.5
    size, step = max(CONSTANTS.drop * unit, centre[0] - mean), unit / age
    new_level = pool["start_variance"] / 2 + CONSTANTS.jump_floor * unit**2
    halved, stopped = np.diag([1, 0.5]), np.diag([1, 0])
    before = [
        *zip(*as_gaussians(kept), strict=True),
        (
            CONSTANTS.drop_rate * exposure,
            halved @ centre - [size, 0],
            halved @ spread @ halved + np.diag([size**2, 0]),
        ),
        (
            CONSTANTS.jump_rate * elapsed * (1 + changes.FEW_ARMS / pool["arms"]),
            [max(pool["best"], centre[0]), 0],
            np.diag([new_level, 0]),
        ),
        (
            CONSTANTS.recovery_rate * max(elapsed, as_leader) * (kept["weight"] @ kept["dropped"]),
            [own["start"], 0],
            np.diag([own["start_variance"] + new_level / 2, 0]),
        ),
        (CONSTANTS.bend_rate * exposure, centre - [0, step], spread + np.diag([0, step**2])),
        (CONSTANTS.bend_rate * exposure, stopped @ centre, stopped @ spread @ stopped),
    ]

    seen = np.array([1, (count - 1) / 2])
    onward = np.array([[1, count], [0, 1 / (1 + CONSTANTS.easing * exposure)]])
    weights, centres, spreads = [], [], []
    for weight, centre, spread in before:
        marginal = seen @ spread @ seen + own["variance"] / count
        gain = spread @ seen / marginal
        weights.append(weight * norm.pdf(mean, seen @ centre, marginal**0.5))
        centres.append(onward @ (centre + gain * (mean - seen @ centre)))
        spreads.append(onward @ (spread - np.outer(gain, seen @ spread)) @ onward.T)
    return np.array(weights) / sum(weights), centres, spreads


def bonuses(kept, rises, own, now, arms, most):
    """The plain bonus and the full one, by the formulas of docs/wear-ucb.md."""
    steady = (1 - own["worn"]) ** 2
    horizon = CONSTANTS.horizon * (now / arms) ** (1 - steady) * most**steady
    noise, variance = own["variance"], own["level_variance"]
    plain = np.sqrt(CONSTANTS.width * np.log(2 + horizon * variance / noise) * variance)
    each = np.concatenate([kept, rises])
    gaps = each["level"] - own["level"]
    finds = np.sqrt(variance + each["level_variance"] + gaps**2)
    lasting = np.r_[[horizon] * (len(each) - 1), max(horizon, CONSTANTS.horizon * own["age"])]
    costs = noise / finds**2 + CONSTANTS.look_cost * finds**2 / noise
    odds = (1 + lasting / costs) * np.clip(each["weight"] / kept["weight"].max(), 0, 1) ** 2
    widths = np.sqrt(CONSTANTS.width * np.log(odds[odds > 1]) * each["level_variance"][odds > 1])
    spread = noise + (own["squares"] + own["falls"]) / 2 ** (own["age"] - 1)
    power = (1 + CONSTANTS.student * now / arms**3) ** (2 / own["age"])
    student = np.sqrt(spread * (power - 1 - np.log(power)))
    return plain, max(plain, student, *(gaps[odds > 1] + widths))


def shares_after(arms, rewards, gain, decay):
    """The weight and the error that each arm is credited with, a reward at a time."""
    count = max(arms) + 1
    market, shares, weights, errors = 0.0, np.zeros(count), np.zeros(count), np.zeros(count)
    for arm, reward in zip(arms, rewards, strict=True):
        pulled = np.arange(count) == arm
        weights += (pulled - shares) ** 2
        errors += (pulled - shares) * (reward - market)
        market += gain * reward - decay * market
        shares += gain * pulled - decay * shares
    return weights, errors
