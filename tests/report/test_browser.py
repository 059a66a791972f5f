"""The page in headless Chromium."""

import os
import shutil
from pathlib import Path

import pytest

from phaser import IntColumn, Phase, Pipeline

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip

# The lowest contrast of any text with the nearest opaque colour behind it.
CONTRAST = """() => {
  const parts = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => parts(colour).slice(0, 3).map(c => c / 255)
    .map(c => c <= .03928 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [.2126, .7152, .0722][i], .05);
  const behind = e => {
    const colour = getComputedStyle(e).backgroundColor;
    return parts(colour).length == 3 || !e.parentElement ? colour : behind(e.parentElement);
  };
  return Math.min(...[...document.querySelectorAll('main *')]
    .filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
    .map(e => light(getComputedStyle(e).color) / light(behind(e)))
    .map(ratio => Math.max(ratio, 1 / ratio)));
}"""


def absent(why):
    (pytest.fail if os.environ.get("PHASER_REQUIRE_BROWSER") else pytest.skip)(why)


@pytest.fixture(scope="module")
def browser():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        absent("playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        absent("there is no chromium on PATH")
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield running
        running.close()


@pytest.fixture
def show(browser):
    """Opens HTML with no network. The page may ask for nothing else, and must cause no error."""
    trouble = []

    def open_page(html, width=1100, **options):
        path = Path("shown.html").resolve()
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert trouble == []


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (360, "dark")])
def test_the_page_fits_and_can_be_read(sales, report, show, width, scheme):
    sales(name="LongName" * 10).run()

    page = show(report().html, width, color_scheme=scheme)

    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CONTRAST) >= 4.5
    assert page.get_by_role("heading", level=1).inner_text().endswith("2 rows rejected")
    picture = page.locator("section").first
    assert picture.locator("svg").last.bounding_box()["y"] < 800
    assert picture.locator("path.pr-rejected").bounding_box()["width"] > 20
    page.get_by_role("link", name="Price").click()
    cell = page.locator(":target mark").bounding_box()
    assert 0 < cell["y"] < 800
    assert cell["x"] + cell["width"] < width


def test_print_is_light_and_cuts_off_no_table(sales, report, show):
    sales().run()
    page = show(report().html, 700, color_scheme="dark")

    page.emulate_media(media="print")

    card = page.locator("header")
    assert card.evaluate("e => getComputedStyle(e).color") == "rgb(24, 32, 44)"
    boxes = page.locator(".pr-scroll, .pd-scroll")
    assert boxes.evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")


def test_markup_in_a_cell_is_shown_as_it_is(show):
    odd = "<script>console.log(1)</script><img src=x>"
    result = Pipeline(source=[{odd: odd}], phases=[Phase(columns=IntColumn(odd))]).run(check=False)

    for html in (result.to_html(), result._repr_html_()):
        assert show(html).locator("mark").inner_text() == odd


def test_a_notebook_looks_the_same_around_a_result(sales, show):
    own = "<!doctype html><h1 id=a>A</h1><table><tr><td id=b><mark id=c>B</mark></table>"
    looks = """all => all.map(e => ['font', 'color', 'background', 'margin', 'padding']
        .map(name => getComputedStyle(e)[name]))"""

    alone, beside = (
        show(own + more).locator("body, #a, #b, #c").evaluate_all(looks)
        for more in ("", sales().run()._repr_html_())
    )

    assert alone == beside
