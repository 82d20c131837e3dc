"""Forecast each past week from the days before it, beside two simple rules."""

from collections.abc import Callable

import numpy as np
from scipy.special import rel_entr

from rotting._curves import Floats
from rotting._planning.model.estimation import estimate
from rotting._planning.model.panel import WEEK, Panel
from rotting._planning.results import Backtest, BacktestCase, Estimate, Score
from rotting._words import counted

FIRST_ORIGIN = 14
LEAST_IMPRESSIONS = 1_000
LIFETIME_WEIGHT = 500  # Impressions at the lifetime rate that steady the last-week rule.
FEW_CASES = 10
LEAST_ORIGINS = 3
ROWS_FOR_A_PLAN = 500_000

Progress = Callable[[int, int], object]


def all_origins(panel: Panel) -> range:
    return range(FIRST_ORIGIN, panel.days - WEEK + 1, WEEK)


def origins_for_a_plan(panel: Panel) -> range:
    """Each origin is a fit. A large account's latest weeks are plenty to judge the model by."""
    return all_origins(panel)[-max(LEAST_ORIGINS, ROWS_FOR_A_PLAN // len(panel.arm)) :]


def backtest(
    panel: Panel, names: list[str], origins: range, progress: Progress | None = None
) -> Backtest:
    cases: tuple[BacktestCase, ...] = ()
    for done, origin in enumerate(origins, start=1):
        cases += tuple(_cases(panel, names, origin))
        if progress:
            progress(done, len(origins))
    if not cases:
        verdict = (
            f"Too early to test the forecasts: that takes {FIRST_ORIGIN + WEEK} days, and an ad "
            f"with {LEAST_IMPRESSIONS:,} impressions before the last week."
        )
        return Backtest(
            verdict=verdict, origins=0, known_volume=None, assumed_volume=None, cases=()
        )
    assumed = _score(cases, [case.assumed_volume for case in cases])
    return Backtest(
        verdict=_verdict(assumed, len(cases)),
        origins=len({case.origin for case in cases}),
        known_volume=_score(cases, [case.known_volume for case in cases]),
        assumed_volume=assumed,
        cases=cases,
    )


def _cases(panel: Panel, names: list[str], origin: int) -> list[BacktestCase]:
    past, week = panel.before(origin), panel.in_week(origin + WEEK)
    shown, successes = panel.total(panel.impressions * week), panel.total(panel.successes * week)
    tested = np.flatnonzero((past.shown >= LEAST_IMPRESSIONS) & (shown > 0))
    if not tested.size:
        return []
    week = past.in_week(origin)
    last_shown = past.total(past.impressions * week)
    lifetime = (past.total(past.successes) + 0.5) / (past.shown + 1)
    last_week = past.total(past.successes * week) + LIFETIME_WEIGHT * lifetime
    last_week /= last_shown + LIFETIME_WEIGHT
    posterior = estimate(past)
    known = posterior.over(shown, WEEK).estimates(seen_in=shown)
    assumed = posterior.next_week(last_shown, seen_in=shown)
    return [
        BacktestCase(
            origin=panel.date(origin),
            name=names[arm],
            impressions=int(shown[arm]),
            rate=float(successes[arm] / shown[arm]),
            known_volume=known[arm],
            assumed_volume=assumed[arm],
            last_week=float(last_week[arm]),
            lifetime=float(lifetime[arm]),
        )
        for arm in tested
    ]


def _score(cases: tuple[BacktestCase, ...], forecasts: list[Estimate]) -> Score:
    shown, seen = np.array([(case.impressions, case.rate) for case in cases]).T

    def deviance(rates: list[float]) -> float:
        expected: Floats = np.minimum(rates, 1 - 1e-12)
        return float(2 * shown @ (rel_entr(seen, expected) + rel_entr(1 - seen, 1 - expected)))

    model = deviance([forecast.value for forecast in forecasts])
    last_week = deviance([case.last_week for case in cases])
    inside = [each.low <= rate <= each.high for each, rate in zip(forecasts, seen, strict=True)]
    return Score(
        model=model,
        last_week=last_week,
        lifetime=deviance([case.lifetime for case in cases]),
        ratio=model / last_week if last_week > 0 else None,
        coverage=float(np.mean(inside)),
    )


def _verdict(score: Score, cases: int) -> str:
    if score.ratio is None or abs(score.ratio - 1) < 0.005:
        outcome = "did as well as"
    elif score.ratio < 1:
        outcome = f"had {1 - score.ratio:.0%} less error than"
    else:
        outcome = f"did worse, with {score.ratio - 1:.0%} more error, than"
    forecasts = counted(cases, "past weekly forecast")
    caution = " That is too few to judge by." if cases < FEW_CASES else ""
    return (
        f"In {forecasts}, the model {outcome} repeating last week's rate, and its 80% ranges held "
        f"{score.coverage:.0%} of the outcomes.{caution}"
    )
