"""Goals, targets, the stop-loss and budgets."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rotting
from benchmarks.planning_cuts import barren_ad_set_is_cut, young_ad_is_cut
from tests.planning.plans import advice, moves, plan_of

GOALS = Path(__file__).parents[1] / "reading" / "exports" / "goals"


@pytest.fixture
def selling(steady):
    """An ad in an ad set of its name, whose results cost `cost` and are each worth `value`."""

    def rows(name, cost, *, spend=100, value=None, **columns):
        results = spend / np.asarray(cost, dtype=float)
        if value is not None:
            columns["revenue"] = results * value
        return steady(name, spend=spend, results=results, **{"ad_set": name} | columns)

    return rows


@pytest.mark.parametrize(
    "name", sorted({each.stem for each in GOALS.glob("*.csv")} - {"unknown-names"})
)
def test_the_ad_with_dear_clicks_and_cheap_results_is_never_cut(name):
    with warnings.catch_warnings(action="error"):
        plan = plan_of(rotting.read_export(GOALS / f"{name}.csv"))
    best = min(plan.arms, key=lambda ad: ad.spend / ad.results)
    assert best is max(plan.arms, key=lambda ad: ad.spend / ad.successes)
    assert (plan.judged_by, best.advice) == ("results", "keep")
    assert advice(plan)[max(plan.arms, key=lambda ad: ad.spend / ad.results).name] == "pause"
    assert "_" not in plan.goal
    if name.startswith(("google", "amazon")):
        assert {each.level for each in plan.actions if each.kind == "budget"} <= {"campaign"}


def test_the_goal_decides_where_money_goes(selling):
    ads = selling("many", 5, value=10), selling("large", 8, value=40, rate=0.01)
    assert moves(plan_of(*ads, goal="results")) == {"many": 0.2, "large": -0.2}
    by_revenue = plan_of(*ads, goal="revenue")
    assert moves(by_revenue)["many"] < 0
    assert by_revenue.arms[0].roas.value == pytest.approx(5, rel=0.15)
    assert plan_of(*ads, goal="clicks").goal.startswith("Goal: the most clicks")
    # Nobody asked for results, and the one with the dearer results earns more.
    assert moves(plan_of(*ads)) == moves(by_revenue)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ({"target_cost": 20}, {"a": 0.2, "b": 0.2}),
        ({"target_cost": 7}, {"a": 0.2, "b": -0.2}),
        ({"target_cost": 3.5}, {"a": -0.2, "b": -0.5}),
        ({"target_roas": 4.5}, {"a": 0.2, "b": -0.2}),
    ],
)
def test_a_target_moves_the_weeks_spend(selling, target, expected):
    plan = plan_of(selling("a", 5, value=30), selling("b", 10, value=30), **target)
    assert moves(plan) == expected
    assert plan.next_week_spend == pytest.approx(1400 + 700 * sum(expected.values()), rel=0.01)


@pytest.mark.parametrize(
    ("brief", "problem"),
    [
        ({"target_cost": 5, "budget": 9}, "not both"),
        ({"target_cost": 5, "target_roas": 2}, "not both"),
        ({"target_cost": 0}, "target cost"),
        ({"target_roas": 2}, "has no revenue"),
        ({"target_roas": 2, "goal": "clicks"}, "give a target cost"),
        ({"goal": "result"}, "Did you mean 'results'"),
        ({"campaigns": "Sales"}, "Did you mean 'Sale'"),
    ],
)
def test_a_plan_that_cannot_be_made_is_refused(selling, brief, problem):
    with pytest.raises(rotting.InputError, match=problem):
        plan_of(selling("a", 5, campaign="Sale"), **brief)


def test_waste_is_cut_though_the_money_has_nowhere_to_go(selling):
    plan = plan_of(selling("good", 5, daily_budget=1000), selling("waste", 60, daily_budget=400))
    (action,) = (each for each in plan.actions if each.kind == "budget")
    assert (action.daily_budget_now, action.daily_spend_now) == (400, 100)
    assert action.daily_budget == pytest.approx(50, abs=0.02)
    assert any("higher budget would add nothing to good" in each for each in plan.warnings)


def test_too_early_does_not_hide_a_loss(selling):
    plan = plan_of(selling("a", 5), selling("b", 5), selling("new", np.inf, start=25, days=3))
    assert [action.text for action in plan.actions] == ['Pause the ad set "new".']
    assert "300.00 in 3 days without a result, where one usually costs" in plan.actions[0].reason
    assert plan.next_week_spend == pytest.approx(1400)


@pytest.mark.parametrize("brief", [{}, {"goal": "revenue"}, {"target_roas": 2}])
def test_rare_large_orders_are_no_loss(selling, brief):
    weekly = np.where(np.arange(28) % 7, np.inf, 30)
    plan = plan_of(
        *(selling(name, 5, value=15) for name in "ab"),
        selling("rare", weekly, spend=30, value=2000),
        **brief,
    )
    assert advice(plan)["rare"] == "keep"
    assert moves(plan).get("rare", 0) >= 0


def test_a_target_out_of_reach_is_named_and_stops_no_ad_for_one_dry_day(selling):
    dry = np.where(np.arange(28) < 27, 25, np.inf)
    plan = plan_of(selling("a", dry), selling("b", 25), target_cost=2)
    assert set(advice(plan).values()) == {"keep"}
    assert any("still misses your target" in each for each in plan.warnings)


def test_results_that_all_stop_point_to_the_tracking(selling):
    cost = np.where(np.arange(28) < 20, 10, np.inf)
    plan = plan_of(selling("a", cost), selling("b", cost), target_cost=12)
    assert not plan.actions
    assert "since 21 March. Check the tracking" in plan.warnings[0]


def test_revenue_alone_makes_up_no_results(selling):
    ads = [selling(name, cost, value=20) for name, cost in [("a", 5), ("b", 5), ("c", np.inf)]]
    plan = plan_of(*(ad.drop("results") for ad in ads))
    assert "without any revenue" in plan.actions[0].reason
    assert (plan.judged_by, plan.arms[0].unit) == ("revenue", "clicks")


def test_a_campaigns_budget_is_moved_and_not_its_ad_groups(selling):
    ads = [
        selling(
            campaign + group, cost, campaign=campaign, budget_level="campaign", daily_budget=210
        )
        for campaign, cost in [("Cheap", 5), ("Dear", 8)]
        for group in "12"
    ]
    plan = plan_of(*ads)
    assert {(each.target, each.level, each.daily_budget_now) for each in plan.actions} == {
        ("Cheap", "campaign", 210),
        ("Dear", "campaign", 210),
    }
    only = plan_of(*ads, campaigns="dear")
    assert (list(advice(only)), only.budget, only.actions) == (["Dear1", "Dear2"], 1400, ())


@pytest.mark.parametrize("has_old_budget", [True, False])
def test_a_budget_that_was_just_halved_is_not_halved_again(selling, has_old_budget):
    spend = np.where(np.arange(28) < 26, 100, 50)
    cut = selling("cut", 40, spend=spend, daily_budget=spend if has_old_budget else 50)
    plan = plan_of(selling("good", 5, daily_budget=100), cut)
    assert not moves(plan)
    assert any("of cut has just been changed" in each for each in plan.warnings)


@pytest.mark.parametrize(("spend", "costs"), [(7, (0.5, 1)), (100, (40, 50))])
def test_moves_that_are_too_small_or_too_unsure_are_left_out(selling, spend, costs):
    ads = [selling(name, cost, spend=spend) for name, cost in zip("ab", costs, strict=True)]
    assert not plan_of(*ads).actions


def test_no_money_moves_between_platforms(selling):
    plan = plan_of(selling("a", 5, ad_platform="Meta"), selling("b", 10, ad_platform="Google"))
    assert not plan.actions
    assert {week.platform for week in plan.review.weeks} == {"Meta", "Google"}


def test_a_lag_is_seen_and_allowed_for(selling):
    reported = 1 - np.exp(-(np.arange(42)[::-1] + 0.5) / 7)
    ads = [selling(name, 5 / reported, days=42, ad_set="one") for name in "abcde"]
    plan = plan_of(*ads, selling("young", 5 / reported[-10:], start=32, days=10, ad_set="one"))
    assert [ad.cost_per_result.value for ad in plan.arms] == pytest.approx([5] * 6, rel=0.1)
    assert plan.review.weeks[0].still_to_come == pytest.approx(1 - reported[-7:].mean(), abs=0.06)
    assert any("reported late" in each for each in plan.warnings)
    on_time = plan_of(pl.concat(ads).with_columns(results=20))
    assert not any("reported late" in each for each in on_time.warnings)


def test_late_results_spare_an_equal_young_ad_and_not_a_barren_one():
    assert sum(young_ad_is_cut(seed, lag=7, ad_sets=1) for seed in range(6)) == 0
    assert all(barren_ad_set_is_cut(seed, lag=3, age=7) for seed in range(4))
