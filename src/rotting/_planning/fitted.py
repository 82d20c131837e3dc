"""The fitted model that users hold."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from rotting._curves import Curve, Table
from rotting._errors import InputError, check_number, check_whole, quoted, unknown
from rotting._planning.advice.brief import Brief
from rotting._planning.advice.plan import Planner
from rotting._planning.model.ads import Ads
from rotting._planning.model.estimation import estimate
from rotting._planning.model.findings import Findings
from rotting._planning.model.kalman import WEAR
from rotting._planning.model.lag import Lags
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import WEEK, Panel
from rotting._planning.reading import check_history
from rotting._planning.record.backtest import Progress, TrackRecord, all_origins, origins_for_a_plan
from rotting._planning.results import Backtest, Goal, Plan
from rotting._words import counted

GOALS: tuple[Goal, ...] = ("clicks", "results", "revenue")
MOST_IMPRESSIONS = 10**15
MOST_DAYS = 366
SCENARIO_ARMS = 20
SCENARIO_ROUNDS = (1_000, 100_000)


def fit(history: Any) -> "Model":
    """Fit each ad's rate, wear and drift.

    Args:
        history: A polars or pandas frame with `day`, `arm`, `impressions` and `successes`, such as
            `read_export` returns. A plan also uses that function's other columns, such as `spend`,
            `results`, `revenue`, `ad_set` and `campaign`, where they are present.

    Raises:
        InputError: A column is missing, a cell cannot be used, or there are no impressions.

    >>> import rotting
    >>> import polars as pl
    >>> days = ["2026-03-02", "2026-03-03"]
    >>> rotting.fit(pl.DataFrame({"day": days, "arm": "Sale", "impressions": 900, "successes": 18}))
    <Model of 1 ad, 2026-03-02 to 2026-03-03>
    """
    return Model(check_history(history))


class Model:
    """Forecasts and plans for the days after a history. `rotting.fit` makes one.

    It is fitted once. The first plan also tests the model on past weeks, and later plans, with
    another budget, target or campaigns, reuse that.

    >>> import rotting
    >>> import polars as pl
    >>> days = pl.date_range(pl.date(2026, 3, 2), pl.date(2026, 3, 15), eager=True)
    >>> ad = pl.DataFrame({"day": days, "impressions": 5000, "successes": 100, "spend": 50})
    >>> good = ad.with_columns(arm=pl.lit("Sale"), results=5)
    >>> poor = ad.with_columns(arm=pl.lit("Gifts"), results=0)
    >>> model = rotting.fit(pl.concat([good, poor]))
    >>> round(model.forecast({"Sale": 35_000})["Sale"], 3)
    0.02
    >>> [action.text for action in model.plan().actions]
    ['Pause "Gifts".']
    """

    def __init__(self, history: pl.DataFrame) -> None:
        self._ads, self._panel = Ads.of(history), Panel.of(history)
        if not self._panel.arm.size:
            raise InputError("No row has any impressions. Export days on which the ads ran.")
        self._posterior = estimate(self._panel)
        keys = (self._ads.labels["id"], self._ads.names)
        self._numbers = {key: number for each in keys for number, key in enumerate(each)}
        self._planning: tuple[Planner, TrackRecord] | None = None

    @cached_property
    def goals(self) -> tuple[Goal, ...]:
        """The goals that the history has figures for."""
        figures = self._ads.figures | {"clicks": self._ads.has_clicks}
        return tuple(goal for goal in GOALS if np.any(figures.get(goal, 0)))

    @cached_property
    def campaigns(self) -> tuple[str, ...]:
        """The campaigns' names, the largest first."""
        ads = self._ads
        size = ads.total("spend" if "spend" in ads.figures else "impressions")
        rows = pl.DataFrame({"name": pl.Series(ads.campaigns, dtype=pl.String), "size": size})
        totals = rows.drop_nulls().group_by("name").sum()
        return tuple(totals.sort("size", "name", descending=[True, False])["name"])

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
            self._check_clicks(self._numbers[str(name)])
            further[self._numbers[str(name)]] = check_number(
                f"The impressions of {quoted(name)}", count, at_least=0, at_most=MOST_IMPRESSIONS
            )
        rates = self._posterior.over(further, days).rate
        return {name: float(rates[self._numbers[str(name)]]) for name in impressions}

    def plan(
        self,
        *,
        impressions: int | None = None,
        budget: float | None = None,
        goal: Goal | None = None,
        target_cost: float | None = None,
        target_roas: float | None = None,
        campaigns: str | Iterable[str] | None = None,
        progress: Progress | None = None,
    ) -> Plan:
        """What to change for the coming week, which by default is as large as the last.

        Args:
            impressions: The week's impressions, over all ads.
            budget: The most that the week may spend, in place of `impressions`.
            goal: "clicks", "results" or "revenue". By default, results if there are enough, and
                revenue where orders differ much in value.
            target_cost: The most that a result may cost, or a click if that is the goal. The
                week's spend then falls or rises to suit, so it goes without a budget.
            target_roas: The least revenue for each unit of spend, in place of `target_cost`.
            campaigns: The name of a campaign, or of several, to plan without the others.
            progress: Called with the past weeks tested and those in all, in the first plan.
        """
        if impressions is not None and budget is not None:
            raise InputError("Give the week's impressions or its budget, not both.")
        if impressions is not None:
            impressions = check_whole(
                "impressions", impressions, at_least=1, at_most=MOST_IMPRESSIONS
            )
        if budget is not None:
            budget = check_number("budget", budget, above=0, at_most=MOST_IMPRESSIONS)
            budget = max(math.floor(100 * budget + 1e-6) / 100, 0.01)  # Totals are in cents.
        has_target = target_cost is not None or target_roas is not None
        if has_target and (impressions or budget):
            raise InputError(
                "A target decides the size of the week. Give a target or a size, not both."
            )
        if (has_target or budget) and not np.any(self._ads.figures.get("spend", 0)):
            raise InputError(
                f"A {'target' if has_target else 'budget'} cannot be planned without spend. "
                "Export the amount spent too, or name its column."
            )
        brief = self._brief(goal, target_cost, target_roas, campaigns)
        if self._planning is None:
            record = self._record(origins_for_a_plan(self._panel), progress)
            now = Outlook(
                self._ads, self._posterior, record.lags, record.on_clicks, record.on_results
            )
            before = record.outlook(self._panel.days - WEEK)
            self._planning = Planner(now, before), record
        planner, record = self._planning
        backtest = partial(record.backtest, for_clicks=brief.goal == "clicks")
        return planner.plan(brief, impressions, budget, backtest)

    def backtest(self, *, progress: Progress | None = None) -> Backtest:
        """Forecast each past week from the days before it, and score that against simple rules.

        Args:
            progress: Called with the weeks done and the weeks in all.
        """
        return self._record(all_origins(self._panel), progress).backtest()

    def __repr__(self) -> str:
        panel = self._panel
        return (
            f"<Model of {counted(panel.arms, 'ad')}, {panel.first_day} to "
            f"{panel.date(panel.days - 1)}>"
        )

    def _check_clicks(self, arm: int) -> None:
        if not self._ads.has_clicks[arm]:
            raise InputError(
                f"The export has no clicks for {quoted(self._ads.names[arm])}, so it has no rate "
                "to forecast. Export the clicks too."
            )

    def _record(self, origins: range, progress: Progress | None) -> TrackRecord:
        record = TrackRecord(self._ads, self._panel, Lags.of(self._ads, self._panel.days))
        for done, origin in enumerate(origins, start=1):
            record.add_week(origin)
            if progress:
                progress(done, len(origins))
        return record

    def _brief(self, goal: Any, cost: Any, roas: Any, campaigns: Any) -> Brief:
        if goal is not None and goal not in GOALS:
            raise unknown("goal", str(goal), GOALS)
        if cost is not None and roas is not None:
            raise InputError("Give a target cost or a target ROAS, not both.")
        target, limits = None, {"at_least": 1e-9, "at_most": MOST_IMPRESSIONS}
        if roas is not None:
            if goal not in (None, "revenue"):
                raise InputError(
                    f"A target ROAS is for the goal revenue. For {goal}, give a target cost."
                )
            goal, target = "revenue", 1 / check_number("The target ROAS", roas, **limits)
        if cost is not None:
            if goal == "revenue":
                raise InputError(
                    "A target cost is for results or clicks. For revenue, give a target ROAS."
                )
            goal, target = goal or "results", check_number("The target cost", cost, **limits)
        if goal and goal not in self.goals:
            raise InputError(
                f"The export has no {goal}. Export that column too, name it, or choose "
                f"{' or '.join(self.goals) or 'nothing'} as the goal."
            )
        usual: Goal = "revenue" if set(self.goals) - {"clicks"} == {"revenue"} else "results"
        return Brief(goal or usual, goal is not None, target, self._chosen(campaigns))

    def _chosen(self, campaigns: Any) -> frozenset[str] | None:
        is_one = isinstance(campaigns, str) or not isinstance(campaigns, Iterable)
        names = [] if campaigns is None else [campaigns] if is_one else list(campaigns)
        known = {name.casefold(): name for name in self.campaigns}
        known |= {name: name for name in self.campaigns}
        chosen = set()
        for name in map(str, names):
            if not (found := known.get(name) or known.get(name.strip().casefold())):
                raise unknown("campaign", name, self.campaigns)
            chosen.add(found)
        return frozenset(chosen) or None

    def _wear_scenario(self) -> tuple[dict[str, Curve], int]:
        """The largest running ads' rates from their next impression on, and a week's rounds."""
        posterior, pace = self._posterior, Findings.of(self._posterior).pace
        size = pace if pace.any() else self._panel.shown
        horizon = int(np.clip(size.sum(), *SCENARIO_ROUNDS))
        now = posterior.after(0, 0).mean
        curves: dict[str, Curve] = {}
        for arm in np.argsort(-size, kind="stable")[: min(SCENARIO_ARMS, np.count_nonzero(size))]:
            self._check_clicks(arm)
            worn = posterior.shape(self._panel.shown[arm] + np.arange(horizon))
            fall = max(posterior.state[arm, WEAR], 0) * (worn - worn[0])
            curves[self._ads.names[arm]] = Table(expit(now[arm] - fall))
        return curves, horizon
