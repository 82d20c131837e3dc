"""How people differ: each has a keenness, and a taste for each arm, which multiply their mean.

Keenness is log-normal, and taste has a gamma distribution with a mean of 1. Both are integrated
out. The likelihood then holds whatever a sender makes of earlier rewards, and whoever leaves on
their account. Fixed effects would not: the showing that earned a repeat would pass for a fresh one.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled

_NODES, _NODE_WEIGHTS = special.roots_hermitenorm(5)
_GRID = np.linspace(-3.0, 3.6, 12)  # Of keenness, in deviations, for going showing by showing.
_SHAPES, _KEENNESS = (0.2, 200.0), (0.05, 2.5)
# A person's recent record fades by these factors at each showing, and that of one arm by this one.
_FADINGS, _ARM_FADING = (0.7, 0.9, 0.97), 0.6
RECORDS = 5 + len(_FADINGS)


class Spreads(NamedTuple):
    keenness: float = 0.6  # The deviation of its log.
    taste_shape: float = 5.0  # 1 over the variance of tastes.


class Effects(NamedTuple):
    """The means of the posterior, given all of a person's rewards."""

    keenness: Floats  # By person.
    of_pair: Floats  # Keenness times taste.


def sums_by(group: Ints, values: NDArray[Any]) -> Floats:
    return np.bincount(group, values).astype(float, copy=False)


def effects(won: Floats, usual: Floats, owner: Ints, spreads: Spreads) -> Effects:
    """From each pair's rewards, what a usual person would have given, and its person.

    Taste has a closed form. Keenness takes Gauss–Hermite quadrature about each person's mode.
    """
    shape, precision, total = spreads.taste_shape, spreads.keenness**-2, np.bincount(owner, won)
    mode = np.log((precision + total) / (precision + np.bincount(owner, usual)))
    for _ in range(4):
        pull = special.expit(mode[owner] + np.log(usual / shape))
        slope = total - np.bincount(owner, (shape + won) * pull) - precision * mode
        curvature = np.bincount(owner, (shape + won) * pull * (1 - pull)) + precision
        mode += np.clip(slope / curvature, -1, 1)
    logs = mode + _NODES[:, None] / np.sqrt(curvature)
    keenness = np.exp(logs)
    rates = shape + keenness[:, owner] * usual
    density = total * logs - 0.5 * precision * logs**2
    density -= [np.bincount(owner, (shape + won) * np.log(rate)) for rate in rates]
    weights = special.softmax(density + (np.log(_NODE_WEIGHTS) + _NODES**2 / 2)[:, None], axis=0)
    weighted = weights * keenness
    return Effects(weighted.sum(axis=0), (shape + won) * (weighted[:, owner] / rates).sum(axis=0))


def records(starts: Ints, pair: Ints, reward: Floats, usual: Floats, spreads: Spreads) -> Floats:
    """[record, row]: what the person's earlier rewards say of each showing, as factors.

    First come their keenness and their taste. The rest are for people who change: how they did
    lately with this arm, the showings since their last reward and the rewards due in those, and
    how they did lately with all arms.
    """
    found, pairs = np.empty((RECORDS, len(pair))), np.zeros((pair.max() + 1, 4))
    grid = np.array([np.exp(spreads.keenness * _GRID), np.exp(-(_GRID**2) / 2), _GRID])
    room = grid, pairs, np.zeros((len(_FADINGS), 2))
    compiled(_fill_records)(starts, pair, reward, usual, spreads.taste_shape, room, found)
    return found


def _fill_records(
    starts: Ints,
    pair: Ints,
    reward: Floats,
    usual: Floats,
    shape: float,
    room: tuple[Floats, Floats, Floats],
    found: Floats,
) -> None:
    grid, pairs, lately = room
    keenness, prior, weights = grid[0], grid[1], grid[2]
    for person in range(len(starts) - 1):
        for node in range(len(prior)):
            weights[node] = prior[node]
        for at in range(len(lately)):
            lately[at, 0] = lately[at, 1] = 0.0
        has_won, ignored, due_since = False, 0.0, 0.0
        for row in range(starts[person], starts[person + 1]):
            own = pairs[pair[row]]
            won, due, won_lately, due_lately = own
            total = keen = both = after = 0.0
            for node in range(len(prior)):
                factor = keenness[node] * (shape + won) / (shape + keenness[node] * due)
                total += weights[node]
                keen += weights[node] * keenness[node]
                both += weights[node] * factor
                evidence = reward[row] * math.log(factor) if reward[row] else 0.0
                weights[node] *= math.exp(min(200.0, max(-200.0, evidence - factor * usual[row])))
                after += weights[node]
            for node in range(len(prior)):
                weights[node] /= after
            expected = usual[row] * both / total
            found[0, row], found[1, row] = keen / total, both / keen
            found[2, row] = (1.0 + won_lately) / (1.0 + due_lately)
            found[3, row], found[4, row] = 1.0 + has_won * ignored / 5, 1.0 + due_since
            for at in range(len(lately)):
                found[5 + at, row] = (1.0 + lately[at, 0]) / (1.0 + lately[at, 1])
                lately[at, 0] = _FADINGS[at] * lately[at, 0] + reward[row]
                lately[at, 1] = _FADINGS[at] * lately[at, 1] + expected
            own[0], own[1] = won + reward[row], due + usual[row]
            own[2] = _ARM_FADING * won_lately + reward[row]
            own[3] = _ARM_FADING * due_lately + expected
            ignored, due_since = ignored + 1.0, due_since + expected
            if reward[row]:
                has_won, ignored, due_since = True, 0.0, 0.0


def best_spreads(
    starts: Ints, pair: Ints, reward: Floats, usual: Floats, first: Spreads
) -> Spreads:
    """Those that best foretell each reward from the ones before it.

    The likelihood would not do: clicks vary less than counts, which it would put down to people.
    """

    def misfit(logs: Floats) -> float:
        keenness, taste = records(starts, pair, reward, usual, Spreads(*np.exp(logs)))[:2]
        means = usual * keenness * taste
        return float(reward.sum() * np.log(means.sum()) - reward @ np.log(means))

    bounds = np.log([_KEENNESS, _SHAPES])
    start = np.log(first).clip(bounds[:, 0], bounds[:, 1] - 1)
    simplex = start + np.array([[0, 0], [0.3, 0], [0, 1]])
    options = {"initial_simplex": simplex, "maxfev": 20, "fatol": 0.5, "xatol": np.inf}
    best = optimize.minimize(misfit, start, method="Nelder-Mead", bounds=bounds, options=options)
    return Spreads(*np.exp(best.x).tolist())
