from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rotting
from benchmarks import planning_loop as loop
from benchmarks.accounts import simulate_account
from tests.planning.plans import advice, check, moves, plan_of

HALVING = 0.03 * 0.5 ** (np.arange(28) / 20)


def test_a_wearing_ad_is_replaced_and_the_rest_kept(steady):
    plan = plan_of(
        *(steady(n, r, ad_set=n) for n, r in [("worn", HALVING), ("b", 0.03), ("c", 0.03)])
    )
    assert advice(plan) == {"worn": "replace", "b": "keep", "c": "keep"}
    (action,) = plan.actions
    assert action.text == 'Replace "worn" by about 1 April.'
    assert plan.goal == "Goal: the most clicks from 105,000 impressions next week."


def test_cost_per_result_decides_and_not_the_click_rate(steady):
    plan = plan_of(
        steady("bait", 0.06, cpm=10, conversion=0.01),
        steady("plain", 0.02, cpm=10, conversion=0.1),
        steady("other", 0.02, cpm=10, conversion=0.1),
    )
    assert plan.goal == "Goal: the most results for a spend of 1,050 next week."
    assert advice(plan) == {"bait": "pause", "plain": "keep", "other": "keep"}
    ads = {ad.name: ad for ad in plan.arms}
    assert ads["plain"].cost_per_result.value == pytest.approx(5, rel=0.1)
    assert ads["bait"].share == 0
    # 350 more spend at 5 a result, less the 21 results that the paused ad brought.
    (gain,) = plan.gains
    assert gain.extra.low < 350 / 5 - 21 < gain.extra.high


def test_a_few_lucky_results_are_pooled(steady):
    usual = [steady(name, cpm=10, conversion=0.05) for name in "abc"]
    plan = plan_of(*usual, steady("lucky", cpm=10, conversion=0.15, impressions=100))
    assert 10 / 3 * 1.5 < plan.arms[-1].cost_per_result.value < 10


def test_budget_moves_from_the_dear_to_the_cheap_and_the_total_stays(steady):
    plan = plan_of(*(steady(n, cpm=cpm, ad_set=f"Set {n}") for n, cpm in [("a", 10), ("b", 20)]))
    cheap, dear = plan.actions
    assert (cheap.target, cheap.daily_budget_now, dear.daily_budget_now) == ("Set a", 50, 100)
    assert [cheap.daily_budget, dear.daily_budget] == pytest.approx([60, 90], abs=0.02)
    # One ad is its ad set, so both must show the same cost.
    assert f"click is {plan.arms[0].cost_per_result.value:.2f}," in cheap.reason


def test_kinds_of_result_are_never_compared(steady):
    plan = plan_of(
        steady("a", cpm=10, conversion=0.9, ad_set="A", result_kind="visits"),
        steady("b", cpm=10, conversion=0.02, ad_set="B", result_kind="sales"),
    )
    assert not plan.actions
    assert [ad.planned_spend for ad in plan.arms] == [350, 350]
    assert plan.goal.startswith("Goal: the most visits and sales for")


def test_unnamed_results_of_another_kind_are_kept_apart(steady):
    plan = plan_of(
        steady("a", cpm=10, conversion=0.9, ad_set="Traffic"),
        steady("b", cpm=10, conversion=0.02, ad_set="Sales"),
    )
    assert not plan.actions
    assert plan.goal.startswith("Goal: the most results for")
    assert any("those of Traffic look like another kind" in text for text in plan.warnings)


def test_the_split_stays_near_known_volumes_and_feeds_the_young(steady):
    rates = {"best": 0.04, "b": 0.02, "c": 0.019, "d": 0.018, "e": 0.017}
    ads = [steady(name, rate, ad_set=name) for name, rate in rates.items()]
    plan = plan_of(
        *ads, steady("young", 0.001, start=26, days=2, ad_set="young"), impressions=210_000
    )
    multiple = {ad.name: ad.planned_impressions / 35_000 for ad in plan.arms}
    assert multiple["best"] == pytest.approx(3, abs=0.01)
    assert multiple["young"] == pytest.approx(1, abs=0.01)
    assert multiple["b"] > multiple["e"] >= 0.099


def test_the_split_levels_marginal_returns():
    account = simulate_account(ads=3, wearing=1, crowding=0.4, volume_noise=0.5, rate_spread=0.1)
    model = rotting.fit(account.history().select("day", "arm", "impressions", "successes"))
    planned = {ad.name: ad.planned_impressions for ad in model.plan(impressions=90_000).arms}

    def clicks(split):
        return sum(split[name] * rate for name, rate in model.forecast(split).items())

    for giver in planned:
        for taker in planned.keys() - {giver}:
            moved = planned | {giver: planned[giver] - 3_000, taker: planned[taker] + 3_000}
            assert clicks(moved) < clicks(planned) * 1.002


def test_a_budget_far_over_last_weeks_is_neared_by_a_fifth(steady):
    plan = plan_of(*(steady(name, cpm=10, ad_set=name) for name in "ab"), budget=2_000)
    assert (plan.budget, moves(plan)) == (840, {"a": 0.2, "b": 0.2})
    (warning,) = (each for each in plan.warnings if "leaves 1,160 of your 2,000 unspent" in each)
    assert "at most 20% a week" in warning


def test_a_budget_that_cannot_be_spent_has_its_own_cause(steady):
    ads = (steady(name, cpm=10, ad_set=name, daily_budget=500) for name in "ab")
    (warning,) = (each for each in plan_of(*ads, budget=2_000).warnings if "unspent" in each)
    assert warning.endswith("unspent: some budgets are not being spent as they are.")


def test_a_budget_far_under_last_weeks_is_kept(steady):
    plan = plan_of(*(steady(name, cpm=10, ad_set=name) for name in "ab"), budget=100)
    assert [action.daily_budget for action in plan.actions] == [7, 7]
    assert plan.budget == 98


def test_a_budget_needs_spend(steady):
    with pytest.raises(rotting.InputError, match="without spend"):
        plan_of(steady("a"), budget=100)


def test_young_small_and_stopped_ads_get_no_numbers(steady):
    plan = plan_of(
        steady("old"),
        steady("young", start=25, days=3),
        steady("small", impressions=5),
        steady("stopped", days=14),
        steady("never", impressions=0),
    )
    assert list(advice(plan).values()) == ["keep", *["too_early"] * 2, *["not_running"] * 2]
    assert all(ad.rate_next is None for ad in plan.arms[1:])
    assert plan.arms[3].reason == "No impressions since 15 March 2026."


def test_a_half_finished_last_day_counts_in_the_totals_only(steady):
    plan = plan_of(steady("a", impressions=[5_000] * 27 + [1_000]))
    assert (plan.last_day, plan.last_day_partial) == (date(2026, 3, 29), True)
    assert (plan.arms[0].impressions, plan.impressions) == (136_000, 35_000)


def test_an_ad_with_no_clicks_is_paused_or_if_alone_in_its_ad_set_replaced(steady):
    ads = [steady("dead", 0, ad_set="A"), steady("b", ad_set="A"), steady("alone", 0, ad_set="B")]
    assert advice(plan_of(*ads)) == {"dead": "pause", "b": "keep", "alone": "replace"}


@given(
    st.lists(
        st.tuples(
            st.sampled_from("abc"),
            st.integers(0, 40),
            st.integers(1, 25),
            st.sampled_from([0, 1, 40, 5_000, 10**9]),
            st.sampled_from([0, 0.001, 0.03, 1, 1.5]),
            st.sampled_from([0, 0.01, 80.0]),
            st.sampled_from([0, 0.5, 30.0]),
        ),
        min_size=1,
        max_size=6,
    ).filter(lambda spells: any(spell[3] for spell in spells)),
    st.sampled_from([(), ("spend",), ("results", "ad_set"), ("spend", "results", "ad_set")]),
    st.sampled_from(
        [{}, {"goal": "revenue"}, {"target_cost": 3}, {"target_roas": 2}, {"budget": 50}]
    ),
)
def test_any_history_gives_a_sound_plan(spells, extra, brief):
    rows = [
        (
            date(2026, 3, 2) + timedelta(day),
            arm,
            shown,
            int(shown * rate),
            spend,
            results,
            arm < "c",
        )
        for arm, start, days, shown, rate, spend, results in spells
        for day in range(start, start + days)
    ]
    columns = ["day", "arm", "impressions", "successes", "spend", "results", "ad_set"]
    history = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
    history = history.select(*columns[:4], *extra)
    if {"spend", "results"} <= set(extra) and min(history["spend"].sum(), history["results"].sum()):
        history = history.with_columns(revenue=7 * pl.col("results"), daily_budget=80)
    else:
        brief = {}
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        check(rotting.fit(history).plan(**brief), brief.get("budget"))


@pytest.mark.parametrize(
    ("way", "rivals"),
    [
        (loop.take_actions, [loop.change_nothing, loop.pause_under_peak, loop.target_cost_rule]),
        (loop.full_split, [loop.even_split, loop.all_on_the_best]),
    ],
)
def test_following_the_plan_pays(way, rivals):
    def earned(way):
        kind = loop.KINDS["all wear"] | {"shape": "exponential"}
        return sum(loop.play(way, kind, seed, weeks=4).revenue for seed in range(3))

    assert earned(way) > max(map(earned, rivals))


def test_an_ad_with_no_spend_is_not_taken_to_be_cheap(steady):
    ads = [
        steady(name, cpm=cpm, conversion=0.1) for name, cpm in zip("ABC", (9, 0, 9), strict=True)
    ]
    plan = plan_of(*ads)
    assert [ad.share for ad in plan.arms] == pytest.approx([1 / 3] * 3, abs=0.02)
    assert any("no spend for B." in warning for warning in plan.warnings)


def test_a_plan_speaks_of_the_exports_own_successes(steady):
    history = rotting.read_export(steady("A").rename({"successes": "Opens"}))
    assert "the most opens" in rotting.fit(history).plan().goal


def test_a_forecast_takes_an_ads_id(steady):
    model = rotting.fit(steady("A", id="17"))
    assert model.forecast({"17": 1000})["17"] == model.forecast({"A": 1000})["A"]
