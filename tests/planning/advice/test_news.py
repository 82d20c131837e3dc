"""What happened to the cost, creatives, and what came of last week's advice."""

import numpy as np
import polars as pl
import pytest

import rotting
from benchmarks import planning_creatives
from benchmarks.planning_news import CAUSES, KINDS, named_cause, plan_after
from tests.planning.advice.test_answers import plan as answer
from tests.planning.plans import advice, plan_of

DAY = np.arange(20)
LAST_WEEK = DAY >= 13


def step(before, after):
    return np.where(LAST_WEEK, after, before)


@pytest.fixture
def ad(steady):
    def rows(name, **columns):
        usual = {"days": 20, "impressions": 20_000, "cpm": 10, "conversion": 0.1, "ad_set": name}
        return steady(name, **usual | columns)

    return rows


def test_the_summary_opens_with_a_doubled_cost():
    assert answer("cost-doubles").summary.startswith(
        "Cost per result rose from 19.72 USD to 50.91 USD in a week, mostly through the conversion"
    )


@pytest.mark.parametrize(
    ("change", "cause", "measure"),
    [
        ({"cpm": step(10, 15)}, "price", "cost"),
        ({"rate": step(0.03, 0.02)}, "click_rate", "cost"),
        ({"conversion": step(0.15, 0.1)}, "conversion_rate", "cost"),
        ({"revenue": step(4_000, 2_000)}, "order_value", "roas"),
    ],
)
def test_a_move_with_one_cause_is_all_put_down_to_it(ad, change, cause, measure):
    (shift,) = plan_of(ad("a", **change), ad("b", **change)).shifts
    assert (shift.cause, shift.measure, shift.ads) == (cause, measure, ())
    assert shift.parts[cause] == pytest.approx(shift.now - shift.before)


def test_a_fall_that_last_week_turned_round_is_no_news(ad):
    cpm = np.repeat([20, 20, 20, 8, 11], 7)
    shifts = plan_of(*(ad(name, days=35, cpm=cpm) for name in "ab")).shifts
    assert all(shift.now > shift.before for shift in shifts)


def test_a_shift_of_spend_to_a_dear_ad_is_the_mix_and_names_it(ad):
    dear = ad("dear", conversion=0.02, impressions=step(5_000, 60_000))
    (shift,) = plan_of(ad("a"), ad("b"), dear).shifts
    assert (shift.cause, shift.ads) == ("mix", ("dear",))
    assert shift.parts["mix"] == pytest.approx(shift.now - shift.before, rel=0.03)


def test_a_fall_in_the_click_rate_says_how_much_is_wear(ad):
    worn = ad("worn", rate=0.04 * 0.5 ** (DAY / 9), impressions=200_000)
    (shift,) = plan_of(worn, ad("b"), ad("c")).shifts
    assert shift.wear == pytest.approx(shift.parts["click_rate"], rel=0.3)
    (shared,) = plan_of(*(ad(name, rate=step(0.03, 0.02)) for name in "abc")).shifts
    assert shared.wear == 0
    assert "no evidence that wear is why" in shared.text


@pytest.mark.parametrize("cause", CAUSES)
def test_the_true_cause_is_named_and_every_week_adds_up(cause):
    plan = plan_after(cause, 0, **KINDS["With revenue"])
    assert named_cause(plan) == cause
    (shift,) = plan.shifts
    for week in shift.weeks:
        assert sum(week.parts.values()) == pytest.approx(week.value - shift.before, abs=1e-6)


@pytest.mark.parametrize("kind", ["120 results a week", "Results 7 days late"])
def test_a_quiet_week_is_no_news(kind):
    assert not any(plan_after(None, seed, **KINDS[kind]).shifts for seed in range(3))


def copies(ad, name, conversion, **columns):
    """Small ads in four ad sets. In the last, all ads do three times as well."""
    return [
        ad(
            f"{name} ({at})",
            ad_set=f"Set {at}",
            impressions=300,
            conversion=conversion * (1, 1, 1, 3)[at],
            **columns,
        ).with_columns(name=pl.lit(name + " - Copy" * (at == 1)))
        for at in range(4)
    ]


def test_a_creative_is_judged_over_its_ad_sets(ad):
    rates = {"VIDEO_good": 0.13, "VIDEO_fine": 0.06, "IMAGE_plain": 0.06, "IMAGE_poor": 0.015}
    ads = [each for name, rate in rates.items() for each in copies(ad, name, rate)]
    plan = plan_of(*ads, *copies(ad, "new", 0.06, start=17, days=3))
    found = {each.name: each for each in plan.creatives}
    assert {len(each.arm_ids) for each in plan.creatives} == {4}
    assert (found["VIDEO_good"].verdict, found["IMAGE_poor"].verdict) == ("winner", "loser")
    assert [name for name, each in found.items() if each.is_new] == ["new"]
    assert found["new"].text == f"It needs about {found['new'].spend_needed:.0f} more spend."
    assert {each.name: each.verdict for each in plan.tags} == {"VIDEO": "winner", "IMAGE": "loser"}


def test_a_warm_audience_makes_no_winner(ad):
    ads = [
        ad(f"{at} {name}", ad_set=at, conversion=rate)
        for at, rate in [("cold", 0.05), ("warm", 0.2)]
        for name in "ab"
    ]
    assert {each.verdict for each in plan_of(*ads).creatives} == {"average"}


def test_pooling_halves_the_ads_that_cannot_be_judged():
    kinds = list(planning_creatives.KINDS.values())
    (apart, _, _), (pooled, _, _) = planning_creatives.compare(range(2), **kinds[0])
    assert pooled <= apart / 2 > 0
    (_, apart, _), (_, pooled, _) = planning_creatives.compare(range(2), **kinds[3])
    assert pooled <= apart / 2 > 0


def test_a_small_copy_borrows_the_cost_of_its_creative():
    history, _ = planning_creatives.simulate_creatives(
        0, **list(planning_creatives.KINDS.values())[3], spread=0.6
    )
    totals = history.group_by("name").agg(cost=pl.sum("spend") / pl.sum("results")).sort("cost")
    small = history.filter(pl.col("arm") == "Ad 01").with_columns(
        impressions=3, successes=0, results=0.0, spend=0.04
    )
    names = {"cheap": totals["name"][0], "dear": totals["name"][-1]}
    added = [small.with_columns(arm=pl.lit(arm), name=pl.lit(name)) for arm, name in names.items()]
    plan = plan_of(history, *added)
    costs = {ad.name: ad.cost_per_result.value for ad in plan.arms if ad.name in names}
    assert costs["dear"] > 1.5 * costs["cheap"]
    assert advice(plan)["cheap"] == "keep"


def test_what_was_followed_and_what_came_of_it(ad):
    history = pl.concat(
        [
            ad("cheap", impressions=step(20_000, 24_000), conversion=0.15),
            ad("dear", conversion=0.07),
            ad("barren", conversion=0.0, days=13),
        ]
    )
    found = {each.advice: each for each in rotting.fit(history).plan().review.follow_ups}
    assert {advice: each.followed for advice, each in found.items()} == {
        'pause "barren"': True,
        'raise the budget of "cheap"': True,
    }
    assert found['pause "barren"'].text.endswith("That saves about 1,400 a week.")
    assert (
        "from 200 to 240. Its cost per result went from 3.33 to 3.33"
        in found['raise the budget of "cheap"'].text
    )
    ignored = rotting.fit(pl.concat([ad("cheap", conversion=0.15), ad("dear", conversion=0.07)]))
    assert [each.followed for each in ignored.plan().review.follow_ups] == [False, False]
