"""A history as arrays, with a row for each arm and day that had impressions."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._planning.reading.delivery import missing_days

Flags = NDArray[np.bool_]

WEEK = 7
# A last day with less than this share of a usual day's impressions is taken to be unfinished.
UNFINISHED = 0.7
USUAL_RATE = 0.02  # Of clicks, where no ad shows any.


def divide(above: Any, below: Any, otherwise: Any = 0.0) -> Floats:
    """The quotient where `below` is positive, and `otherwise` elsewhere."""
    return np.asarray(np.where(below > 0, above / np.where(below > 0, below, 1.0), otherwise))


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """Rows are sorted by arm, then day. Days count from `first_day`."""

    arms: int
    first_day: date
    days: int
    arm: Ints
    day: Ints
    impressions: Floats
    successes: Floats

    @classmethod
    def of(cls, history: pl.DataFrame) -> Self:
        first_day, last_day = history.select(a=pl.min("day"), b=pl.max("day")).row(0)
        rows = numbered(history).filter(pl.col("impressions") > 0)
        return cls(
            arms=history["arm"].n_unique(),
            first_day=first_day,
            days=(last_day - first_day).days + 1,
            arm=rows["arm"].to_numpy(writable=True),
            day=rows["day"].to_numpy(writable=True),
            impressions=rows["impressions"].to_numpy().astype(float),
            successes=rows.select("exposure", "impressions")
            .min_horizontal()
            .to_numpy()
            .astype(float),
        )

    def before(self, day: int) -> Self:
        kept = self.day < day
        return type(self)(
            arms=self.arms,
            first_day=self.first_day,
            days=day,
            arm=self.arm[kept],
            day=self.day[kept],
            impressions=self.impressions[kept],
            successes=self.successes[kept],
        )

    def date(self, day: int) -> date:
        return self.first_day + timedelta(int(day))

    def total(self, values: Any) -> Floats:
        """For each arm, the sum of its rows' values."""
        return np.bincount(self.arm, values, self.arms).astype(float)

    def mean(self, values: Floats | Flags, weights: Any) -> Floats:
        return divide(self.total(values * weights), self.total(weights))

    def in_week(self, end: int) -> Flags:
        """The rows of the seven days before day `end`."""
        return (self.day >= end - WEEK) & (self.day < end)

    def at_first_row(self, values: Floats | Ints) -> Floats:
        return self.total(values * self.is_first)

    def at_last_row(self, values: Floats | Ints) -> Floats:
        return self.total(values * np.roll(self.is_first, -1))

    @cached_property
    def starts(self) -> Ints:
        """Arm a has the rows from starts[a] up to starts[a + 1]."""
        return np.searchsorted(self.arm, np.arange(self.arms + 1))

    @cached_property
    def is_first(self) -> Flags:
        return np.diff(self.arm, prepend=-1) > 0

    @cached_property
    def gap(self) -> Floats:
        """Days since the arm's row before. 0 in its first."""
        return np.where(self.is_first, 0.0, np.diff(self.day, prepend=0))

    @cached_property
    def shown(self) -> Floats:
        return self.total(self.impressions)

    @cached_property
    def age(self) -> Floats:
        """The arm's impressions up to the middle of the row's day."""
        earlier_arms = np.cumsum(self.shown) - self.shown
        return np.cumsum(self.impressions) - earlier_arms[self.arm] - self.impressions / 2

    @cached_property
    def last_day_done(self) -> float:
        """The share of the last day that the history seems to hold. 1 if it looks whole."""
        daily = np.bincount(self.day, self.impressions, self.days)
        if self.days < 3:
            return 1.0
        usual = float(np.median(daily[-WEEK - 1 : -1]))
        if self.days > WEEK:  # Some weekdays are always quiet.
            usual = min(usual, daily[-WEEK - 1])
        return float(daily[-1] / usual) if daily[-1] < UNFINISHED * usual else 1.0

    @cached_property
    def missing(self) -> Flags:
        """For each day, whether the export seems to have lost it."""
        return missing_days(np.bincount(self.day, minlength=self.days) > 0)

    def days_among_last(self, days: Any) -> Floats:
        """How many of this many last whole days the export holds, and at least one."""
        lost = np.append(0, np.cumsum(self.missing[: self.whole_days][::-1]))
        days = np.clip(days, 1, self.whole_days).astype(int)
        return np.asarray(np.maximum(days - lost[days], 1), dtype=float)

    @property
    def whole_days(self) -> int:
        return self.days - (self.last_day_done < 1)


def numbered(history: pl.DataFrame) -> pl.DataFrame:
    """The history, which is sorted by arm, with arms and days as numbers from 0.

    Results are foretold from `exposure`: an ad's clicks or, without `has_clicks`, a fixed share of
    its impressions. Such an ad's rate is then flat, and only its results for the money count.
    """
    clicks, shown = pl.col("successes"), pl.col("impressions")
    outcomes = pl.sum_horizontal(pl.lit(0), pl.col("^(results|revenue)$").sum())
    has_clicks = clicks.is_not_null().any().over("arm") & ((clicks.sum() > 0) | (outcomes == 0))
    rate = (clicks.sum() / shown.filter(pl.col("has_clicks")).sum()).clip(upper_bound=0.5)
    rate = pl.when(clicks.sum() > 0).then(rate).otherwise(USUAL_RATE)
    return history.with_columns(
        pl.col("arm").rle_id().cast(pl.Int64),
        (pl.col("day") - pl.min("day")).dt.total_days(),
        has_clicks=has_clicks,
    ).with_columns(exposure=pl.when("has_clicks").then(clicks.fill_null(0)).otherwise(shown * rate))
