"""Response and opt-outs by messages a week, and what a cap on all messages might bring."""

from typing import NamedTuple

import numpy as np
from scipy import special

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled
from rotting._logs.analysis.causes import Draws
from rotting._logs.analysis.losses import Loss, regressors_of
from rotting._logs.analysis.people import sums_by
from rotting._logs.analysis.showings import Showings, by_person
from rotting._logs.log import Log
from rotting.policies._policy import Interval

PACES = (1, 2, 3, 4, 6, 8, 15, 29)  # Showings are grouped by messages a week, from these up.
WEEKS_AHEAD = 26
_CAPS = (1, 2, 3, 4, 5, 7, 10, 14)
# A little under a week, so that a daily send has 7 whether it runs early or late.
_WEEK = 6.75
# A pace is told, and a cap tried, only where the log has so many showings, and this share of all.
_FEWEST, _LEAST_SHARE = 200, 0.01
_ROWS, _DRAWS = 25_000, 200
# The prior deviation of the slope of the log of the opt-outs, by the log of the pace.
_SLOPE_SPREAD = 1.0


class Pace(NamedTuple):
    """The showings that were a person's `least`-th to `most`-th in seven days."""

    least: int
    most: int | None
    showings: int
    mean_reward: float
    loss: Interval  # For the same person, against the slowest pace.
    opt_outs: Interval | None  # For each showing. None if the log has none at all.


class Paces(NamedTuple):
    paces: list[Pace]
    caps: dict[int, Interval]  # The gain over `WEEKS_AHEAD`, with those who would stay.

    @property
    def best_cap(self) -> int | None:
        """None unless it surely gains."""
        paying = [cap for cap, gain in self.caps.items() if gain.low > 0.005]
        return max(paying, key=lambda cap: self.caps[cap].value, default=None)


def find_paces(log: Log, everyone: Showings, draws: Draws) -> Paces:
    """A person's first week is left out: it is short of messages, and newcomers differ."""
    order, settled = by_person(log), everyone.tenure >= _WEEK
    count = _in_a_week(everyone, len(everyone))[settled]
    shown, left = np.bincount(count), sums_by(count, log.unsubscribed[order][settled])
    band = np.searchsorted(PACES, count, "right") - 1
    showings = np.bincount(band)
    told = np.flatnonzero(showings >= max(_FEWEST, _LEAST_SHARE * len(count)))
    sample = everyone.sample(_ROWS)
    sampled = np.searchsorted(PACES, _in_a_week(sample, len(sample)), "right") - 1
    sampled[sample.tenure < _WEEK] = -1
    if not (bands := [each for each in told.tolist() if each in sampled]):
        return Paces([], {})
    weights, regressors = np.c_[draws.ramps, draws.all_doses], _regressors(sample)
    logs = [weights @ regressors[sampled == each].mean(axis=0) for each in bands]
    rewards = np.bincount(band, log.reward[order][settled])
    gone = np.bincount(np.searchsorted(PACES, np.arange(1, len(left)), "right") - 1, left[1:])
    paces = [
        Pace(
            least=PACES[each],
            most=PACES[each + 1] - 1 if each + 1 < len(PACES) else None,
            showings=int(showings[each]),
            mean_reward=float(rewards[each] / showings[each]),
            loss=Loss(own - logs[0], off_by=0).interval,
            opt_outs=_share(gone[each], showings[each]) if log.unsubscribed.any() else None,
        )
        for each, own in zip(bands, logs, strict=True)
    ]
    # No cap is tried at a pace that hardly anyone had, or that it would hardly touch.
    below = shown.cumsum() / shown.sum()
    caps = [cap for cap in _CAPS if cap < len(below) and _LEAST_SHARE <= below[cap] <= 0.95]
    some = weights[np.linspace(0, len(weights) - 1, _DRAWS).astype(int)]
    return Paces(paces, _cap_gains(sample, caps, some, _opt_out_draws(shown, left)))


def _share(count: float, of: int) -> Interval:
    """With Jeffreys' interval."""
    low, high = special.betaincinv(count + 0.5, of - count + 0.5, [0.025, 0.975])
    return Interval(float(count / of), float(low) if count else 0.0, float(high))


def _regressors(part: Showings) -> Floats:
    history = part.history()
    return np.hstack(regressors_of(history.doses, history.all_doses))


def _opt_out_draws(shown: Ints, left: Floats) -> Floats:
    """[2, draw]: a and b, where the chance of an opt-out is a·pace^b."""
    if not left.any():
        return np.zeros((2, _DRAWS))
    slopes, generator = np.linspace(-4, 4, 801), np.random.default_rng(0)
    logs = np.log(np.arange(1, len(shown)))
    exposure = np.exp(np.outer(slopes, logs)) @ shown[1:]
    density = slopes * (left[1:] @ logs) - left.sum() * np.log(exposure)
    at = generator.choice(
        801, _DRAWS, p=special.softmax(density - (slopes / _SLOPE_SPREAD) ** 2 / 2)
    )
    return np.array([generator.gamma(left.sum(), size=_DRAWS) / exposure[at], slopes[at]])


def _cap_gains(
    part: Showings, caps: list[int], weights: Floats, opt_outs: Floats
) -> dict[int, Interval]:
    """Each person goes on at their pace in the log, or under the cap, until they opt out."""
    weeks = 1 + part.tenure[part.starts[1:] - 1] / 7
    # A person's own rate, weighed against two rewards at everyone's.
    worth = part.lengths * (part.by_person(part.reward) + 2)
    worth /= part.lengths + 2 / max(part.reward.mean(), 1e-9)

    def outcome(cap: int) -> tuple[Floats, Floats]:
        """[person, draw]: their rewards in the log's time, and the share of the weeks they stay."""
        count = _in_a_week(part, cap)
        sent = part.rows(count > 0)
        paces, at = np.unique(count[count > 0], return_inverse=True)
        chances = (opt_outs[0] * paces[:, None] ** opt_outs[1])[at]
        risk = sent.by_person(chances) * WEEKS_AHEAD / weeks[:, None]
        return sent.by_person(np.exp(_regressors(sent) @ weights.T)), special.exprel(-risk)

    gains: dict[int, Interval] = {}
    earned, stays = outcome(len(part))
    for cap in caps:
        would_earn, would_stay = outcome(cap)
        ratio = worth @ (would_earn / earned * would_stay) / (worth @ stays)
        gains[cap] = Interval._make((np.quantile(ratio, [0.5, 0.025, 0.975]) - 1).tolist())
    return gains


def _in_a_week(part: Showings, cap: int) -> Ints:
    """By row, the person's messages in the week that ends with it. 0 if the cap forbids it."""
    count = np.zeros(len(part), np.int64)
    compiled(_count)(part.starts, part.day, cap, count)
    return count


def _count(starts: Ints, day: Floats, cap: int, count: Ints) -> None:
    for person in range(len(starts) - 1):
        oldest, recent = starts[person], 0
        for row in range(starts[person], starts[person + 1]):
            while day[oldest] <= day[row] - _WEEK:
                recent, oldest = recent - (count[oldest] > 0), oldest + 1
            if recent < cap:
                recent += 1
                count[row] = recent
