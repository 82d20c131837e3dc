"""What no plan may do, on random simulated accounts."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import rotting
from benchmarks.accounts import simulate_account
from tests.planning.plans import advice, check, moves, plan_of

SEEDS = range(8)


def account(seed, **kind):
    """Its ad sets differ widely in what a result costs and in what it is worth."""
    random = np.random.default_rng(seed)
    sets = int(random.integers(2, 8))
    kind = {
        "ads": sets * int(random.integers(1, 4)),
        "ad_sets": sets,
        "days": 20,
        "latest_start": 5,
        "volume": random.choice([1_500, 6_000, 30_000]),
        "volume_spread": 0.6,
        "conversion_spread": 0.8,
        "order_value": 40,
        "value_spread": random.choice([0.1, 0.4, 1.0]),
    } | kind
    return simulate_account(seed, **kind).history()


def by_ad_set(history, figure):
    return dict(history.group_by("ad_set").agg(figure).rows())


@pytest.mark.parametrize("seed", range(16))
def test_no_money_moves_to_a_clearly_lower_roas(seed):
    history = account(seed)
    roas = by_ad_set(history, pl.sum("revenue") / pl.sum("spend"))
    changes = moves(plan_of(history))
    raised = [roas[name] for name, change in changes.items() if change > 0]
    lowered = [roas[name] for name, change in changes.items() if change < 0]
    assert max(lowered, default=0) <= 1.2 * min(raised, default=np.inf)


@pytest.mark.parametrize("seed", SEEDS)
def test_only_like_is_compared_with_like(seed):
    label = ["result_kind", "currency", "attribution", "ad_platform"][seed % 4]
    cheap = account(seed, conversion=0.2).with_columns(pl.lit("AAA").alias(label))
    dear = account(seed + 100, conversion=0.02, ads=1, ad_sets=1, latest_start=0, volume=30_000)
    dear = dear.with_columns(pl.lit("BBB").alias(label), arm=pl.lit("Dear"), ad_set=pl.lit("Dear"))
    plan = plan_of(cheap, dear)
    assert "Dear" not in moves(plan)
    assert advice(plan)["Dear"] != "pause"
    spend = sum(ad.next_week_spend for ad in plan.arms if ad.name != "Dear")
    assert spend <= 1.01 * sum(ad.last_week_spend for ad in plan.arms if ad.name != "Dear")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_budget_is_kept_by_amounts_that_can_be_typed_in(seed):
    history = account(seed).with_columns(
        exported_from=pl.lit("TikTok"), switched_off=pl.col("ad_set") == "Set 1"
    )
    model = rotting.fit(history)
    usual = model.plan().budget
    for budget in (None, *(round(usual * part) for part in (1.1, 0.97, 0.7, 0.3, 0.05))):
        plan = model.plan(budget=budget)
        check(plan, budget)
        for action in plan.actions:
            assert action.target != "Set 1"
            if action.kind == "budget":
                assert action.daily_budget >= 20
                assert action.daily_budget % (5 if action.daily_budget > 100 else 1) == 0
                spend = sum(ad.next_week_spend for ad in plan.arms if ad.id in action.arm_ids)
                assert spend <= 7 * action.daily_budget + 1


@pytest.mark.parametrize("seed", SEEDS)
def test_results_that_stop_together_are_an_alert_and_cuts_are_then_even(seed):
    history = account(seed, ads=8, ad_sets=4, volume=10_000, conversion_spread=0.3)
    broken = pl.col("ad_set").is_in([f"Set {n}" for n in range(1, 3 + seed % 3)])
    lost = broken & (pl.col("day") > pl.max("day") - timedelta(4 + seed % 2))
    model = rotting.fit(history.with_columns(pl.col("results", "revenue") * ~lost))
    plan, untracked = model.plan(), set(history.filter(broken)["arm"])
    assert "Check the tracking" in plan.summary
    assert not untracked & {each for action in plan.actions for each in action.arm_ids}
    cuts = moves(model.plan(budget=0.7 * plan.budget))
    assert len(cuts) == 4
    assert max(cuts.values()) - min(cuts.values()) < 0.05


@pytest.mark.parametrize("seed", SEEDS)
def test_one_ad_with_no_results_is_still_a_loss(seed):
    history = account(seed, ads=6, ad_sets=3, volume=10_000, conversion_spread=0.3)
    plan = plan_of(history.with_columns(pl.col("results", "revenue") * (pl.col("arm") != "Ad 01")))
    assert advice(plan)["Ad 01"] == "pause"
    assert "tracking" not in " ".join(plan.warnings)


def test_more_losses_than_actions_are_all_stopped(steady):
    barren = [steady(f"n{at}", spend=50 + at, results=0, ad_set=f"n{at}") for at in range(8)]
    plan = plan_of(steady("good", spend=100, results=20, ad_set="good"), *barren)
    assert [len(action.parts) for action in plan.actions] == [0, 0, 0, 0, 4]
    assert plan.budget == pytest.approx(700)


def test_a_budget_that_ends_is_not_moved(steady):
    ends = steady("a")["day"].max() + timedelta(3)
    cheap = steady("a", spend=100, results=20, ad_set="a", ends=ends)
    plan = plan_of(cheap, steady("b", spend=100, results=12, ad_set="b"))
    assert "a" not in moves(plan)
    assert {ad.name: ad.next_week_spend for ad in plan.arms}["a"] == pytest.approx(300)


def test_campaigns_that_spend_one_budget_between_them_are_left_alone(steady):
    plan = plan_of(
        *(
            steady(name, spend=100, results=results, level="campaign", daily_budget=300)
            for name, results in [("a", 20), ("b", 12), ("c", 3)]
        )
    )
    assert not plan.actions
    assert any("a, b and c share one budget" in each for each in plan.warnings)


def test_an_ad_that_misses_the_target_and_stays_says_why(steady):
    small = steady("small", spend=9, results=1, ad_set="small")
    plan = plan_of(steady("large", spend=100, results=20, ad_set="large"), small, target_cost=5)
    assert [ad.misses_target for ad in plan.arms] == [False, True]
    assert "That misses your target of 5.00, but it " in plan.arms[1].reason


def test_a_campaign_for_reach_is_neither_a_loss_nor_an_alert(steady):
    def campaign(name, objective, purchases):
        rows = steady("ad", spend=100, purchases=purchases, campaign=name, objective=objective)
        return rows.drop("arm").rename({"successes": "clicks"})

    both = pl.concat(
        [campaign("Shop", "OUTCOME_SALES", 5), campaign("Film", "OUTCOME_AWARENESS", 0)]
    )
    plan = plan_of(rotting.read_export(both))
    assert not plan.actions
    assert "tracking" not in " ".join(plan.warnings)


@pytest.mark.parametrize(("column", "is_apart"), [("Orders", False), ("Conversions", True)])
def test_results_that_most_clicks_bring_are_of_another_kind_unless_named_sales(
    steady, column, is_apart
):
    both = pl.concat(
        steady(name, spend=100, campaign=name, **{column: results})
        for name, results in [("easy", 60), ("hard", 10)]
    )
    plan = plan_of(rotting.read_export(both.drop("arm").rename({"successes": "clicks"})))
    assert any("look like another kind" in each for each in plan.warnings) == is_apart


@pytest.mark.parametrize(("platform", "cause"), [("Meta", "rounded"), ("TikTok", "least budget")])
def test_what_is_left_of_a_small_budget_has_its_own_cause(steady, platform, cause):
    ads = [steady(name, spend=100, results=10, ad_set=name) for name in "abc"]
    plan = plan_of(pl.concat(ads).with_columns(exported_from=pl.lit(platform)), budget=270)
    (warning,) = (each for each in plan.warnings if "unspent" in each)
    assert cause in warning
