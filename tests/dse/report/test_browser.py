"""The report in Chromium. The pages are made from the committed notebooks' outputs."""

import shutil

import nbformat
import pytest
from playwright.sync_api import sync_playwright

from dse.core.paths import NOTEBOOKS
from dse.report.execute import Executed
from dse.report.site import write_site

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

#: The text of each match that is hidden, or that reaches past a side of the window.
CUT = """selector => [...document.querySelectorAll(selector)].filter(each => {
    const box = each.getBoundingClientRect();
    return !box.width || box.left < 0 || box.right > document.documentElement.clientWidth;
}).map(each => each.textContent.slice(0, 40))"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    pages = [Executed(p, nbformat.read(p, 4), "") for p in sorted(NOTEBOOKS.glob("*.ipynb"))]
    return write_site(pages, folder / "no assets", folder).parent


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(reduced_motion="reduce")
        browser.close()


@pytest.mark.parametrize("width", [390, 1366])
def test_each_scorecard_link_leads_to_its_row_and_nothing_is_cut(site, page, width):
    page.set_viewport_size({"width": width, "height": 768})
    page.goto((site / "00-overview.html").as_uri())
    rows = page.eval_on_selector_all(
        "[id^=table-scorecard] tbody tr",
        "all => all.map(r => [r.cells[0].firstChild.href, "
        "r.cells[1].innerText, r.cells[2].innerText])",
    )
    assert len(rows) > 40
    for link, claim, verdict in rows:
        page.goto(link)
        shown = page.locator("tr:target .verdict")
        box = shown.bounding_box()
        assert (shown.inner_text(), page.inner_text("tr:target td >> nth=1")) == (verdict, claim)
        assert 0 <= box["y"] <= 768 - box["height"], link
    for path in site.glob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate(CUT, "caption, figcaption, .verdict, td:not(.none)") == [], path.name
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
        targets = page.eval_on_selector_all(".contents a", "all => all.map(a => a.hash.slice(1))")
        found = "names => names.every(name => document.getElementById(decodeURIComponent(name)))"
        assert path.name == "index.html" or (targets and page.evaluate(found, targets))


def test_no_column_is_lost_on_paper(site, page):
    # The width of A4 within the margins.
    page.set_viewport_size({"width": 688, "height": 1000})
    page.emulate_media(media="print")
    for path in site.glob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate(CUT, "caption, td:not(.none)") == [], path.name
