"""The comparison of the policy with the holdout, in memory that does not grow with the persons.

A hash puts each person in one of `BUCKETS` buckets, whatever their group. The buckets' sums are
then independent, however much one person's rewards go together, and their scatter gives the error.
Each decision is weighted by 1 / its group's share at the time, so that the share may change.
"""

import math

import numpy as np

from rotting._curves import Floats
from rotting._live.results import Gain, Lift

BUCKETS = 256
REWARD, DECISIONS, PERSONS, UNWEIGHTED = range(4)
# A person who stays away so long may be counted again, so that none takes room for good.
REMEMBERED_DAYS = 180

_MISS_CHANCE = 0.05
# The size of lift for which the interval is tightest. Any value keeps it valid.
_LIKELY_LIFT = 0.1
# With fewer buckets that have a reward, their sum is too skewed for a normal interval.
_FEWEST_REWARDED = 30
_UNKNOWN = Gain(math.nan, -math.inf, math.inf)


def new_sums() -> Floats:
    """[bucket and group, what is summed]. Odd rows are the holdout's."""
    return np.zeros((2 * BUCKETS, 4))


def row_of(bucket: int, held_out: bool) -> int:
    return 2 * bucket + held_out


def lift(sums: Floats) -> Lift:
    treated, held = sums[0::2], sums[1::2]
    rewarded = min(np.count_nonzero(group[:, REWARD]) for group in (treated, held))
    totals = treated[:, REWARD].sum(), held[:, REWARD].sum()
    # A total of 0, or of the other sign, gives no ratio.
    too_early = bool(rewarded < _FEWEST_REWARDED or totals[0] * totals[1] <= 0)
    too_early |= not (treated[:, PERSONS].any() and held[:, PERSONS].any())
    per_decision = per_person = _UNKNOWN
    if not too_early:
        per_decision, per_person = (_gain(treated, held, unit) for unit in (DECISIONS, PERSONS))
    return Lift(
        **vars(per_decision),
        per_person=per_person,
        too_early=too_early,
        decisions=int(sums[:, UNWEIGHTED].sum()),
        held_out=int(held[:, UNWEIGHTED].sum()),
    )


def _gain(treated: Floats, held: Floats, unit: int) -> Gain:
    """The ratio of the groups' rewards for each unit, less 1.

    The error of its log is by the delta method. The bound is Robbins' normal mixture, which a
    random walk crosses at any time with at most `_MISS_CHANCE`.
    """
    means, variances, sizes = [], [], []
    for group in (treated, held):
        rewards, units = group[:, REWARD], group[:, unit]
        means.append(rewards.sum() / units.sum())
        influence = rewards / rewards.sum() - units / units.sum()
        variances.append(influence @ influence * BUCKETS / (BUCKETS - 1))
        sizes.append(group[:, UNWEIGHTED].sum())
    # The smaller group may not yet have had one of the rare large rewards that the larger shows.
    implied = variances[int(np.argmax(sizes))] * sum(sizes) / min(sizes)
    variance = max(sum(variances), implied, 1e-24)
    ratio, sign = means[0] / means[1], math.copysign(1, means[1])
    evidence = _LIKELY_LIFT**2 / variance
    reach = math.sqrt(
        variance * (1 + 1 / evidence) * (math.log1p(evidence) - 2 * math.log(_MISS_CHANCE))
    )
    with np.errstate(over="ignore"):
        low, high = sorted(sign * (ratio * np.exp([-reach, reach]) - 1))
    return Gain(float(sign * (ratio - 1)), float(low), float(high))
