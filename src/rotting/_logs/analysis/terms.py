"""The terms of a log's regression: those that `fatigue` declares, and the log's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.people.record import DAY
from rotting._logs.contexts import Field
from rotting._logs.log import Log
from rotting.policies._fatigue.regressors import audience_wear
from rotting.policies._fatigue.terms import PLACES, RAMPS, ROW, SHARED, TERMS, WEAR, WEAR_TERMS

# The arms shown most have terms of their own. The others share one set, but not their doses.
MOST_ARMS = 100
MOST_CONTEXT_FIELDS = 6
_MOST_PERIODS, _MOST_VALUES, _MOST_CELLS = 120, 30, 200
# Spreads on the log of the mean. The market's is for a day's step, beside the days of the week.
_MARKET_STEP, _CALENDAR_SPREAD, _WIDE = 0.06, 0.3, 1.0

# The fit has the policy's shared terms, each arm's own, then the periods and the factors. Of the
# policy's it takes those with a prior for logs. These are their places in a row, with wear first.
_FITTED = [at for at, term in enumerate(TERMS) if term.spread_in_logs is not None]
SHARED_TERMS = sorted((at for at in _FITTED if at < SHARED), key=lambda at: at not in WEAR_TERMS)
OWN_TERMS = [at for at in _FITTED if at >= SHARED]
FIRST_ARM = len(SHARED_TERMS)
# Factors: the day of the week, the hour, the place, and then the context.
PLACE = 2


@dataclass(frozen=True)
class Terms:
    """Where each term is, and what is assumed of them all before the log is read."""

    column: Ints  # By arm: its rank by showings. Rare arms share the last column.
    place: Ints  # [column, place in a row]: where the fit has that term, if it does.
    shown: Ints  # [period, column]: the showings to anyone.
    pulls: Floats  # [period, column]: the `audience_wear` of the pulls so far.
    first_period: int
    cells: list[tuple[int, bool]]  # By factor: its first term, and whether it has one by arm.
    precision: Floats
    ramp_weights: Floats  # The shared wear that an arm's strength multiplies. The fit sets it.

    @property
    def ramps(self) -> Ints:
        """Where the fit has the ramps of the shared wear."""
        return self.place[0, WEAR : WEAR + RAMPS]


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
    first_period = FIRST_ARM + len(OWN_TERMS) * arms
    place = np.full((arms, ROW), len(precision))  # Out of bounds, for a term that is left out.
    place[:, SHARED_TERMS] = np.arange(FIRST_ARM)
    place[:, OWN_TERMS] = np.arange(FIRST_ARM, first_period).reshape(arms, -1)
    terms = Terms(
        column=column,
        place=place,
        shown=shown,
        pulls=np.vectorize(audience_wear)(shown.cumsum(axis=0) - shown / 2),
        first_period=first_period,
        cells=cells,
        precision=precision,
        ramp_weights=np.zeros(RAMPS),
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
    spreads: list[Any] = [TERMS[at].spread_in_logs for at in SHARED_TERMS + OWN_TERMS * arms]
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
