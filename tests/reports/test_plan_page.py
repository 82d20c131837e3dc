import shutil
from dataclasses import replace

import polars as pl
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import rotting
from benchmarks.accounts import simulate_account
from rotting._planning.reading import read_with_notes
from rotting._reports.planning import backtest
from rotting._reports.planning import page as plan_page

NAMES = {"Ad 01": "<script>alert(1)</script>", "Ad 02": "$\\x$", "Ad 03": "_long_name" * 12}


@pytest.fixture(scope="module")
def reading():
    history = simulate_account(ads=6, ad_sets=2).history()
    return read_with_notes(history.with_columns(pl.col("arm").replace(NAMES)))


@pytest.fixture(scope="module")
def plan(reading):
    return rotting.fit(reading.history).plan()


def test_pages_on_a_phone(plan, reading, missing_program):
    if not (chromium := shutil.which("chromium")):
        missing_program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
        page.on("request", requests.append)
        for html in (backtest.to_page(plan.backtest, reading), plan_page.to_page(plan, reading)):
            page.set_content(html)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert plan.backtest.verdict in page.inner_text("body")
        assert not requests
        assert page.locator("h2").first.inner_text() == "What to change"
        actions = page.locator(".actions strong").all_inner_texts()
        assert actions == [action.text for action in plan.actions]
        names = page.locator(".card:has(svg) h3").all_inner_texts()
        assert sorted(names) == sorted(ad.name for ad in plan.arms)
        page.get_by_role("link", name=NAMES["Ad 01"]).click()
        assert page.inner_text(".card:target h3") == NAMES["Ad 01"]


def test_the_page_of_a_large_account_is_bounded(plan, reading, monkeypatch):
    monkeypatch.setattr(plan_page, "MOST_CHARTS", 2)
    kept = replace(plan.arms[0], advice="keep")
    ads = [replace(kept, id=str(number)) for number in range(1_999)]
    ads.append(replace(kept, name="Smallest", id="last", advice="pause"))
    html = plan_page.to_page(replace(plan, arms=tuple(ads)), reading)
    assert html.count('class="card"') == 2
    assert ">Smallest</h3>" in html
    assert "And 1,498 more." in html
    assert len(html) < 300_000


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
