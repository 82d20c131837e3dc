"""The market: what moves all of an account's arms together, over weeks."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rotting._curves import Floats
from rotting._planning.model.panel import WEEK, Panel

MOST_PIECES = 12
MID_WEEK = (WEEK + 1) / 2  # Days ahead.
# Standard deviations of a lasting daily trend, of daily drift, and of swings that fade.
TRENDS = (0.001, 0.012)
DRIFTS = (0.004, 0.02)
SWINGS = (0.02, 0.06, 0.15)
SWING_DAYS = 7
ANY_TREND = 0.03


class Prior(NamedTuple):
    """One kind of market."""

    covariance: Floats  # Of its heights at the knots.
    outlook: Floats  # The weights on these that give its height in the middle of next week,
    doubt: float  # and the variance that is left.


@dataclass(frozen=True, eq=False)
class Market:
    """A broken line that is 0 on the last day. Its coefficients are its heights at the knots."""

    knots: Floats  # Days ago.
    basis: Floats  # [day, knot]
    priors: list[Prior]

    @classmethod
    def of(cls, panel: Panel) -> Self:
        # Days on which nothing ran do not count: nothing shows that a trend went on through them.
        ran = np.bincount(panel.day, minlength=panel.days) > 0
        ago = ran.sum() - np.cumsum(ran)
        span = max(int(ran.sum()) - 1, 1)
        pieces = int(np.clip(round(span / WEEK), 1, MOST_PIECES))
        # The latest piece is about a week long, and earlier ones are longer where they must be.
        power = np.log(max(span / WEEK, pieces)) / np.log(pieces) if pieces > 1 else 1
        knots = span * np.linspace(0, 1, pieces + 1) ** power
        basis = np.column_stack([np.interp(ago, knots, row) for row in np.eye(pieces + 1)[1:]])
        times = np.append(knots[1:], -MID_WEEK)
        priors = [
            _prior(times, trend, drift, swing)
            for trend in TRENDS
            for drift in DRIFTS
            for swing in SWINGS
        ]
        return cls(knots[1:], basis, priors)

    def blend(self, chances: Floats) -> Prior:
        parts: list[Any] = [
            np.tensordot(chances, part, 1) for part in zip(*self.priors, strict=True)
        ]
        return Prior(*parts)

    def with_any_trend(self, kind: Prior) -> Floats:
        """What allowing a steep trend adds to the prior's precision."""
        wider = kind.covariance + ANY_TREND**2 * np.outer(self.knots, self.knots)
        return np.asarray(np.linalg.inv(wider) - np.linalg.inv(kind.covariance))


def _prior(times: Floats, trend: float, drift: float, swing: float) -> Prior:
    def variogram(lag: Floats) -> Floats:
        return drift**2 * np.abs(lag) - 2 * swing**2 * np.expm1(-np.abs(lag) / SWING_DAYS)

    joint = (variogram(times)[:, None] + variogram(times) - variogram(times[:, None] - times)) / 2
    # A trend may explain the past, but real ones end too often to be carried forward.
    past = np.maximum(times, 0)
    joint += trend**2 * np.outer(past, past)
    outlook = np.linalg.solve(joint[:-1, :-1], joint[-1, :-1]).astype(float)
    return Prior(joint[:-1, :-1], outlook, float(joint[-1, -1] - outlook @ joint[-1, :-1]))
