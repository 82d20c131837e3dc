"""The Kalman filter on each arm's log odds, and a smoother.

An arm's state has four parts: a level that drifts, a swing that fades within days, and its own
coefficients of wear and of crowding.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled

LEVEL, SWING, WEAR, CROWDING = range(4)
PARTS = 4
SWING_KEPT = 0.75  # From one day to the next.
DRIFT_VARIANCE, SWING_VARIANCE, NOISE_VARIANCE = range(3)


class Observations(NamedTuple):
    starts: Ints
    gap: Floats
    variance: Floats  # Binomial.
    loading: Floats  # [row, part]: what each part of the state adds to the row.


class Filtered(NamedTuple):
    """The filter is linear, so it runs on the observations and on each shared regressor alike."""

    surprise: Floats  # [row, column]: errors of prediction, in standard deviations.
    state: Floats  # [arm, part, column], at the arm's last row.
    covariance: Floats  # [arm, part, part]
    log_scale: Floats  # [arm]: the sum of the logs of those standard deviations.


def run_filter(rows: Observations, columns: Floats, variances: Floats, prior: Floats) -> Filtered:
    """`variances` are each arm's of drift, swing and noise; `prior` each part's on day one."""
    arms = len(variances)
    covariance = np.tile(np.diag(prior), (arms, 1, 1))
    covariance[:, SWING, SWING] = variances[:, SWING_VARIANCE]
    state = np.zeros((arms, PARTS, columns.shape[1]))
    filtered = Filtered(np.array(columns, order="C"), state, covariance, np.zeros(arms))
    compiled(_filter)(*rows, np.ascontiguousarray(variances), *filtered, np.empty(PARTS))
    return filtered


def _filter(
    starts: Ints,
    gap: Floats,
    variance: Floats,
    loading: Floats,
    variances: Floats,
    surprise: Floats,
    states: Floats,
    covariances: Floats,
    log_scale: Floats,
    gain: Floats,
) -> None:
    columns = surprise.shape[1]
    for arm in range(len(variances)):
        state, covariance = states[arm], covariances[arm]
        for row in range(starts[arm], starts[arm + 1]):
            kept = SWING_KEPT if gap[row] == 1 else SWING_KEPT ** gap[row]
            for part in range(PARTS):
                covariance[SWING, part] *= kept
                covariance[part, SWING] *= kept
            covariance[SWING, SWING] += variances[arm, SWING_VARIANCE] * (1 - kept * kept)
            covariance[LEVEL, LEVEL] += variances[arm, DRIFT_VARIANCE] * gap[row]

            spread = variance[row] + variances[arm, NOISE_VARIANCE]
            for part in range(PARTS):
                shared = 0.0
                for other in range(PARTS):
                    shared += covariance[part, other] * loading[row, other]
                gain[part] = shared
                spread += shared * loading[row, part]
            scale = 1 / math.sqrt(spread)
            log_scale[arm] -= math.log(scale)
            for part in range(PARTS):
                gain[part] *= scale
            for part in range(PARTS):
                for other in range(PARTS):
                    covariance[part, other] -= gain[part] * gain[other]

            for column in range(columns):
                state[SWING, column] *= kept
                error = surprise[row, column]
                for part in range(PARTS):
                    error -= loading[row, part] * state[part, column]
                error *= scale
                surprise[row, column] = error
                for part in range(PARTS):
                    state[part, column] += gain[part] * error


def smooth(values: Floats, noise: Floats, step: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a random walk seen through noise, given all rows.

    `step` is the variance of the step into each row, and 0 where a new walk starts.
    """
    if len(values) < 2:
        return values, noise
    link = np.divide(1, step, out=np.zeros_like(step), where=step > 0)[1:]
    diagonal = 1 / noise + np.append(link, 0) + np.append(0, link)
    forward, factor, _ = lapack.dpttrf(diagonal, -link)
    backward, _, _ = lapack.dpttrf(diagonal[::-1], -link[::-1])
    mean, _ = lapack.dpttrs(forward, factor, values / noise)
    return mean, 1 / (forward + backward[::-1] - diagonal)
