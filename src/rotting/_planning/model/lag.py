"""Results that come late. Platforms date one to its click, so an export's last days look poor.

One export shows this only as a dip in its last days that all ads share. A real dip looks much the
same, so the lags that could explain it are averaged, and how far they disagree is kept as doubt.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from rotting._curves import Floats, Ints
from rotting._planning.model.ads import Ads
from rotting._planning.model.kinds import kinds_of
from rotting._planning.model.panel import WEEK, Flags, divide

# The share of results that come late, and their mean delay in days. The first is no lag.
_LATE, _DELAY = np.array([(0, 1), *product((0.5, 1), (1, 2, 4, 7, 14))], dtype=float).T
_PRIOR = np.array([10, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0.3]) / 19.3
# To tell a real change from a lag, no lag between two of those may be left to look like one.
_FINER = np.array(list(product((0.5, 0.75, 1), (1.5, 3, 5, 10)))).T
_AGES = np.array([0, 1, 2, 3, 5, 7, 10, 14, 21, 28, 42, 56])  # Days are summed between these.
DRIFTS, NOISE = (0.01, 0.03, 0.06), 0.1  # Daily, of the log of all ads' results for a click.
STEP, STEP_CHANCE = 1.5, 0.2  # A sudden change in that, as when tracking is changed.
CHANGE = 0.6  # The usual size of one that is news.
SURE_OF_LAG, WORTH_SAYING = 0.9, 0.1


@dataclass(frozen=True, eq=False)
class Lag:
    chances: Floats  # Of each lag.
    days: int  # In the export.
    log_odds_of_change: float = 0.0  # Of a real change in the last two weeks, against a lag alone.

    @classmethod
    def of(cls, ads: Ads, arms: Flags, days: int) -> Self:
        age = days - 1 - ads.day
        rows = arms[ads.arm] & (age < _AGES[-1])
        age, arm, results = age[rows], ads.arm[rows], ads.outcomes[rows]
        clicks = ads.figures["exposure"][rows]
        period = np.searchsorted(_AGES, age, side="right") - 1
        used = np.bincount(period, clicks) > 0
        if used.sum() < 3 or not results.any():
            return cls(_PRIOR, days)
        seen = np.bincount(period, results)[used]
        surprises = []
        ages = np.arange(_AGES[-1])
        for reported in np.vstack([_reported(ages), _reported(ages, *_FINER)]):
            exposure = clicks * reported[age]
            each = divide(np.bincount(arm, results), np.bincount(arm, exposure))
            expected = np.bincount(period, each[arm] * exposure)[used]
            surprises.append(np.log((seen + 0.5) / (expected + 0.5)))

        first, end = _AGES[:-1][: len(used)][used], _AGES[1:][: len(used)][used]
        middle, errors = (first + end) / 2, np.array(surprises)
        noise = np.diag(1 / (seen + 1) + NOISE**2 / (end - first))
        steps = [np.outer(first < each, first < each) * STEP**2 for each in first]
        step_priors = np.where(first == first[0], 1 - STEP_CHANCE, STEP_CHANCE / (len(first) - 1))
        walks = [drift**2 * np.minimum.outer(middle, middle) for drift in DRIFTS]
        # The level, with a variance of 1, is left free.
        covariances = np.array([noise + 1 + walk + step for walk in walks for step in steps])
        priors = np.log(np.tile(step_priors, len(walks)))
        evidence = logsumexp(
            _evidence(errors[: len(_PRIOR)], covariances) + priors[:, None], axis=0
        )

        # A change starts on some day of the last two weeks, at once or by degrees.
        shapes = [np.clip((start - first) / (end - first), 0, 1) for start in (5, 7, 10, 14)]
        shapes.append(np.clip(1 - middle / (2 * WEEK), 0, 1))
        changes = [np.outer(each, each) * CHANGE**2 for each in [0 * middle, *shapes]]
        of_lags = np.append(
            _PRIOR[0], np.full(len(errors) - 1, (1 - _PRIOR[0]) / (len(errors) - 1))
        )
        fits = _evidence(errors, noise + 1 + walks[0] + np.array(changes))
        steady, *changed = logsumexp(fits + np.log(of_lags), axis=1)
        odds = float(logsumexp(changed) - np.log(len(changed)) - steady)
        return cls(softmax(evidence + np.log(_PRIOR)), days, odds)

    def reported(self, day: np.ndarray) -> Floats:
        """The share of these days' results that the export holds."""
        return np.asarray((self.chances @ _reported(np.arange(self.days)[::-1]))[day])

    def doubt(self, weights: Floats, end: int) -> Floats:
        """How unsure the log of each arm's reported share is, beside that of the others.

        `weights` are [days before `end`, arm]: how much each day counts for the arm.
        """
        shares = _reported(self.days - end + np.arange(len(weights))) @ weights
        logs = np.log(divide(shares, shares.sum(axis=1, keepdims=True), 1.0) + 1e-300)
        return np.asarray(np.sqrt(self.chances @ (logs - self.chances @ logs) ** 2))

    @property
    def missing(self) -> float:
        """The share of the last week's results that is still to come."""
        return float(1 - self.reported(np.arange(self.days)[-WEEK:]).mean())

    @property
    def may_explain_a_fall(self) -> bool:
        """Whether a lag is likelier than none, and fits the last days better than a real change."""
        return bool(self.chances[0] < 0.5 and self.log_odds_of_change < 0)

    @property
    def is_seen(self) -> bool:
        return bool(1 - self.chances[0] > SURE_OF_LAG and self.missing > WORTH_SAYING)


def _evidence(errors: Floats, covariances: Floats) -> Floats:
    """[covariance, lag]: the log likelihood of each lag's errors."""
    misfit = np.einsum("lp,cpq,lq->cl", errors, np.linalg.inv(covariances), errors)
    return np.asarray(-(np.linalg.slogdet(covariances)[1][:, None] + misfit) / 2)


def _reported(age: np.ndarray, late: Floats = _LATE, delay: Floats = _DELAY) -> Floats:
    """[lag, age]. A click of the last day is half a day old."""
    return np.asarray(1 - late[:, None] * np.exp(-(age + 0.5) / delay[:, None]))


@dataclass(frozen=True, eq=False)
class Lags:
    """One for each kind of result."""

    each: list[Lag]
    kind: Ints  # For each arm.

    @classmethod
    def of(cls, ads: Ads, days: int) -> Self:
        kinds = [kind.arms for kind in kinds_of(ads)]
        return cls([Lag.of(ads, arms, days) for arms in kinds], np.argmax(kinds, axis=0))

    def of_arm(self, arm: int) -> Lag:
        return self.each[int(self.kind[arm])]

    def reported(self, ads: Ads, *, if_seen: bool = False) -> Floats:
        """For each of these rows, the share of its results that the export holds.

        With `if_seen`, a lag that is only possible counts as none.
        """
        shares = np.array([lag.reported(np.arange(lag.days)) for lag in self.each])
        shares[[if_seen and not lag.is_seen for lag in self.each]] = 1
        return np.asarray(shares[self.kind[ads.arm], ads.day])
