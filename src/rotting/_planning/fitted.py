"""The fitted model that users hold."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from rotting._curves import Curve, Table
from rotting._errors import InputError, check_number, check_whole, quoted, unknown
from rotting._planning.advice.plan import Planner
from rotting._planning.backtest import Progress, all_origins, backtest, origins_for_a_plan
from rotting._planning.model.ads import Ads
from rotting._planning.model.estimation import estimate
from rotting._planning.model.kalman import WEAR
from rotting._planning.model.panel import WEEK, Panel
from rotting._planning.reading import check_history
from rotting._planning.results import Backtest, Plan

MOST_IMPRESSIONS = 10**15
MOST_DAYS = 366
SCENARIO_ARMS = 20
SCENARIO_ROUNDS = (1_000, 100_000)


def fit(history: Any) -> "Model":
    """Fit each ad's rate, wear and drift.

    Args:
        history: A polars or pandas frame with `day`, `arm`, `impressions` and `successes`, such as
            `read_export` returns. A plan also uses `spend`, `results`, `result_kind`, `ad_set`,
            `campaign` and `success_name`, where they are present.

    Raises:
        InputError: A column is missing, a cell cannot be used, or there are no impressions.
    """
    return Model(check_history(history))


class Model:
    """Forecasts and plans for the days after a history. `rotting.fit` makes one."""

    def __init__(self, history: pl.DataFrame) -> None:
        self._ads, self._panel = Ads.of(history), Panel.of(history)
        if not self._panel.arm.size:
            raise InputError("No row has any impressions. Export days on which the ads ran.")
        self._posterior = estimate(self._panel)
        keys = (self._ads.labels["id"], self._ads.names)
        self._numbers = {key: number for each in keys for number, key in enumerate(each)}

    def forecast(self, impressions: Mapping[Any, float], *, days: int = WEEK) -> dict[Any, float]:
        """Each ad's expected rate over that many further impressions, spread over `days`.

        An ad goes by its name in the plan, or by its id.
        """
        if not isinstance(impressions, Mapping):
            raise InputError(
                f'Give each ad\'s impressions as {{"Ad A": 50_000}}, not {quoted(impressions)}.'
            )
        days = check_whole("days", days, at_least=1, at_most=MOST_DAYS)
        further = np.zeros(self._panel.arms)
        for name, count in impressions.items():
            if str(name) not in self._numbers:
                raise unknown("ad", str(name), self._numbers)
            further[self._numbers[str(name)]] = check_number(
                f"The impressions of {quoted(name)}", count, at_least=0, at_most=MOST_IMPRESSIONS
            )
        rates = self._posterior.over(further, days).rate
        return {name: float(rates[self._numbers[str(name)]]) for name in impressions}

    def plan(self, *, impressions: int | None = None, budget: float | None = None) -> Plan:
        """What to change for the coming week, which by default is as large as the last.

        Args:
            impressions: The week's impressions, over all ads.
            budget: The week's spend, in place of `impressions`.
        """
        if impressions is not None and budget is not None:
            raise InputError("Give the week's impressions or its budget, not both.")
        if impressions is not None:
            impressions = check_whole(
                "impressions", impressions, at_least=1, at_most=MOST_IMPRESSIONS
            )
        if budget is not None:
            budget = check_number("budget", budget, above=0, at_most=MOST_IMPRESSIONS)
        return self._planner.plan(impressions, budget, self._latest_backtest)

    def backtest(self, *, progress: Progress | None = None) -> Backtest:
        """Forecast each past week from the days before it, and score that against simple rules.

        Args:
            progress: Called with the weeks done and the weeks in all.
        """
        return backtest(self._panel, self._ads.names, all_origins(self._panel), progress)

    def __repr__(self) -> str:
        panel = self._panel
        return f"<Model of {panel.arms:,} ads, {panel.first_day} to {panel.date(panel.days - 1)}>"

    @cached_property
    def _latest_backtest(self) -> Backtest:
        return backtest(self._panel, self._ads.names, origins_for_a_plan(self._panel))

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self._ads, self._posterior)

    def _wear_scenario(self) -> tuple[dict[str, Curve], int]:
        """The largest running ads' rates from their next impression on, and a week's rounds."""
        posterior, pace = self._posterior, self._planner.findings.pace
        size = pace if pace.any() else self._panel.shown
        horizon = int(np.clip(size.sum(), *SCENARIO_ROUNDS))
        now = posterior.after(0, 0).mean
        curves: dict[str, Curve] = {}
        for arm in np.argsort(-size, kind="stable")[: min(SCENARIO_ARMS, np.count_nonzero(size))]:
            worn = posterior.shape(self._panel.shown[arm] + np.arange(horizon))
            fall = max(posterior.state[arm, WEAR], 0) * (worn - worn[0])
            curves[self._ads.names[arm]] = Table(expit(now[arm] - fall))
        return curves, horizon
