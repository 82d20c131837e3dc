"""The share of the reward that each cause took, over some of a log's showings."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._logs.analysis.causes import Draws
from rotting._logs.analysis.showings import ROWS_AT_ONCE, Showings
from rotting._logs.analysis.terms import TENURES
from rotting.policies._fatigue.regressors import wear_regressors
from rotting.policies._fatigue.summary import after_rest
from rotting.policies._fatigue.terms import RAMPS
from rotting.policies._policy import Interval

# Showings are grouped by the count of the person's earlier ones of the arm, from these up.
BANDS = (0, 1, 2, 3, 5, 10, 20, 50)
# Several losses are tested, so one counts only if the posterior leaves this little room for doubt.
_DOUBT = 0.005
# Less than this is not worth the name, and may be the model's own error.
_LEAST_LOSS = 0.02
# The model only comes near the truth. The log of a loss is taken to be off by a share, and a bit.
_SHARE_OFF, _BIT_OFF = 0.1, 0.01


class Rewarded(NamedTuple):
    """The showings that earned something. Weighted by that, they stand for all showings."""

    reward: Floats
    arm: Ints
    band: Ints
    tenure: Floats
    doses: NDArray[np.float32]
    all_doses: NDArray[np.float32]

    def where(self, kept: NDArray[np.bool_]) -> Self:
        return type(self)(*(np.compress(kept, values, axis=0) for values in list[Any](self)))

    def mean(self, values: NDArray[np.floating]) -> Floats:
        return np.asarray(self.reward @ values / self.reward.sum())

    def of_one_arm(self, draws: Draws) -> Floats:
        """By draw, what the doses of the arm shown add to the log of the mean."""
        return draws.ramps @ self.mean(regressors_of(self.doses, self.all_doses)[0])

    def of_all_arms(self, draws: Draws) -> Floats:
        return draws.all_doses @ self.mean(regressors_of(self.doses, self.all_doses)[1])

    def of_both(self, draws: Draws) -> Floats:
        return self.of_one_arm(draws) + self.of_all_arms(draws)

    def rested(self, days: float) -> Self:
        left = after_rest(1.0, days).astype(np.float32)
        return self._replace(doses=self.doses * left, all_doses=self.all_doses * left)

    def of_drifting(self, draws: Draws) -> Floats:
        line = [self.mean(np.interp(self.tenure, TENURES, at)) for at in np.eye(len(TENURES))]
        return np.asarray(
            draws.tenures @ line + draws.slow_drift @ self.mean(np.log1p(self.all_doses))
        )


def regressors_of(doses: NDArray[Any], all_doses: NDArray[Any]) -> tuple[Floats, Floats]:
    """Of tiring of one arm, and of all."""
    ramps = wear_regressors(doses.astype(float), np.zeros(RAMPS))[..., :RAMPS]
    return ramps, np.log1p(all_doses)


def rewarded(everyone: Showings) -> tuple[Rewarded, Ints]:
    """And the count of all showings in each band."""
    found, counts = [], np.zeros(len(BANDS), np.int64)
    for part in everyone.parts(ROWS_AT_ONCE):
        doses, all_doses, earlier, _ = part.history()
        band = np.searchsorted(BANDS, earlier, "right") - 1
        counts += np.bincount(band, minlength=len(BANDS))
        every = Rewarded(part.reward, part.arm, band, part.tenure, doses, all_doses)
        found.append(every.where(part.reward > 0))
    return Rewarded(*map(np.concatenate, zip(*found, strict=True))), counts


class Loss:
    """From draws of what something adds to the log of the mean."""

    def __init__(self, logs: Floats, off_by: float = _BIT_OFF) -> None:
        share, bit = np.random.default_rng(0).standard_normal((2, len(logs)))
        losses = -np.expm1(logs * (1 + _SHARE_OFF * share) + off_by * bit)
        *interval, self.least, self.most = np.quantile(
            losses, [0.5, 0.025, 0.975, _DOUBT, 1 - _DOUBT]
        ).tolist()
        self.interval = Interval(*interval)

    @property
    def is_sure(self) -> bool:
        return bool(self.least > _LEAST_LOSS)

    @property
    def is_surely_a_rise(self) -> bool:
        return bool(self.most < -_LEAST_LOSS)
