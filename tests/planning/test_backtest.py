from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

import rotting
from benchmarks.accounts import FIRST_DAY, simulate_account
from rotting._planning.record import backtest


def totals(rows):
    sums = rows.group_by("arm").agg(pl.sum("impressions", "successes"))
    return {arm: (shown, successes) for arm, shown, successes in sums.rows()}


def test_it_is_what_a_user_gets_by_fitting_each_past_on_its_own():
    history = simulate_account(ads=6, days=38, latest_start=20, volume_spread=2).history()
    deviances, cases, planned = np.zeros(3), [], {}
    for day in (14, 21, 28):
        origin, week = FIRST_DAY + timedelta(day), timedelta(7)
        past = history.filter(pl.col("day") < origin)
        model, last = rotting.fit(past), totals(past.filter(pl.col("day") >= origin - week))
        coming = totals(history.filter(pl.col("day").is_between(origin, origin + week, "left")))
        planned |= {(origin, ad.name): ad.rate_next for ad in model.plan().arms if ad.rate_next}
        for arm, (so_far, successes_so_far) in totals(past).items():
            if so_far >= 1_000:
                shown, successes = coming[arm]
                lifetime = (successes_so_far + 0.5) / (so_far + 1)
                rates = [model.forecast({arm: shown})[arm]]
                rates += [(last[arm][1] + 500 * lifetime) / (last[arm][0] + 500), lifetime]
                best = binom.logpmf(successes, shown, successes / shown)
                deviances += 2 * (best - binom.logpmf(successes, shown, rates))
                cases.append((origin, arm))

    result = rotting.fit(history).backtest()
    known, assumed = result.known_volume, result.assumed_volume
    assert [(case.origin, case.name) for case in result.cases] == sorted(cases)
    found = [known.model, known.last_week, known.lifetime]
    assert found == pytest.approx(deviances, rel=1e-3)
    assert assumed.ratio == pytest.approx(assumed.model / deviances[1], rel=1e-3)
    scored = {(case.origin, case.name): case.assumed_volume.value for case in result.cases}
    assert len(planned) > 8
    for key, rate in planned.items():
        assert scored[key] == pytest.approx(rate.value, rel=1e-3)


@pytest.mark.parametrize(
    ("days", "impressions", "origins"), [(20, 500, 0), (21, 500, 1), (21, 9, 0)]
)
def test_it_needs_three_weeks_and_some_impressions(steady, days, impressions, origins):
    result = rotting.fit(steady("a", days=days, impressions=impressions)).backtest()
    assert result.origins == origins
    assert result.trust == "too_early"
    untested = result.verdict.startswith("Too early to test")
    assert untested == (result.assumed_volume is None) == (not origins)


def test_a_plan_says_when_the_model_lost(steady):
    # Each step is followed by a week that repeats it exactly.
    history = steady("a", np.repeat([0.04, 0.02, 0.02], 7), days=21)
    plan = rotting.fit(history).plan()
    assert plan.backtest.assumed_volume.ratio > 1
    assert any("did worse than repeating last week" in warning for warning in plan.warnings)


def test_a_large_accounts_plan_tests_only_the_latest_weeks(steady, monkeypatch):
    monkeypatch.setattr(backtest, "ROWS_FOR_A_PLAN", 100)
    model, steps = rotting.fit(steady("a", days=70)), []
    whole = model.backtest(progress=lambda *step: steps.append(step))
    assert steps == [(done, 8) for done in range(1, 9)]
    latest = [case.known_volume for case in model.plan().backtest.cases]
    assert latest == [case.known_volume for case in whole.cases[-3:]]
