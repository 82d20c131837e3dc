"""The terms of a log's regression: those that `fatigue` declares, and the log's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.people.record import DAY, TIMESCALES
from rotting._logs.analysis.people import RECORDS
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

# The days since a person was first seen have a line through a term at each of these.
TENURES = np.r_[0, 0.25, 0.5, 1:9, 10, 12, 14, 17, 21, 25, 30, 37, 45, 60, 90, 120, 180, 365, 730]
# That line is a random walk in log(1 + days), with this spread for each unit.
_TENURE_STEP = 0.4

# The fit has the policy's shared terms, the covariates, each arm's own terms, then the tenures, the
# periods and the factors. Of the policy's terms it takes those with a prior for logs. These are
# their places in a row, with wear first.
_FITTED = [at for at, term in enumerate(TERMS) if term.spread_in_logs is not None]
SHARED_TERMS = sorted((at for at in _FITTED if at < SHARED), key=lambda at: at not in WEAR_TERMS)
OWN_TERMS = [at for at in _FITTED if at >= SHARED]

# The covariates: what else a log tells of a showing's reward. `design.py` gives their values.
ALL_DOSES = len(SHARED_TERMS)  # The person's dose of all arms, at each half-life.
(
    FIRST_VISIT,
    RATE,  # How often they come. Keen people come most, which would hide wear.
    WAS_THERE,  # How likely it is that they came before the log began,
    NOVELTY_IF_THERE,  # in which case their first days in it are not their first.
    NOVELTY_BY_RATE,  # Nor are they for someone who seldom comes.
    SHARE,  # How much more of the arm they get than others do. A sender may know their taste.
    SAMENESS,  # How much they have been getting one arm. Rewards that led to it say more of them.
    ARM_NEXT,  # Whether they soon get it again,
    GAP_NEXT,  # and when they next get any. These can go with a reward only as its effects.
    FIRST_RECORD,  # What their earlier rewards say, in case `people.py` assumes wrongly.
) = range(ALL_DOSES + TIMESCALES, ALL_DOSES + TIMESCALES + 10)
FIRST_ARM = FIRST_RECORD + RECORDS
_COVARIATE_SPREAD = 0.5
# Factors: the day of the week, the hour, the place, and then the context.
PLACE = 2


@dataclass(frozen=True)
class Terms:
    """Where each term is, and what is assumed of them all before the log is read."""

    column: Ints  # By arm: its rank by showings. Rare arms share the last column.
    place: Ints  # [column, place in a row]: where the fit has that term, if it does.
    shown: Ints  # [period, column]: the showings to anyone.
    pulls: Floats  # [period, column]: the `audience_wear` of the pulls so far.
    first_day: float
    first_period: int  # The tenures come just before.
    cells: list[tuple[int, bool]]  # By factor: its first term, and whether it has one by arm.
    precision: Floats

    @property
    def ramps(self) -> Ints:
        """Where the fit has the ramps of the shared wear."""
        return self.place[0, WEAR : WEAR + RAMPS]

    @property
    def tenures(self) -> Ints:
        return np.arange(self.first_period - len(TENURES), self.first_period)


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
    first_tenure = FIRST_ARM + len(OWN_TERMS) * arms
    place = np.full((arms, ROW), len(precision))  # Out of bounds, for a term that is left out.
    place[:, SHARED_TERMS] = np.arange(len(SHARED_TERMS))
    place[:, OWN_TERMS] = np.arange(FIRST_ARM, first_tenure).reshape(arms, -1)
    terms = Terms(
        column=column,
        place=place,
        shown=shown,
        pulls=np.vectorize(audience_wear)(shown.cumsum(axis=0) - shown / 2),
        first_day=float(day[0]),
        first_period=first_tenure + len(TENURES),
        cells=cells,
        precision=precision,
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
    spreads: list[Any] = [TERMS[at].spread_in_logs for at in SHARED_TERMS]
    spreads += [_COVARIATE_SPREAD] * (FIRST_ARM - len(spreads))
    spreads += [TERMS[at].spread_in_logs for at in OWN_TERMS * arms]
    tenures = slice(len(spreads), len(spreads) + len(TENURES))
    spreads += [_WIDE] * len(TENURES)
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
    precision[tenures, tenures] = np.linalg.inv(tenure_walk() @ tenure_walk().T)
    return precision, cells


def tenure_walk() -> Floats:
    """[tenure, step]: the tenures' terms, from independent steps of unit spread."""
    lengths = np.diff(np.log1p(TENURES), prepend=-1e-3)
    return np.asarray(np.tri(len(TENURES)) * _TENURE_STEP * np.sqrt(lengths))
