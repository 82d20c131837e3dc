"""The app as a marketer uses it, in Chromium. All accounts here are simulated."""

import io
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from benchmarks.accounts import simulate_account
from tests.browser import DESKTOP, PHONE, check_readable, tab_to

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated-ads.csv"
ADVICE = Path(__file__).parents[1] / "planning" / "reading" / "exports" / "advice"
MARKUP = "<img src=x onerror=alert(1)>"
UNUSUAL = b"""Date;Ad;Eyeballs;Clicks
01/02/2026;Sale;5000;80
02/01/2026;Sale;5000;79
02/02/2026;Sale;5000;78
"""


def upload(page, content, name="export.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    with page.expect_navigation():
        page.get_by_label("Drop your exports").set_input_files(file)
    settle(page)


def settle(page):
    page.locator("h1", has_not_text="Working").wait_for()
    page.wait_for_load_state()


def press(page, target):
    tab_to(page, target)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    settle(page)


def download(page, name):
    tab_to(page, page.get_by_role("link", name=name))
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    return started.value.path().read_bytes()


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_from_the_example_to_the_commands_figures_by_keyboard(size, app, page, command, tmp_path):
    page.set_viewport_size(size)
    page.goto(app)
    press(page, page.get_by_role("button", name="Try the simulated example"))
    assert "This example is simulated" in page.inner_text("main")
    before = download(page, "Download the CSV")

    tab_to(page, page.get_by_role("spinbutton"))
    page.keyboard.type("2500")
    press(page, page.get_by_role("spinbutton"))
    assert command("plan", EXAMPLE, "--budget", 2500, "--csv", tmp_path / "plan.csv").code == 0
    assert download(page, "Download the CSV") == (tmp_path / "plan.csv").read_bytes() != before
    report = download(page, "Download the report")
    assert b"Barista video" in report
    assert b"This example is simulated" in report
    assert command("plan", EXAMPLE, "--budget", 2500, "--changes", tmp_path / "c.csv").code == 0
    assert download(page, "Download the changes for Meta") == (tmp_path / "c.csv").read_bytes()

    tab_to(page, page.get_by_role("button", name="Find an ad"))
    page.keyboard.press("Enter")
    page.keyboard.type("barista")
    ad = page.locator("details[data-src]:visible")
    tab_to(page, ad.locator("summary"))
    page.keyboard.press("Enter")
    expect(ad.locator("svg")).to_be_visible()
    page.get_by_text("What was read").click()
    assert "Amount spent (USD)" in page.locator(".read table").inner_text()
    if size == PHONE:  # It looks at both widths.
        check_readable(page)


def test_it_asks_with_lists_and_remembers_for_next_weeks_file(app, page):
    page.goto(app)
    upload(page, UNUSUAL)
    check_readable(page)  # All that the first page has is on this one too.
    for question, answer in [("has the impressions", "Eyeballs"), ("dates written", "dmy")]:
        assert "--" not in page.inner_text("main")
        page.get_by_label(question).select_option(answer)
        press(page, page.get_by_role("button", name="Continue"))
    page.get_by_role("spinbutton").fill("12345")
    press(page, page.get_by_role("spinbutton"))

    page.goto(app)
    upload(page, UNUSUAL + b"03/02/2026;Sale;5000;77\n")
    assert "choices from last time" in page.inner_text("main")
    assert page.get_by_role("spinbutton").input_value() == "12345"
    assert page.evaluate("Object.values(localStorage).join().split('\\n').length") == 1

    page.goto(app)
    upload(page, UNUSUAL.replace(b"Sale", b"Gifts"))  # The same columns, but another account.
    page.get_by_label("dates written").select_option("mdy")
    press(page, page.get_by_role("button", name="Continue"))
    assert "Eyeballs" in page.locator(".read table").text_content()
    assert page.get_by_role("spinbutton").input_value() == ""


def test_dropped_files_are_joined_and_campaigns_are_chosen(app, page):
    history = simulate_account(ads=12, ad_sets=3, days=21).history()
    export = history.select(
        "day",
        "impressions",
        "spend",
        clicks="successes",
        ad=pl.col("arm") + MARKUP,
        campaign=pl.col("ad_set") + f" & {MARKUP}",
    )
    texts = [part.write_csv() for part in export.partition_by("campaign")]
    drop = """([texts, name]) => {
        const dataTransfer = new DataTransfer();
        texts.forEach((text, n) => dataTransfer.items.add(new File([text], `${name}${n}.csv`)));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.goto(app)
    with page.expect_navigation():
        page.evaluate(drop, [texts, MARKUP])
    settle(page)
    assert page.locator("details[data-src]").count() == 12
    page.get_by_text("Campaigns: all 3").click()
    page.get_by_role("checkbox").first.check()
    press(page, page.get_by_role("button", name="Update the plan"))
    assert pl.read_csv(io.BytesIO(download(page, "Download the CSV"))).height == 4
    page.locator("details[data-src] summary").first.click()
    expect(page.locator("details[data-src] svg")).to_be_visible()
    assert page.locator("img").count() == 0


def test_a_bad_file_gets_a_plain_message_and_the_page_goes_on(app, page, tmp_path):
    page.goto(app)
    for content, cause in [(b"", "is empty"), (b"%PDF-1.7", "a PDF")]:
        upload(page, content)
        assert cause in page.get_by_role("alert").inner_text()
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(600_000_000)
    page.get_by_label("Drop your exports").set_input_files(huge)
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 500 MB")
    upload(page, EXAMPLE.read_bytes())

    page.get_by_role("spinbutton").fill("0")
    press(page, page.get_by_role("spinbutton"))
    assert "budget" in page.get_by_role("alert").inner_text().lower()
    page.get_by_role("spinbutton").fill("")
    press(page, page.get_by_role("spinbutton"))
    assert download(page, "Download the report").startswith(b"<!doctype html>")


def memory(page):
    return page.evaluate("Object.values(localStorage).join()")


def test_back_keeps_the_latest_answers_and_shows_the_earlier_plans_own(app, page):
    page.goto(app)
    upload(page, (ADVICE / "pasted-twice.csv").read_bytes())
    amount = page.get_by_role("spinbutton")
    for budget in ("1000", "1200"):
        amount.fill(budget)
        press(page, amount)
    for earlier in ("1000", ""):
        page.go_back()
        settle(page)
        expect(amount).to_have_value(earlier)
        assert "amount=1200" in memory(page)
    page.reload()
    assert "amount=1200" in memory(page)


def test_starting_afresh_forgets_the_order_of_dates(app, page):
    content = UNUSUAL.replace(b"Eyeballs", b"Impressions")
    page.goto(app)
    upload(page, content)
    page.get_by_label("dates written").select_option("dmy")
    press(page, page.get_by_role("button", name="Continue"))
    page.goto(app)
    upload(page, content)
    press(page, page.get_by_role("link", name="Start afresh"))
    page.goto(app)
    upload(page, content)
    expect(page.get_by_label("dates written")).to_be_visible()


def test_two_questions_are_answered_at_once(app, page):
    page.goto(app)
    upload(page, (ADVICE.parent / "goals" / "unknown-names.csv").read_bytes())
    page.get_by_label("has the ads' names").select_option("motif")
    page.get_by_label("has the results").select_option("kettles_sold")
    press(page, page.get_by_role("button", name="Continue"))
    assert page.get_by_role("button", name="Continue").count() == 0
    assert page.locator("details[data-src]").count() == 4
    assert "the most results" in page.inner_text(".goal")


def test_another_measure_clears_the_amount_and_its_unit(app, page):
    page.goto(app)
    upload(page, (ADVICE / "cheap-orders.csv").read_bytes())
    amount = page.get_by_role("spinbutton")
    amount.fill("1500")
    press(page, amount)
    for measure, kept, unit in [
        ("target_roas", "", "revenue ÷ spend"),
        ("budget", "1500", "USD a week"),
    ]:
        page.get_by_label("Plan by").select_option(measure)
        expect(amount).to_have_value(kept)
        expect(page.locator("#unit")).to_contain_text(unit)


def test_the_news_the_creatives_and_the_first_change_on_a_phone(app, page):
    page.set_viewport_size(PHONE)
    page.goto(app)
    upload(page, (ADVICE / "cost-doubles.csv").read_bytes())
    expect(page.get_by_text("rose from 19.72 USD to 50.91 USD").first).to_be_in_viewport()
    assert page.locator(".shift svg circle").count() == 5
    assert page.locator(".shift tfoot td").inner_text() == "+31.19"
    assert page.locator(".creatives .tag").all_inner_texts() == ["Average"] * 2
    expect(page.locator(".ads").get_by_text("Spend 1,400 → 1,400").first).to_be_visible()
    check_readable(page)

    page.goto(app)
    upload(page, (ADVICE / "meta-default-columns.csv").read_bytes())
    expect(page.locator(".actions strong").first).to_be_in_viewport(ratio=1)
    assert "not followed" in page.inner_text(".follow-ups")
    assert 'needs "Campaign ID" and "Ad Set ID"' in page.inner_text(".changes")
    check_readable(page)


def test_a_search_finds_names_and_not_figures(app, page):
    rows = [f"2026-03-02,Campaign {at:02},1000,10,10{at}" for at in range(1, 13)]
    page.goto(app)
    upload(page, "\n".join(["Day,Campaign,Impressions,Clicks,Cost", *rows]).encode())
    for typed, found in [("campaign 10", ["Campaign 10"]), ("02 camp", ["Campaign 02"])]:
        page.get_by_role("searchbox", name="Search campaigns").last.fill(typed)
        assert page.locator(".ads summary:visible").all_inner_texts() == found
