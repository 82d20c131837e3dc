"""The terms of a log's regression: where each is kept, and its prior."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.people.record import DAY, TIMESCALES
from rotting._logs.contexts import Field
from rotting._logs.log import Log
from rotting.policies._fatigue.terms import ARM_TERMS, PLACES, SHAPES, audience_wear

# The arms shown most have terms of their own. The others share one set, but not their doses.
MOST_ARMS = 100
MOST_CONTEXT_FIELDS = 6
_MOST_PERIODS, _MOST_VALUES, _MOST_CELLS = 120, 30, 200
# Spreads on the log of the mean. The market's is for a day's step, beside the days of the week.
_MARKET_STEP, _CALENDAR_SPREAD, _WIDE = 0.06, 0.3, 1.0
# Wider than the policy's, which it goes on to learn.
_WEAR_SPREAD, _ARM_WEAR_SPREAD, _STRENGTH_SPREAD, _AUDIENCE_SPREAD = 0.25, 0.06, 0.5, 0.15

# Terms: shared personal wear, shared audience wear, each arm's own, the periods, and the factors.
SHARED_WEAR = TIMESCALES * SHAPES
AUDIENCE = SHARED_WEAR
FIRST_ARM = AUDIENCE + 1
# Factors: the day of the week, the hour, the place, and then the context.
PLACE = 2


@dataclass(frozen=True)
class Terms:
    """Where each term is, and what is assumed of them all before the log is read."""

    own: Ints  # By arm: its first term.
    shown: Ints  # [period, arm]: the showings to anyone. Rare arms share a column.
    pulls: Floats  # Likewise: `audience_wear` of the pulls so far.
    first_period: int
    cells: list[tuple[int, bool]]  # By factor: its first term, and whether it has one by arm.
    precision: Floats
    shared_wear: Floats  # What an arm's strength multiplies. The fit sets it.

    def column(self, arm: Ints) -> Ints:
        return (self.own[arm] - FIRST_ARM) // ARM_TERMS


def lay_out(log: Log) -> tuple[Terms, NDArray[np.int16], NDArray[np.int8]]:
    """The terms, and each row's period and factors."""
    day = log.time / DAY
    period, gaps = _periods(day)
    rank = np.argsort(np.argsort(-np.bincount(log.arm), kind="stable"))
    column, arms = np.minimum(rank, MOST_ARMS), min(len(rank), MOST_ARMS + 1)

    def by_arm(levels: NDArray[np.integer]) -> Ints:
        cell = levels.astype(np.int64) * arms + column[log.arm]
        return np.bincount(cell, minlength=(int(levels.max()) + 1) * arms).reshape(-1, arms)

    def bearing_on_the_arm(levels: NDArray[np.int8]) -> float:
        """Pearson's χ², less what chance gives. A field that steers the arms can hide wear."""
        seen = by_arm(levels)
        even = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(log) + 1e-9
        return float(((seen - even) ** 2 / even).sum() - seen.size)

    context = [levels for levels in map(_levels, log.fields) if levels.any()]
    calendar = [np.floor(day) % 7, day % 1 * 24, np.minimum(log.place, PLACES)]
    factors = [values.astype(np.int8) for values in calendar]
    factors += sorted(context, key=bearing_on_the_arm, reverse=True)[:MOST_CONTEXT_FIELDS]
    shown, (precision, cells) = by_arm(period), _precision(arms, gaps, factors)
    terms = Terms(
        own=FIRST_ARM + ARM_TERMS * column,
        shown=shown,
        pulls=np.vectorize(audience_wear)(shown.cumsum(axis=0) - shown / 2),
        first_period=FIRST_ARM + ARM_TERMS * arms,
        cells=cells,
        precision=precision,
        shared_wear=np.zeros(SHARED_WEAR),
    )
    return terms, period, np.column_stack(factors)


def _periods(day: Floats) -> tuple[NDArray[np.int16], Floats]:
    """Each row's period, and the days from each to the next. Only time that has rows counts, so
    that a stray date does not make the periods long."""
    for slots_a_day in (24, 1):
        slot = np.r_[0, np.cumsum(np.diff(np.floor(day * slots_a_day)) > 0)]
        if slot[-1] < _MOST_PERIODS:
            break
    period = slot // (slot[-1] // _MOST_PERIODS + 1)
    middles = np.bincount(period, day) / np.bincount(period)
    return period.astype(np.int16), np.maximum(np.diff(middles), 1 / 24)


def _levels(field: Field) -> NDArray[np.int8]:
    """A text's commonest values, or a number's quarter. The rest are 0."""
    if field.text.null_count() < field.number.null_count():
        counts = field.text.drop_nulls().alias("value").value_counts()
        common = counts.sort("count", "value", descending=True)["value"]
        common = common.head(_MOST_VALUES if len(common) <= 10 * _MOST_VALUES else 0)
        levels = field.text.replace_strict(common, range(1, len(common) + 1), default=0)
    else:
        edges = pl.Series(np.quantile(field.number.drop_nulls(), [0, 0.25, 0.5, 0.75]))
        levels = edges.search_sorted(field.number, "right").set(field.number.is_null(), 0)
    return levels.cast(pl.Int8).to_numpy()


def _precision(
    arms: int, gaps: Floats, factors: list[NDArray[np.int8]]
) -> tuple[Floats, list[tuple[int, bool]]]:
    """Every term is expected to be 0, and the market is a random walk."""
    periods = len(gaps) + 1
    own = [_WIDE / 2, _AUDIENCE_SPREAD, *[_ARM_WEAR_SPREAD] * (TIMESCALES - 1), _STRENGTH_SPREAD]
    spreads = [_WEAR_SPREAD] * SHARED_WEAR + [_AUDIENCE_SPREAD] + own * arms
    market = slice(len(spreads), len(spreads) + periods)
    spreads += [10 * _WIDE] * periods
    cells = []
    for at, values in enumerate(factors):
        count = int(values.max()) + 1
        by_arm = at > PLACE and count * arms <= _MOST_CELLS
        cells.append((len(spreads), by_arm))
        spreads += [_CALENDAR_SPREAD if at < PLACE else _WIDE] * count * (arms if by_arm else 1)
    precision, steps = np.diag(np.power(spreads, -2.0)), np.diff(np.eye(periods), axis=0)
    precision[market, market] += (steps.T / (_MARKET_STEP**2 * gaps)) @ steps
    return precision, cells
