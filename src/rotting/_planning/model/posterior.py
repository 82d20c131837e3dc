"""What a history says about each arm, and the forecasts that follow."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from rotting._curves import Floats
from rotting._planning.model.kalman import CROWDING, LEVEL, PARTS, SWING, SWING_KEPT, WEAR
from rotting._planning.model.market import MID_WEEK
from rotting._planning.model.panel import WEEK, Panel
from rotting._planning.model.regressors import Crowding, WearShape
from rotting._planning.model.wear import Evidence, Wear
from rotting._planning.results import Estimate

Z80 = 1.2815515655446004
TREND = PARTS  # The market's move up to the middle of next week follows the filter's parts.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)


def _outlook(days: Any) -> Any:
    """The multiple of that move which is expected after some days. It levels off."""
    return np.expm1(-days / WEEK) / np.expm1(-MID_WEEK / WEEK)


class Belief(NamedTuple):
    """Normal log odds."""

    mean: Floats
    variance: Floats

    @classmethod
    def around(cls, rate: Floats, variance: Floats) -> Self:
        """The belief with this expected rate."""
        mean = odds = logit(np.clip(rate, 1e-13, 1 - 1e-13))
        for _ in range(4):
            mean = odds - np.minimum(variance, 1) * (0.5 - expit(mean))
        return cls(mean, variance)

    @property
    def rate(self) -> Floats:
        """The expected rate, which is a little above the median where rates are low."""
        lift = np.minimum(self.variance, 1) * (0.5 - expit(self.mean))
        return np.asarray(expit(self.mean + lift))

    def interval(self) -> tuple[Floats, Floats]:
        margin = Z80 * np.sqrt(self.variance)
        return expit(self.mean - margin), expit(self.mean + margin)

    def estimates(self, *, seen_in: Floats | None = None) -> list[Estimate]:
        """With `seen_in`, the intervals are for the rate observed in that many impressions."""
        rate, (low, high) = self.rate, self.interval()
        if seen_in is not None:
            chance = Z80**2 * rate * (1 - rate) / np.maximum(seen_in, 1)
            low = np.maximum(rate - np.sqrt((rate - low) ** 2 + chance), 0)
            high = np.minimum(rate + np.sqrt((high - rate) ** 2 + chance), 1)
        return list(map(Estimate, rate.tolist(), low.tolist(), high.tolist()))


@dataclass(frozen=True, eq=False, kw_only=True)
class Posterior:
    panel: Panel
    shape: WearShape
    crowding: Crowding
    wear: Wear
    evidence: Evidence  # Of wear, against a market that may be falling.
    state: Floats  # [arm, part], at the arm's last row and today's market.
    covariance: Floats
    variances: Floats  # [arm]: of drift, swing and noise.
    market: Floats  # [day], 0 on the last.
    market_variance: float  # Of its drift in a day.
    day_variance: float
    values: Floats  # [row]: log odds without the day's shared effect,
    value_variance: Floats  # and their binomial variance.

    def over(self, impressions: Floats, days: int) -> Belief:
        """The mean over each arm's next impressions, spread over `days`. Arms are the last axis."""
        ages = self.panel.shown + np.multiply.outer((_NODES + 1) / 2, impressions)
        worn = np.tensordot(_WEIGHTS / 2, self.shape(ages), 1)
        ahead = np.arange(1, days + 1)
        idle = self.idle
        swing_left = SWING_KEPT**idle * np.mean(SWING_KEPT**ahead)
        trend = np.mean(_outlook(ahead))
        mean, variance = self._combine(
            worn, self.crowding.at(impressions / days), swing_left, trend
        )

        drift, swing, noise = self.variances.T
        walk = (days + 1) * (2 * days + 1) / (6 * days)
        swings = (2 * (days + 1 - ahead) @ SWING_KEPT ** (ahead - 1) - days) / days**2
        variance += drift * (idle + walk) + self.market_variance * walk
        variance += swing * (swings - swing_left**2) + (noise + self.day_variance) / days
        return Belief(mean, variance)

    def at_any_volume(self, impressions: Floats) -> tuple[Belief, Floats]:
        """Next week, if the platform may deliver more or less, and the variance that this adds.

        Most impressions come in the weeks that turn out large. For a lognormal volume, the week of
        a typical impression is larger than the median by the exponential of the variance.
        """
        unsteadiness = self.crowding.unsteadiness
        belief = self.over(impressions * np.exp(np.minimum(unsteadiness, 1)), WEEK)
        crowding = self.state[:, CROWDING] ** 2 + self.covariance[:, CROWDING, CROWDING]
        return belief, crowding * unsteadiness

    def after(self, impressions: Any, days: Any) -> Belief:
        """The underlying log odds at the arm's recent volume, that many impressions and days on."""
        worn = self.shape(self.panel.shown + impressions)
        trend = _outlook(days)
        mean, variance = self._combine(worn, self.crowding.recent, 0.0, trend)
        variance += self.variances[:, 0] * (self.idle + days) + self.market_variance * days
        return Belief(mean, variance)

    @property
    def idle(self) -> Floats:
        """Days since each arm's last row."""
        last = self.panel.at_last_row(self.panel.day)
        return np.where(self.panel.shown > 0, self.panel.days - 1 - last, 0)

    def _combine(self, worn: Floats, crowding: Floats, swing: Any, trend: Any) -> Belief:
        loading = np.empty((*worn.shape, PARTS + 1))
        parts = {LEVEL: 1, SWING: swing, WEAR: -worn, CROWDING: -crowding, TREND: trend}
        for part, value in parts.items():
            loading[..., part] = value
        mean = np.clip((loading * self.state).sum(axis=-1), -30, 30)
        return Belief(mean, np.einsum("...ap,apq,...aq->...a", loading, self.covariance, loading))
