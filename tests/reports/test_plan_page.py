import re
from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from matplotlib.figure import Figure

import rotting
from benchmarks.accounts import simulate_account
from rotting._planning.reading import read_with_notes
from rotting._reports.planning import backtest
from rotting._reports.planning import page as views
from tests.browser import PHONE, check_readable, page  # noqa: F401

NAMES = {"Ad 01": "<script>alert(1)</script>", "Ad 02": "$\\x$", "Ad 03": "_long_name" * 12}


@pytest.fixture(scope="module")
def reading():
    history = simulate_account(ads=6, ad_sets=2).history()
    return read_with_notes(history.with_columns(pl.col("arm").replace(NAMES)))


@pytest.fixture(scope="module")
def plan(reading):
    return rotting.fit(reading.history).plan()


def test_pages_in_a_browser(plan, reading, page):
    requests = []
    page.on("request", requests.append)
    for html in (backtest.to_page(plan.backtest, reading), views.to_page(plan, reading)):
        page.set_content(html)
        check_readable(page)
        assert plan.backtest.verdict in page.inner_text("body")
    assert not requests
    assert page.locator("main script").count() == 0
    assert page.locator("h2").first.inner_text() == "What to change"
    actions = page.locator(".actions strong").all_inner_texts()
    assert actions == [action.text for action in plan.actions] != []
    assert sorted(page.locator(".ads summary").all_inner_texts()) == sorted(plan.charts)

    page.set_viewport_size(PHONE)
    headings = page.locator(".ads th:visible").all_inner_texts()
    assert headings == ["Ad", "Advice", "Cost per result"]
    assert page.locator(".ads").get_by_text("wearing").locator("visible=true").count() == 2
    page.get_by_role("searchbox").fill("alert")
    (summary,) = page.locator(".ads summary:visible").all()
    summary.click()
    assert NAMES["Ad 01"] in page.locator(".ads svg:visible").get_attribute("aria-label")
    check_readable(page)


def test_a_large_account_lists_every_running_ad_and_says_what_is_left_out(
    plan, reading, monkeypatch
):
    monkeypatch.setattr(views, "MOST_CHARTS", 4)
    monkeypatch.setattr(views, "MOST_STOPPED", 3)
    kinds = ["keep"] + ["pause"] * 699 + ["not_running"] * 5
    ads = [
        replace(plan.arms[0], id=str(at), name=f"n{at}", advice=kind, wearing=False)
        for at, kind in enumerate(kinds)
    ]
    charts = dict.fromkeys((ad.name for ad in ads), plan.charts[plan.arms[0].name])
    html = views.to_page(replace(plan, arms=tuple(ads), charts=charts, actions=()), reading)
    table = html[html.index('<table class="ads"') :]
    assert table.count("<summary") == 703
    assert re.findall(r"rate of (n\d+) against", table) == ["n1", "n2", "n3", "n0"]
    assert "the 3 largest of 5 not running" in html
    assert "699 have none" in html
    assert "the first 12 of 699" in html


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"advice": "keep", "budget_change": -0.19}, 'warn">Lower budget</span> .*by 19%'),
        ({"advice": "replace", "replace_by": date(2026, 3, 9)}, "Replace</span> .*by 9 Mar"),
    ],
)
def test_the_advice_in_the_list_is_whole(plan, reading, change, shown):
    ad = replace(plan.arms[0], **{"replace_by": None} | change)
    assert re.search(shown, views.to_fragment(replace(plan, arms=(ad,), actions=()), reading))


def test_a_day_above_the_chart_is_marked(plan):
    ad = plan.arms[0]
    chart = plan.charts[ad.name]
    spike = replace(
        chart,
        daily_rate=(1.0, *chart.daily_rate[1:]),
        daily_impressions=(1.0, *chart.daily_impressions[1:]),
    )
    assert "▲" in views.ad_details(replace(plan, charts={ad.name: spike}), ad.id)
    with pytest.raises(rotting.InputError, match="no ad 'other'"):
        views.ad_details(plan, "other")


def test_plots_go_on_the_users_axes(plan):
    figure = Figure()
    every_ad, one_ad, past = figure.subplots(3)
    assert plan.plot(every_ad) is every_ad
    assert len(every_ad.get_legend().get_texts()) == 6
    assert plan.plot(one_ad, name=NAMES["Ad 02"]) is one_ad
    assert tuple(one_ad.lines[0].get_ydata()) == plan.charts[NAMES["Ad 02"]].fitted.rate
    assert plan.backtest.plot(past) is past
    assert sum(len(dots.get_offsets()) for dots in past.collections) == len(plan.backtest.cases)
    figure.draw_without_rendering()
    with pytest.raises(rotting.InputError, match="Unknown ad"):
        plan.plot(one_ad, name="Ad 99")


def test_notebook_tables(plan):
    table = plan._repr_html_()
    assert "&lt;script&gt;" in table
    assert "<script>" not in table
    assert f"{plan.backtest.assumed_volume.ratio:.2f}" in plan.backtest._repr_html_()
