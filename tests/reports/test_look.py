"""What all pages share: dark mode, plots for a phone, and tables that sort, search and print."""

from playwright.sync_api import expect

from rotting._reports.document import Plot, TextTable, to_page
from rotting._reports.page import colour
from tests.browser import DESKTOP, PHONE, check_readable, column, page, tab_to  # noqa: F401

CELLS = ["1,200 ± 3", "–", "<0.00001", "-4.5", "30%", "2e+09"]
ROWS = [[f"Café {n}" if n % 2 else f"Tea {n}", CELLS[n] if n < 6 else "–"] for n in range(20)]


def draw(ax):
    for number in range(8):
        ax.plot([0, 1e6], [0, number], color=colour(number), label=f"policy:window={number}000")
    ax.set_xlabel("A label that is a good deal too long for one line of a phone's screen")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")


def test_a_plot_is_readable_on_a_phone_and_in_the_dark(page):
    page.set_content(to_page("Plots", [Plot(draw, "Lines")]))
    check_readable(page)
    page.set_viewport_size(PHONE)
    plot = page.locator("svg:visible")
    assert plot.locator("text", has_text="policy:").count() == 8
    for text in plot.locator("text").all():
        box = text.bounding_box()
        assert 0 <= box["x"] <= PHONE["width"] - box["width"]
    page.emulate_media(color_scheme="dark")
    backdrop = "svg => getComputedStyle(svg.querySelector('path')).fill"
    assert plot.evaluate(backdrop) == "rgb(20, 24, 28)"
    page.emulate_media(media="print")
    assert plot.evaluate(backdrop) == "rgb(255, 255, 255)"


def test_a_table_is_sorted_and_searched_by_keyboard(page):
    page.set_content(to_page("Tables", [TextTable(["Name", "Figure"], ROWS)]))
    table = page.get_by_role("table")
    tab_to(page, page.get_by_role("button", name="Figure"))
    page.keyboard.press("Enter")
    in_order = ["2e+09", "1,200 ± 3", "30%", "<0.00001", "-4.5"]
    assert column(table, 2)[:6] == [*in_order, "–"]
    page.keyboard.press("Space")
    assert column(table, 2)[:6] == [*reversed(in_order), "–"]

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type("3 CAFE")
    assert column(table, 1) == ["Café 3", "Café 13"]
    assert page.get_by_role("status").inner_text() == "Showing 2 of 20"


def test_a_column_filters(page):
    text = to_page("Tables", [TextTable(["Name", "Figure"], ROWS)])
    page.set_content(text.replace('<th class="number">', '<th class="number" data-filter>'))
    page.get_by_label("Figure").select_option("30%")
    assert column(page.get_by_role("table"), 1) == ["Tea 4"]


def test_a_wide_table_shows_that_it_scrolls_and_prints_whole(page):
    page.set_viewport_size(DESKTOP)
    page.set_content(to_page("Wide", [TextTable(["Scenario"] * 20, [["1,234 ± 56"] * 20])]))
    expect(page.locator(".scroll")).to_have_class("scroll overflows")
    tab_to(page, page.locator(".scroll"))
    page.pdf(format="A4")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 900})  # A4, less its margins.
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
