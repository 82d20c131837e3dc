"""What a log shows of how its showings were chosen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled
from rotting._logs.analysis.showings import Showings
from rotting._logs.analysis.terms import MOST_ARMS, Terms

# People's shares of an arm that vary by less than this are taken for alike.
_LEAST_VARIANCE, _MOST_VARIANCE = 0.03, 3.0
_UNDER_ROTATION = 0.7  # Of the variance that chance would give them.
# What a showing of the arm counts for as "soon", against one a place earlier.
_SOON, _RECENT = 0.7, 0.9


class Sender(NamedTuple):
    share_variance: float  # Of people's shares of an arm, beyond chance. 0 if all get the same.
    follows_rewards: bool  # A reward changes which arms the person gets next,
    paces_by_rewards: bool = False  # or how soon.
    rotates: bool = False  # People's shares of an arm are more alike than chance would make them.

    @property
    def personalises(self) -> bool:
        return self.share_variance > 0


class Shares(NamedTuple):
    """Showings of an arm to a person, and how many an even hand would have dealt them."""

    so_far: Floats  # [shown or even, row]
    in_all: NDArray[np.float32]  # [shown or even, person, column]
    sameness: Floats  # By row: the chance that two of the person's recent showings are of one arm.
    soon: Floats  # By row: the person's next showings of the arm, the nearest counting most.


def shares(part: Showings, terms: Terms) -> Shares:
    mix, column = terms.shown / terms.shown.sum(axis=1, keepdims=True), terms.column[part.arm]
    found = Shares(
        np.zeros((2, len(part))),
        np.zeros((2, len(part.lengths), mix.shape[1]), np.float32),
        *np.zeros((2, len(part))),
    )
    room = np.full(mix.shape[1], -1), np.zeros(mix.shape[1])
    compiled(_fill_shares)(part.starts, column, part.period, mix, *room, found)
    found.so_far[:, column == MOST_ARMS] = found.in_all[:, :, MOST_ARMS:] = 0
    return found


def _fill_shares(
    starts: Ints,
    column: Ints,
    period: NDArray[np.int16],
    mix: Floats,
    later: Ints,
    recent: Floats,
    found: Shares,
) -> None:
    for person in range(len(starts) - 1):
        shown, even = found.in_all[0, person], found.in_all[1, person]
        for arm in range(len(even)):
            recent[arm] = mix[period[starts[person]], arm]
        for row in range(starts[person], starts[person + 1]):
            found.so_far[0, row], found.so_far[1, row] = shown[column[row]], even[column[row]]
            shown[column[row]] += 1.0
            for arm in range(len(even)):
                even[arm] += mix[period[row], arm]
                found.sameness[row] += recent[arm] ** 2
                recent[arm] = _RECENT * recent[arm] + (1 - _RECENT) * (arm == column[row])
        for row in range(starts[person + 1] - 1, starts[person] - 1, -1):
            following, later[column[row]] = later[column[row]], row
            if following > row:
                found.soon[row] = _SOON ** (following - row) * (1.0 + found.soon[following])


def log_share(counts: NDArray[np.floating], sender: Sender) -> Floats:
    """The log of shown over even, drawn towards 0 as far as chance would explain it."""
    return np.asarray(np.subtract(*np.log1p(sender.share_variance * counts)), float)


def first_guess(part: Showings, terms: Terms) -> Sender:
    """Whether people get different arms. If so, it is safest to assume that rewards are why."""
    shown, even = shares(part, terms).in_all.astype(float)
    by_chance = even * (1 - even / part.lengths[:, None])
    # Weights keep a few heavy users from settling it.
    weight = 1 / (1 + even) ** 2
    variance = (weight * ((shown - even) ** 2 - by_chance)).sum() / (weight * even**2).sum()
    differ = bool(variance > _LEAST_VARIANCE)
    rotates = (weight * (shown - even) ** 2).sum() < _UNDER_ROTATION * (weight * by_chance).sum()
    variance = min(variance, _MOST_VARIANCE) if differ else 0.0
    return Sender(float(variance), follows_rewards=differ, rotates=bool(rotates))
