import re
import shutil
import subprocess

import pandas as pd
import pytest

import digline as dl
from digline.runs.rules import Commitment
from tests.reporting import firefox
from tests.reporting.pages import crowded, results

SPLIT_WORDS = r"""section => {
  const walker = document.createTreeWalker(section, NodeFilter.SHOW_TEXT), split = [];
  while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\S+/g)) {
    const range = new Range();
    range.setStart(walker.currentNode, word.index);
    range.setEnd(walker.currentNode, word.index + word[0].length);
    if (range.getClientRects().length > 1) split.push(word[0]);
  }
  return split;
}"""


@pytest.mark.parametrize("locale", ["en", "it"])
def test_in_a_browser_it_asks_for_nothing_and_fits(browser, client, tmp_path, locale):
    client.add(dl.load(results(broken=16).assign(output="x" * 900)), "screening")
    path = dl.report(client.compare(), tmp_path / "r.html", full=True, locale=locale)
    tab = browser.new_page(viewport={"width": 1280, "height": 800})
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(path.as_uri(), wait_until="networkidle")
    assert (requests, complaints) == ([path.as_uri()], [])
    assert tab.locator("script, link, iframe").count() == 0
    assert tab.locator("svg.chart").count() > 5
    assert tab.locator("svg:not([aria-label], [aria-hidden])").count() == 0

    cover = tab.locator(".cover").bounding_box()
    assert cover["y"] + cover["height"] <= 800

    def brightness(selector):
        colour = tab.locator(selector).first.evaluate("e => getComputedStyle(e).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    assert brightness(".promise .good") - brightness(".promise .bad") > 128

    width = re.search(rb"/MediaBox \[0 0 ([\d.]+)", tab.pdf(prefer_css_page_size=True))[1]
    assert float(width) == pytest.approx(595, abs=1)

    tab.set_viewport_size({"width": 320, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 320
    tab.close()


@pytest.mark.parametrize("right", [163, 0])
def test_a_trends_figures_stay_above_its_axis(browser, tmp_path, right):
    client = dl.Client.init(tmp_path / "acme", "Acme")
    for month, passed in enumerate((181, 180, right), 1):
        table = pd.DataFrame({"case_id": range(200), "score": [1] * passed + [0] * (200 - passed)})
        client.add(dl.load(table), "s", date=f"2026-0{month}-10")
        if month == 1:
            client.save_commitments(
                "s", [Commitment(metric="pass_rate", floor=right / 200 + 0.005)]
            )
            client.promote(by="Demo approver")
    tab = browser.new_page()
    tab.goto(dl.statement(client, "2026", tmp_path / "statement.html").as_uri())
    axis, figure = tab.locator(".timeline .axis").first, tab.locator(".timeline .fact").last
    box = figure.bounding_box()
    assert box["y"] + box["height"] < axis.bounding_box()["y"] - 1
    tab.close()


def test_a_crowded_report_fits_six_pages_before_its_method(browser, tmp_path):
    tab, comparison = browser.new_page(viewport={"width": 320, "height": 700}), crowded()
    for locale in ("en", "it"):
        tab.goto(dl.report(comparison, tmp_path / "r.html", locale=locale).as_uri())
        assert tab.locator(".pair", has_text="Check 21").count() == 1
        assert tab.locator(".groups tbody th").count() == 8
        assert tab.evaluate("document.documentElement.scrollWidth") == 320
        assert tab.locator(".groups").evaluate(SPLIT_WORDS) == []
        tab.locator(".method").evaluate("section => section.remove()")
        assert 1 < len(re.findall(rb"/Type /Page\b", tab.pdf(prefer_css_page_size=True))) <= 6
    tab.close()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="there is no pdftotext on the PATH")
@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_every_printed_page_of_a_full_report_is_marked(name, request, client, tmp_path):
    path = dl.report(client.compare(), tmp_path / "r.html", full=True)
    if name == "firefox":
        pdf = firefox.print_page(path, tmp_path / "profile")
    else:
        tab = request.getfixturevalue("browser").new_page()
        tab.goto(path.as_uri())
        pdf = tab.pdf(prefer_css_page_size=True)
        tab.close()
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    pages = text.stdout.decode().split("\f")[:-1]
    assert len(pages) > 4
    assert all("Confidential." in each for each in pages)
