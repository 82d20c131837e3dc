"""Each ad's past as the model sees it: its path, and whether it runs, declines and wears."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rotting._curves import Floats
from rotting._planning.model.kalman import CROWDING, WEAR, smooth
from rotting._planning.model.panel import WEEK, Flags, Panel, divide
from rotting._planning.model.posterior import Belief, Posterior
from rotting._planning.model.wear import DOUBTING, weigh_wear

LEAST_SUCCESSES = 30  # Seen, or to be expected at the account's rate, before an ad is judged.
LEAST_FALL = 0.1
SURE_OF_WEAR = 0.82
SURE_OF_LEAD = 1.7  # Standard errors that its own rows must show.
SURE_OF_FALL = 2.0  # Standard errors.


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    path: Belief  # [row]
    fresh: Belief  # The rest is for each arm.
    now: Belief
    pace: Floats  # Impressions a week if nothing changes. 0 for an ad that has stopped.
    is_week_old: Flags
    evidence: Floats  # Its successes, seen or to be expected, over those that it takes to judge.
    has_rate: Flags  # Its own days show its rate.
    judged: Flags  # There is enough to advise on it, perhaps from other ads of its creative.
    declining: Flags
    wearing: Flags

    @classmethod
    def of(cls, posterior: Posterior) -> Self:
        panel = posterior.panel
        path = _path(posterior)
        fresh, now = (Belief(*map(at, path)) for at in (panel.at_first_row, panel.at_last_row))
        usual_rate = divide(panel.successes.sum(), panel.impressions.sum())
        successes = np.maximum(panel.total(panel.successes), usual_rate * panel.shown)
        days = panel.at_last_row(panel.day) - panel.at_first_row(panel.day) + 1
        judged = (successes >= LEAST_SUCCESSES) & (days >= WEEK)

        fell = judged & (now.rate < (1 - LEAST_FALL) * fresh.rate)
        wear = weigh_wear(posterior.evidence, DOUBTING)
        wearing = fell & (wear.chance > SURE_OF_WEAR) & (wear.lead > SURE_OF_LEAD)
        wearing &= _had_company(panel, judged)
        clear = fresh.mean - now.mean > SURE_OF_FALL * np.sqrt(fresh.variance + now.variance)
        return cls(
            path=path,
            fresh=fresh,
            now=now,
            pace=_pace(panel),
            is_week_old=days >= WEEK,
            evidence=successes / LEAST_SUCCESSES,
            has_rate=judged,
            judged=judged,
            declining=wearing | (fell & clear),
            wearing=wearing,
        )

    @cached_property
    def fresh_rate(self) -> Floats:
        return self.fresh.rate

    @cached_property
    def rate(self) -> Floats:
        return self.now.rate

    @cached_property
    def running(self) -> Flags:
        return self.pace > 0


def _path(posterior: Posterior) -> Belief:
    """The log odds on each of an ad's days given all of them, without the noise of single days."""
    panel = posterior.panel
    drift, swing, noise = posterior.variances[panel.arm].T
    # A swing lasts some days, so it hides the level as three times that much noise would.
    noise = posterior.value_variance + noise + 3 * swing
    step = drift * panel.gap
    wear, crowding = posterior.state[panel.arm][:, [WEAR, CROWDING]].T
    worn, volume = posterior.shape(panel.age), posterior.crowding.rows
    trend = posterior.market[panel.day] - wear * worn
    level, variance = smooth(posterior.values - trend + crowding * volume, noise, step)
    usual_volume, _ = smooth(volume, noise, step)
    unsure = (worn - smooth(worn, noise, step)[0]) ** 2 * posterior.covariance[
        panel.arm, WEAR, WEAR
    ]
    return Belief(level + trend - crowding * usual_volume, variance + unsure)


def _had_company(panel: Panel, judged: Flags) -> Flags:
    """Whether other ads showed what the market did during most of this one's impressions."""
    counted = judged[panel.arm]
    others = np.bincount(panel.day, counted)[panel.day] - counted
    return panel.mean(others > 0, panel.impressions) > 0.5


def weekly(panel: Panel, last_week: Floats, first_day: Floats) -> Floats:
    """Last week's totals, scaled up to seven days for what began during it, or for a lost day."""
    return last_week * WEEK / panel.days_among_last(np.minimum(panel.whole_days - first_day, WEEK))


def _pace(panel: Panel) -> Floats:
    end = panel.whole_days
    last_week = panel.total(panel.impressions * panel.in_week(end))
    today = panel.total(panel.impressions * (panel.day >= end))
    # An ad has stopped once it is silent for two whole days, and for longer than it lately was.
    usual_gap = np.full(panel.arms, 2.0)
    lately = (panel.day >= end - 4 * WEEK) & (panel.gap <= WEEK)
    np.maximum.at(usual_gap, panel.arm[lately], panel.gap[lately])
    stopped = end - panel.at_last_row(panel.day) > usual_gap
    pace = weekly(panel, np.where(last_week > 0, last_week, today), panel.at_first_row(panel.day))
    return np.where(stopped, 0.0, pace)
