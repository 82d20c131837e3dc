from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom, poisson

import rotting
from benchmarks.accounts import FIRST_DAY, simulate_account
from rotting._planning.model.rules import Leaning, poisson_deviance
from rotting._planning.record import backtest
from rotting._planning.record.verdict import Evidence, verdict
from rotting._planning.results import Replay, ResultsScore, Score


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


def test_the_rules_for_results_are_last_weeks_and_the_last_28_days(steady):
    results = np.repeat([10, 20, 15], 7)
    score = rotting.fit(steady("a", days=21, spend=100, results=results)).backtest().results
    # Each rule is steadied by one result, which moves it a little.
    expected = [2 * (poisson.logpmf(105, 105) - poisson.logpmf(105, mean)) for mean in (140, 105)]
    assert score.cases == 1
    assert [score.last_week, score.last_28_days] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("turns", [False, True])
def test_past_plans_are_replayed(steady, turns):
    good = np.where((np.arange(21) >= 14) & turns, 5, 20)
    ads = [steady(n, days=21, spend=100, results=r, ad_set=n) for n, r in [("a", good), ("b", 10)]]
    backtest = rotting.fit(pl.concat(ads, how="vertical_relaxed")).backtest()
    assert backtest.replay == Replay(weeks=1, weeks_right=not turns)


@pytest.mark.parametrize(
    ("weeks", "error", "coverage", "right", "trust"),
    [
        (8, 80, 0.8, 7, "rely"),
        (3, 80, 0.8, 7, "too_early"),
        (8, 95, 0.8, 7, "use_with_care"),
        (8, 80, 0.5, 7, "use_with_care"),
        (8, 80, 0.8, 3, "use_with_care"),
        (8, 88, 0.8, 7, "use_with_care"),
        (8, 80, 0.8, 6, "use_with_care"),
        (8, 80, 0.8, None, "use_with_care"),
    ],
)
def test_the_verdict_goes_by_results_and_the_better_rule(weeks, error, coverage, right, trust):
    clicks = Score(model=1, last_week=9, lifetime=9, ratio=1 / 9, coverage=0.8)
    results = ResultsScore(cases=50, model=error, last_week=100, last_28_days=90, coverage=coverage)
    replay = right and Replay(weeks=8, weeks_right=right)
    found = verdict({"Meta": Evidence(weeks, 50, clicks, results, replay)}, np.eye(3)[0])
    assert found[0] == trust
    assert "the last 28 days' figure" in found[1]


@pytest.mark.parametrize("turns", [False, True])
def test_a_halving_with_no_raise_is_replayed_too(steady, turns):
    poor = np.where((np.arange(21) >= 14) & turns, 30, 2)
    ads = [
        steady(name, days=21, spend=100, results=results, ad_set=name, daily_budget=1_000)
        for name, results in [("a", 20), ("b", poor)]
    ]
    backtest = rotting.fit(pl.concat(ads, how="vertical_relaxed")).backtest()
    assert backtest.replay == Replay(weeks=1, weeks_right=not turns)


def test_each_platform_earns_its_own_verdict():
    def account(platform, seed, days):
        history = simulate_account(seed, days=days, latest_start=0, conversion_spread=0.6).history()
        return history.with_columns(
            pl.col("day") + timedelta(56 - days),
            pl.col("arm") + platform,
            ad_platform=pl.lit(platform),
        )

    both = pl.concat([account("Meta", 0, 56), account("Google", 1, 21)])
    backtest = rotting.fit(both).plan().backtest
    assert (backtest.origins, backtest.trust) == (6, "too_early")
    assert "6 past weeks of Meta" in backtest.verdict
    assert "2 past weeks of Google" in backtest.verdict


def test_a_rule_with_the_better_record_is_leaned_on():
    forecasts, seen = np.array([[14.0], [20.0], [30.0]]).repeat(10, axis=1), np.full(10, 20)
    leaning = Leaning()
    assert leaning.weights[0] > 0.95
    for _ in range(8):
        leaning = leaning.after(poisson_deviance(seen, Leaning.mixes(forecasts)))
    assert leaning.weights @ forecasts[:, 0] == pytest.approx(20, abs=1)
