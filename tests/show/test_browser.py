"""Each kind of report in a real browser, on a desktop and on a phone."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from lagsift import Forecast
from lagsift.reading.read import inline_series
from lagsift.series.schema import InlineSeries
from tests.show.cases import CASES, HOSTILE, X, result_of
from tests.support import analyse

COMPLAINTS = (Path(__file__).parent / "layout.js").read_text()
TIMES = {
    "milliseconds": np.datetime64("2026-03-01T23:59:59.000") + np.arange(300),
    "hours": np.datetime64("2025-12-20T00:00") + 60 * np.arange(300),
    "days": np.datetime64("2025-04-25") + np.arange(300),
    "the last months": np.datetime64("9999-10") - np.arange(300)[::-1],
    "the first days": np.datetime64("0001-01-01") + np.arange(300),
    "huge numbers": 1e20 * np.arange(1, 301),
    "large numbers": 1.5e12 + 0.25 * np.arange(300),
}


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(offline=True)
        browser.close()


def assert_legible(page, html, file):
    file.write_text(html, encoding="utf-8")
    assert file.stat().st_size < 3_000_000
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(file.as_uri())
    page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
    for width in 1280, 360:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(COMPLAINTS) == []
    assert [event for event in events if not event.startswith("data:")] == [file.as_uri()]


@pytest.mark.parametrize("case", CASES)
def test_a_report_is_legible_fetches_nothing_and_keeps_text_as_text(case, page, tmp_path):
    result = result_of(case)
    assert_legible(page, result.to_html(), tmp_path / "report.html")
    first = page.locator("h1 + *").inner_text()
    assert first.startswith(result.summary[:12])
    assert (HOSTILE[:25] in first) == (HOSTILE[:25] in result.summary)
    assert page.locator("script").count() == 0
    assert page.locator("figure > svg").count() >= 2


@pytest.mark.parametrize("times", TIMES.values(), ids=TIMES)
def test_any_time_axis_is_legible(times, page, tmp_path):
    keys = times.astype(str if times.dtype.kind == "M" else float).tolist()
    series = inline_series(InlineSeries(values=X[:300].tolist(), time=keys))
    assert_legible(page, analyse(Forecast(horizon=6), series).to_html(), tmp_path / "report.html")


def test_the_table_comes_first_and_downloads_whole_and_the_settings_are_folded(page):
    result = result_of("dated lags")
    page.set_content(result.to_html())
    table, figure = (page.locator(what).first.bounding_box()["y"] for what in ("table", "svg"))
    assert table < figure
    assert page.get_by_text("theiler").is_hidden()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as CSV").click()
    assert download.value.suggested_filename == "town-lag_selection-evidence.csv"
    assert download.value.path().read_bytes().decode() == result.to_csv()
