"""How long the app's user waits with 2,000 simulated ads, in Chromium, beside the first plan.

Usage: python -m benchmarks.app [ADS [DAYS]]
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.accounts import simulate_account
from tests.app.conftest import running_app

TARGET = 0.2


def seconds_to_plan(page, act):
    start = time.perf_counter()
    with page.expect_navigation():
        act()
    page.locator("#find").wait_for()  # By role would take seconds on so long a page.
    page.wait_for_load_state()
    return time.perf_counter() - start


def seconds_for_the_example(page, url):
    page.goto(url)
    return seconds_to_plan(page, page.get_by_role("button", name="example").click)


def second_user(page, url, export):
    """The example's seconds alone, and while another browser waits for the large plan."""
    alone = seconds_for_the_example(page, url)
    other = page.context.browser.new_page()
    other.goto(url)
    with other.expect_navigation():
        other.set_input_files("[type=file]", export)
    beside = seconds_for_the_example(page, url)
    assert other.locator("progress").count(), "The large plan was done first."
    return alone, beside


def measure(page, url, export, last_ad):
    seconds_for_the_example(page, url)  # First, since start-up would flatter the ratio.
    page.goto(url)
    first = seconds_to_plan(page, lambda: page.set_input_files("[type=file]", export))
    changes = []
    for budget in (100_000, 200_000, 300_000):
        page.fill("[type=number]", str(budget))
        changes.append(seconds_to_plan(page, lambda: page.press("[type=number]", "Enter")))
    start = time.perf_counter()
    page.click("#find")
    page.keyboard.type(last_ad)
    page.locator("details[data-src] summary:visible").first.click()
    page.locator("details[data-src] svg").wait_for()
    return first, statistics.median(changes), time.perf_counter() - start


def main(ads=2_000, days=90):
    kind = {"latest_start": 30, "halving": 1e6, "volume_spread": 0.8}
    history = simulate_account(ads=ads, ad_sets=ads // 5, days=days, **kind).history()
    with (
        tempfile.TemporaryDirectory() as folder,
        running_app("--no-browser") as url,
        sync_playwright() as playwright,
    ):
        history.write_csv(export := Path(folder, "export.csv"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        first, change, chart = measure(page, url, export, f"Ad {ads}")
        alone, beside = second_user(page, url, export)
    print(f"{ads:,} ads over {days} days. From upload to the first plan: {first:.1f} s")
    print(f"Another budget: {change:.2f} s, {change / first:.2f} of that (target: {TARGET})")
    print(f"A search, a click and an ad's chart: {chart:.2f} s")
    print(f"A second user's example: {beside:.1f} s during that first plan, {alone:.1f} s alone")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
