"""Small made-up exports, each of which invites one piece of bad advice. No options are given."""

from functools import cache
from pathlib import Path

import pytest

import rotting
from rotting._planning.reading import read_with_notes
from rotting._reports.planning import text
from tests.planning.plans import advice, check, moves

EXPORTS = Path(__file__).parents[1] / "reading" / "exports" / "advice"


@cache
def reading(name):
    return read_with_notes(EXPORTS / f"{name}.csv")


@cache
def plan(name):
    result = rotting.fit(reading(name).history).plan()
    check(result)
    return result


def ad(name, ad_name):
    return next(each for each in plan(name).arms if each.name == ad_name)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("meta-default-columns", {"Broad": -0.5, "Cooks": 0.2}),
        ("cheap-orders", {"Stickers": -0.5, "Sofas": 0.2}),
        ("pasted-twice", {"Cooks": 0.2, "Gifts": -0.2}),
        ("budget-in-cents", {"Good": 0.2, "Dear": -0.2}),
        ("minimum-budget", {"Dear": -0.09}),
    ],
)
def test_budgets_move(name, expected):
    assert moves(plan(name)) == expected
    assert {each.daily_budget for each in plan(name).actions} <= {20, 50, 80, 120}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("mixed-results", "look like another kind"),
        ("attribution-settings", "count results differently"),
        ("blank-result-type", "for Feed and Reels, after a spend of 2,800 USD. Check the tracking"),
        ("no-results-raised", "4,200 USD. Check the tracking"),
        ("shared-stop", "since 15 March. Check the tracking"),
        ("young-halved", "Too early to tell"),
        ("campaign-budget", "the budget is taken to be the campaign's"),
        ("shared-budget", "Brand, Generic and Other share one budget"),
        ("leads-and-conversions", "conversions and leads"),
        ("already-paused", "Of 2 running ads"),
    ],
)
def test_nothing_is_changed(name, said):
    found = plan(name)
    assert not found.actions
    assert "pause" not in advice(found).values()
    assert said in " ".join([found.goal, found.summary, *found.warnings])


@pytest.mark.parametrize(
    ("name", "week"),
    [
        ("linkedin-spanish", 287),
        ("missing-day", 1_400),
        ("headline-spend", 1_400),
        ("twelve-days", 1_400),
    ],
)
def test_the_weeks_spend(name, week):
    assert plan(name).budget == pytest.approx(week)


def test_days():
    assert str(plan("twelve-days").last_day) == "2026-03-12"
    assert reading("missing-day").doubts[0].startswith("19 March is absent")
    assert not reading("rely-untested").doubts
    with pytest.raises(rotting.InputError, match="covers 90 days"):
        reading("linkedin-all-time")


def test_costs():
    cheap, dear = (ad("google-japanese", name).cost_per_result.value for name in "傘靴")
    assert dear / cheap == pytest.approx(3, rel=0.1)
    free = ad("amazon-no-clicks", "B0MADEUP02")
    assert (free.cost_per_result, free.next_week_spend) == (None, 0)
    assert ad("leads-and-conversions", "Instant form A").cost_per_result.value == pytest.approx(
        4, rel=0.15
    )


def test_without_clicks_no_rate_is_made_up():
    found = plan("meta-default-columns")
    assert {(each.successes, each.rate_now, each.wearing) for each in found.arms} == {
        (None, None, False)
    }
    assert (found.charts, found.backtest.cases, found.judged_by) == ({}, (), "results")
    with pytest.raises(rotting.InputError, match="no clicks"):
        rotting.fit(reading("meta-default-columns").history).forecast({"Mug": 100})


def test_each_currency_has_its_own_total():
    found = plan("two-currencies")
    assert {(each.name, each.currency, each.next_week_spend) for each in found.arms} == {
        ("Kettle", "USD", 1_995),
        ("Teapot", "USD", 420),
        ("Pot", "EUR", 700),
    }
    assert (found.currency, found.budget) == (None, None)
    assert "Each currency is planned apart" in found.warnings[-1]
    model = rotting.fit(reading("two-currencies").history)
    with pytest.raises(rotting.InputError, match="several currencies"):
        model.plan(budget=500)
    assert model.plan(budget=560, campaigns="DE").goal.endswith("560.00 EUR next week.")


def test_a_large_dear_budget_pays_for_a_small_cheap_one():
    assert moves(plan("two-currencies")) == {"Gifts": 0.2, "Cooks": -0.05}


def test_an_ad_under_a_tracking_alert_is_not_shown_as_sound():
    labels = {each.name: text.advice(each)[0] for each in plan("shared-stop").arms}
    assert labels == dict.fromkeys(["Jug", "Cup", "Mug"], "Check tracking") | {"Kettle": "Keep"}


def test_untested_advice_is_not_to_be_relied_on():
    assert plan("rely-untested").backtest.trust == "use_with_care"
