"""Chromium, and what must hold on every page."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 390, "height": 800}

_SMALLEST_TYPE = """() => Math.min(...[...document.querySelectorAll("svg text")]
    .filter((text) => text.getBoundingClientRect().width)
    .map((text) => {
        const {a, b} = text.getScreenCTM();
        return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
    }))"""

# WCAG's ratio of each text's colour to the nearest background behind it.
_LOWEST_CONTRAST = r"""() => {
    const parts = (colour) => colour.match(/[\d.]+/g).map(Number);
    const light = (colour) => [0.2126, 0.7152, 0.0722].reduce(
        (sum, weight, i) => sum + weight * ((parts(colour)[i] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
    const behind = (element) => {
        const colour = getComputedStyle(element).backgroundColor;
        return parts(colour)[3] === 0 ? behind(element.parentElement) : colour;
    };
    return Math.min(...[...document.querySelectorAll("main *")]
        .filter((element) => element.checkVisibility() && element.tagName !== "title"
            && [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
        .map((element) => {
            const style = getComputedStyle(element);
            const ratio = light(element.closest("svg") ? style.fill : style.color)
                / light(behind(element));
            return Math.max(ratio, 1 / ratio);
        }));
}"""


@pytest.fixture
def page(missing_program):
    """A page on which a script's error, or a breach of the content policy, fails the test."""
    if not (chromium := shutil.which("chromium")):
        missing_program("chromium")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_context().new_page()
        page.set_default_timeout(120_000)  # A first plan waits for the compiler.
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Security Policy" in note.text and faults.append(note.text))
        yield page
    assert faults == []


def check_readable(page):
    """At both widths, light and dark: nothing sticks out, and all text can be read."""
    before = page.viewport_size
    for size, scheme in [(DESKTOP, "dark"), (PHONE, "dark"), (PHONE, "light")]:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        width = page.evaluate("document.documentElement.scrollWidth")
        assert width <= size["width"], f"{width} pixels wide at {size}"
        assert (pixels := page.evaluate(_SMALLEST_TYPE)) >= 9, f"type of {pixels} pixels at {size}"
        assert (ratio := page.evaluate(_LOWEST_CONTRAST)) >= 4.5, f"{scheme} contrast of {ratio}"
    page.set_viewport_size(before)


def tab_to(page, target):
    """Reach an element by the Tab key alone."""
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {target}")


def column(table, number):
    """The texts of one column's cells, in the rows on show."""
    return table.locator(f"tbody > tr:visible > :nth-child({number})").all_inner_texts()
