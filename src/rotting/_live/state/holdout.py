"""The comparison of the policy with the holdout, in memory that does not grow with the persons.

A hash puts each person in one of `BUCKETS` buckets, whatever their group. The buckets' sums are
then independent, however much one person's rewards go together, and their scatter gives the error.
Each decision is weighted by 1 / its group's share at the time, so that the share may change.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rotting._curves import Floats
from rotting._live.results import Difference, Gain, Lift

BUCKETS = 256
REWARD, DECISIONS, PERSONS, UNWEIGHTED, OPT_OUTS = range(5)
# A person who stays away so long may be counted again, so that none takes room for good.
REMEMBERED_DAYS = 180

Groups = tuple[Floats, Floats]  # The sums of the policy's persons, and of the holdout.

_MISS_CHANCE = 0.05
# The size of lift for which the interval is tightest. Any value keeps it valid.
_LIKELY_LIFT = 0.1
# With fewer buckets that have a reward, their sum is too skewed for a normal interval.
_FEWEST_REWARDED = 30
_UNKNOWN = Gain(math.nan, -math.inf, math.inf)
_NO_DIFFERENCE = Difference(math.nan, -math.inf, math.inf, math.nan, math.nan)


def new_sums() -> Floats:
    """[bucket and group, what is summed]. Odd rows are the holdout's."""
    return np.zeros((2 * BUCKETS, OPT_OUTS + 1))


def with_all_columns(sums: Floats) -> Floats:
    """Store format 2 had no opt-outs."""
    return np.pad(sums, [(0, 0), (0, OPT_OUTS + 1 - sums.shape[1])]) if len(sums) else sums


def groups_of(luck: Any, share: float) -> tuple[Any, Any]:
    """Whether a person is held out, and their bucket, from 64 bits or an array of them."""
    draw, bucket = divmod(luck, BUCKETS)
    return draw * BUCKETS < share * 2**64, bucket


def row_of(bucket: int, held_out: bool) -> int:
    return 2 * bucket + held_out


def weight(share: float, held_out: bool) -> float:
    return 1 / ((share if held_out else 1 - share) or 1)


def lift(sums: Floats, send_cost: float) -> Lift:
    groups = sums[0::2], sums[1::2]
    too_early = any(
        np.count_nonzero(group[:, REWARD]) < _FEWEST_REWARDED
        or min(group[:, PERSONS].sum(), group[:, DECISIONS].sum()) <= 0
        for group in groups
    )
    column = np.eye(sums.shape[1])

    def difference(summed: Floats, unit: int) -> Difference:
        return _NO_DIFFERENCE if too_early else _difference(groups, summed, unit)

    def gain(unit: int) -> Gain:
        # A total of 0, or of the other sign, gives no ratio.
        has_ratio = groups[0][:, REWARD].sum() * groups[1][:, REWARD].sum() > 0
        return _gain(groups, unit) if has_ratio and not too_early else _UNKNOWN

    return Lift(
        **vars(gain(DECISIONS)),
        per_person=gain(PERSONS),
        too_early=too_early,
        decisions=int(sums[:, UNWEIGHTED].sum()),
        held_out=int(groups[1][:, UNWEIGHTED].sum()),
        difference=difference(column[REWARD], DECISIONS),
        net_reward=difference(column[REWARD] - send_cost * column[DECISIONS], PERSONS),
        messages=difference(column[DECISIONS], PERSONS),
        opt_outs=difference(column[OPT_OUTS], PERSONS),
    )


def _gain(groups: Groups, unit: int) -> Gain:
    """The ratio of the groups' rewards for each unit, less 1."""
    means, variances = zip(
        *(_mean(group[:, REWARD], group[:, unit]) for group in groups), strict=True
    )
    of_logs = [variance / mean**2 for mean, variance in zip(means, variances, strict=True)]
    reach = _reach(groups, of_logs, _LIKELY_LIFT)
    ratio, sign = means[0] / means[1], math.copysign(1, means[1])
    with np.errstate(over="ignore"):
        low, high = sorted(sign * (ratio * np.exp([-reach, reach]) - 1))
    return Gain(float(sign * (ratio - 1)), float(low), float(high))


def _difference(groups: Groups, summed: Floats, unit: int) -> Difference:
    """`summed` gives each column's part in the amount."""
    means, variances = zip(
        *(_mean(group @ summed, group[:, unit]) for group in groups), strict=True
    )
    if summed[OPT_OUTS]:  # A group that has had none is not known to have none.
        sizes = [max(1.0, group[:, UNWEIGHTED].sum()) for group in groups]
        persons = [
            size * group[:, unit].sum() / group[:, DECISIONS].sum()
            for size, group in zip(sizes, groups, strict=True)
        ]
        variances = tuple(each + n**-2 for each, n in zip(variances, persons, strict=True))
    likely = max(_LIKELY_LIFT * max(map(abs, means)), math.sqrt(sum(variances)), 1e-12)
    value, reach = means[0] - means[1], _reach(groups, variances, likely)
    return Difference(value, value - reach, value + reach, policy=means[0], holdout=means[1])


def _mean(amounts: Floats, units: Floats) -> tuple[float, float]:
    """The amount for each unit, and its variance by the delta method."""
    mean = amounts.sum() / units.sum()
    influence = (amounts - mean * units) / units.sum()
    return float(mean), float(influence @ influence * BUCKETS / (BUCKETS - 1))


def _reach(groups: Groups, variances: Sequence[float], likely: float) -> float:
    """Half an interval, by Robbins' normal mixture.

    A random walk crosses that bound at any time with at most `_MISS_CHANCE`.
    """
    sizes = [group[:, UNWEIGHTED].sum() for group in groups]
    # The smaller group may not yet have had one of the rare large rewards that the larger shows.
    implied = variances[int(np.argmax(sizes))] * sum(sizes) / max(1.0, min(sizes))
    variance = max(sum(variances), implied, 1e-24)
    evidence = likely**2 / variance
    return math.sqrt(
        variance * (1 + 1 / evidence) * (math.log1p(evidence) - 2 * math.log(_MISS_CHANCE))
    )
