"""What the filter is given: each day's log odds, and the things that may explain them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from rotting._curves import Floats
from rotting._planning.model.kalman import smooth
from rotting._planning.model.panel import WEEK, Panel, divide

USUAL_SPREAD, FARTHEST = 0.4, 3.0  # Of an arm's log odds from the account's.
QUIET = 0.1  # As a share of an arm's usual day: below it, less volume no longer helps.
RECENT = 10  # Days.
USUAL_CHANGE = 0.3  # Of the log of an arm's volume, from one week to the next.


class LogOdds(NamedTuple):
    values: Floats  # [row]: normal stand-ins for the binomial counts,
    variance: Floats
    spread: float  # and the variance between the arms' levels.


def log_odds(panel: Panel) -> LogOdds:
    """A day with few successes has biased or infinite log odds. So Newton's method expands the
    likelihood around the rate that the arm's nearby days, and the other arms, make likeliest."""
    shown, successes = panel.impressions, panel.successes
    overall = (successes.sum() + 0.5) / (shown.sum() + 1)
    imagined = 1 / min(overall, 1 - overall)
    levels = logit((panel.total(successes) + overall * imagined) / (panel.shown + imagined))
    # Arms that are large enough to tell show the spread, beside three imagined ones.
    weights = panel.shown / (panel.shown + 10 * imagined)
    centre = divide(weights @ levels, weights.sum())
    squares = np.minimum((levels - centre) ** 2, FARTHEST**2)
    spread = float((weights @ squares + 3 * USUAL_SPREAD**2) / (weights.sum() + 2))

    anchor = around = levels[panel.arm]
    pull = panel.is_first / spread
    for _ in range(5):
        rate = expit(around)
        weight = shown * rate * (1 - rate)
        step = np.clip((successes - shown * rate) / weight, -1 - 1 / weight, 1 + 9 / weight)
        precision = weight / (1 + 0.05 * weight)
        pooled = (precision * (around + step) + pull * centre) / (precision + pull)
        nearby, _ = smooth(pooled, 1 / (precision + pull), 0.01 * panel.gap)
        around = nearby + (around + step - nearby) * weight / (weight + 20)
        around = np.clip(around, anchor - 5, anchor + 5)
    rate = expit(around)
    weight = shown * rate * (1 - rate)
    return LogOdds(around + (successes - shown * rate) / weight, 1 / weight, spread)


@dataclass(frozen=True)
class WearShape:
    """ln(1 + impressions / knee), scaled to reach 1 at a typical arm's impressions."""

    typical: float
    knee: float

    def __call__(self, impressions: Any) -> Floats:
        return np.asarray(np.log1p(impressions / self.knee) / np.log1p(self.typical / self.knee))


def typical_impressions(panel: Panel) -> float:
    """The geometric mean of the arms' totals, in which large arms count for more."""
    weights = np.sqrt(panel.shown)
    return float(np.exp(divide(weights @ np.log1p(panel.shown), weights.sum())))


@dataclass(frozen=True, eq=False)
class Crowding:
    """The log of a day's impressions, against the arm's usual day."""

    rows: Floats
    recent: Floats  # Each arm's mean over its latest impressions,
    pace: Floats  # and its impressions a day then, counting days without any.
    last_week: Floats  # Less than `pace` if the arm started, or rested, during that week.
    unsteadiness: Floats  # The variance of its change from one week to the next.

    @classmethod
    def of(cls, panel: Panel) -> Self:
        shown = panel.impressions
        whole_day = shown / np.where(panel.day == panel.days - 1, panel.last_day_done or 1, 1)
        logs = np.log(whole_day + QUIET * panel.mean(shown, shown)[panel.arm])
        rows = logs - panel.mean(logs, shown)[panel.arm]
        recency = np.exp((panel.day - panel.at_last_row(panel.day)[panel.arm]) / RECENT)
        pace = divide(
            panel.total(whole_day * recency), panel.total(np.clip(panel.gap, 1, WEEK) * recency)
        )
        last_week = panel.total(shown * panel.in_week(panel.days)) / WEEK
        recent = panel.mean(rows, shown * recency)
        return cls(rows, recent, pace, np.minimum(last_week, pace), _unsteadiness(panel, rows))

    def at(self, daily: Floats) -> Floats:
        """For these impressions a day. Arms are on the last axis."""
        # Between last week's total and its pace, an arm may well run at its pace on fewer days.
        more = np.maximum(divide(daily, self.pace), 1)
        less = np.minimum(divide(daily, self.last_week, 1.0), 1)
        return np.asarray(self.recent + np.log((more * less + QUIET) / (1 + QUIET)))


def _unsteadiness(panel: Panel, volume: Floats) -> Floats:
    """Each arm's mean squared change between weeks, with three weeks of the account's added."""
    week = (panel.days - 1 - panel.day) // WEEK
    starts = np.flatnonzero(panel.is_first | (np.diff(week, prepend=0) != 0))
    shown = panel.impressions
    weekly = np.add.reduceat(volume * shown, starts) / np.add.reduceat(shown, starts)
    follows = ~panel.is_first[starts]
    arm, squares = panel.arm[starts][follows], np.diff(weekly, prepend=0)[follows] ** 2
    usual = (squares.sum() + 3 * USUAL_CHANGE**2) / (len(squares) + 3)
    own, weeks = np.bincount(arm, squares, panel.arms), np.bincount(arm, minlength=panel.arms)
    return np.asarray((own + 3 * usual) / (weeks + 3))
