import numpy as np
import polars as pl
import pytest

import rotting
from benchmarks.accounts import KINDS, simulate_account
from benchmarks.planning_accuracy import detection, forecasting

HALVING = 0.03 * 0.5 ** (np.arange(28) / 20)


def fit(*ads):
    return rotting.fit(pl.concat(ads))


def by_name(model):
    return {ad.name: ad for ad in model.plan().arms}


@pytest.mark.parametrize("rate", [0.001, 0.02, 0.6])
def test_a_steady_rate_is_forecast(steady, rate):
    model = fit(steady("a", rate, impressions=50_000))
    assert model.forecast({"a": 350_000}) == {"a": pytest.approx(rate, rel=0.04)}


def test_more_impressions_wear_only_the_ad_that_wears(steady):
    model = fit(steady("worn", HALVING), steady("b"), steady("c", start=7, days=21))
    soon, late = (model.forecast({"worn": 5_000 * d, "b": 5_000 * d}, days=d) for d in (1, 56))
    assert soon["worn"] == pytest.approx(HALVING[-1], rel=0.1)
    assert late["worn"] < 0.75 * soon["worn"]
    assert late["b"] == pytest.approx(0.02, rel=0.08)
    ads = by_name(model)
    assert [name for name, ad in ads.items() if ad.wearing or ad.declining] == ["worn"]
    assert ads["worn"].rate_fresh.low < HALVING[0] < ads["worn"].rate_fresh.high
    assert ads["worn"].rate_now.low < HALVING[-1] < ads["worn"].rate_now.high


@pytest.mark.parametrize("starts", [[0], [0, 0, 0], [0, 5, 10, 15]])
def test_a_fall_that_all_ads_share_is_not_called_wear(steady, starts):
    ads = [steady(str(n), HALVING[at:], start=at, days=28 - at) for n, at in enumerate(starts)]
    found = by_name(fit(*ads))
    assert found["0"].declining
    assert not any(ad.wearing for ad in found.values())
    assert "no evidence that wear" in found["0"].reason


def test_ads_that_each_start_fresh_and_fall_are_all_wearing(steady):
    model = fit(*(steady(str(start), HALVING, start=start) for start in range(0, 49, 7)))
    assert all(ad.wearing for ad in model.plan().arms)


def test_a_small_ad_borrows_from_large_ones(steady):
    large = [steady(name, rate) for name, rate in zip("abc", (0.018, 0.02, 0.022), strict=True)]
    lucky = steady("lucky", 0.2, days=1, start=27, impressions=10)
    unseen = steady("unseen", impressions=0)
    rates = fit(*large, lucky, unseen).forecast({"lucky": 70, "unseen": 1_000})
    assert 0.02 < rates["lucky"] < 0.04
    assert rates["unseen"] == pytest.approx(0.02, rel=0.25)


@pytest.mark.parametrize("good_days", [0, 14])
def test_an_ad_that_gets_no_clicks_is_not_lent_the_others_rate(steady, good_days):
    model = fit(steady("dead", 0.02 * (np.arange(28) < good_days)), steady("b"), steady("c"))
    rates = model.forecast({"dead": 35_000, "b": 35_000})
    assert rates["dead"] < 0.001
    assert rates["b"] == pytest.approx(0.02, rel=0.1)


def test_the_effect_of_volume_is_learned(steady):
    shown = np.tile([2_000, 8_000, 4_000, 16_000], 14)
    model = fit(steady("a", 0.02 * (shown / 8_000) ** -0.4, days=56, impressions=shown))
    usual, double = (model.forecast({"a": 7 * daily})["a"] for daily in (8_000, 16_000))
    assert double / usual == pytest.approx(2**-0.4, rel=0.06)


def test_a_new_ads_short_first_week_is_not_taken_for_a_quiet_one(steady):
    shown = np.tile([2_000, 8_000, 4_000, 16_000], 7)
    crowded = steady("old", 0.02 * (shown / 8_000) ** -0.4, impressions=shown)
    model = fit(crowded, steady("new", start=27, days=1, impressions=8_000))
    assert model.forecast({"new": 8_000})["new"] == pytest.approx(0.02, rel=0.1)


def test_a_rise_is_not_carried_on_through_a_holiday(steady):
    rising = 0.02 * 1.02 ** np.arange(28)
    ads = [steady(name, rising) for name in "abc"] + [steady("a", impressions=0, start=60, days=1)]
    assert fit(*ads).forecast({"a": 35_000})["a"] < 1.1 * rising[-1]


def test_the_order_of_rows_and_the_kind_of_frame_do_not_matter():
    history = simulate_account(ads=4).history()
    shuffled = history.sample(fraction=1, shuffle=True, seed=0).to_pandas()
    asked = {"Ad 01": 9_000}
    assert rotting.fit(shuffled).forecast(asked) == rotting.fit(history).forecast(asked)


@pytest.mark.parametrize(
    ("impressions", "days", "problem"),
    [
        ({"Sales": 1}, 7, "Did you mean 'Sale'"),
        ({"Sale": -1}, 7, "impressions of 'Sale'"),
        ({"Sale": float("nan")}, 7, "impressions of 'Sale'"),
        ({"Sale": 1}, 0, "days"),
        (5, 7, "each ad's impressions"),
    ],
)
def test_bad_questions_are_refused(steady, impressions, days, problem):
    with pytest.raises(rotting.InputError, match=problem):
        fit(steady("Sale")).forecast(impressions, days=days)


def test_a_history_without_impressions_is_refused(steady):
    with pytest.raises(rotting.InputError, match="No row has any impressions"):
        fit(steady("a", impressions=0))


def test_wear_is_found_and_seldom_invented():
    # Ninety ads of each sort: the bounds leave room for chance. The benchmark measures closely.
    found, invented = detection(range(15))
    assert found >= 0.8
    assert invented <= 0.08
    assert detection(range(15), wearing=0, market_trend=-0.01)[1] <= 0.08


@pytest.mark.parametrize("kind", ["wearing", "crowded", "tiny"])
def test_forecasts_beat_last_week_and_their_intervals_are_honest(kind):
    known, assumed, *coverages = forecasting(range(2), **KINDS[kind])
    assert known < 0.95
    assert assumed < 1
    assert all(0.7 < coverage < 0.9 for coverage in coverages)


def test_the_scenario_for_compare_starts_at_the_present_rates(steady):
    stopped = steady("stopped", days=10)
    curves, horizon = fit(steady("worn", HALVING), steady("b"), stopped)._wear_scenario()
    means = np.array([curve.means(horizon) for curve in curves.values()])
    assert list(curves) == ["b", "worn"]
    assert horizon == 70_000
    assert means[:, 0] == pytest.approx([0.02, HALVING[-1]], rel=0.1)
    assert means[1, -1] < 0.85 * means[1, 0]
