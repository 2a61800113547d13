"""The page at `/`, in Chromium, against the real service."""

import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import lagsift
from lagsift import Client, Forecast, MarkovOrder
from lagsift.analyses.registry import SPECS
from tests.service.browser import (
    PHONE,
    button,
    choose,
    control,
    downloaded,
    fits,
    give_key,
    report,
)
from tests.service.conftest import started
from tests.service.support import SMALL, frozen, pool_processes

DAYS = pd.date_range("2025-01-01", periods=120).strftime("%Y-%m-%d")
PLANT = pd.DataFrame({"day": DAYS, "flow": SMALL[:120].round(3), "rain": SMALL[200:320].round(3)})
TABLE = PLANT.to_csv(index=False)
MARKUP = "<img src=x onerror=alert(1)><b>`time`</b>"


@pytest.fixture(scope="module")
def keyed(stack):
    """The address of a second API, with keys, on the same Redis and worker."""
    with started(
        redis_url=stack.redis_url, workers=0, api_keys="ann,bo", max_body_bytes=10**5
    ) as own:
        own.wait_until_ready()
        yield own.url


def ask(page):
    """Gives the id and the spec of the job that the page submits."""
    with page.expect_response("**/v1/jobs") as submitted:
        page.click("#question > button")
    job = submitted.value.json()
    assert submitted.value.status == 202, job
    return job["id"], job["analysis"]


@pytest.fixture
def paused(stack, http):
    """Where only the question matters, no job need run."""
    with frozen(pool_processes(stack)):
        yield
        for job in http.get("/v1/jobs").json()["jobs"]:
            http.delete(f"/v1/jobs/{job['id']}")


def test_from_a_dropped_file_to_a_report_and_its_csv(page, stack):
    page.goto(stack.url)
    expect(button(page, "Choose a file")).to_be_visible()
    files = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'plant.csv')); "
        "return d }",
        TABLE,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    expect(page.locator("#facts")).to_have_text(
        "120 steps, 1 day apart, from 2025-01-01 to 2025-04-30."
    )
    expect(page.locator("#roles .column")).to_have_text(["flow", "rain", "day"])
    assert page.get_by_role("img", name="flow: from").locator("path").first.get_attribute("d")

    control(page, "Steps ahead").fill("5")
    control(page, "Target").select_option("rain")
    expect(page.locator("#charts b").first).to_have_text("rain")
    expect(page.get_by_text("That is 5 days.")).to_be_visible()
    with frozen(pool_processes(stack)):
        ask(page)
        expect(page.get_by_role("status")).to_have_text("Waiting for a worker…")
    expect(report(page).locator(".answer")).to_contain_text("rain")
    expect(report(page).locator("svg").first).to_be_visible()
    expected = lagsift.forecast(TABLE.encode(), target="rain", horizon=5)
    saved = downloaded(page, button(page, "Download CSV"))
    assert saved == ("plant-forecast.csv", expected.to_csv().replace("\r\n", "\n"))

    page.goto(stack.url)
    page.locator("#recent li", has_text="plant.csv · rain").first.get_by_role("link").click()
    expect(report(page).locator(".answer")).to_contain_text("rain")
    expect(control(page, "Steps ahead")).to_have_value("5")


def test_a_key_is_given_once_and_then_reports_and_downloads_open(page, keyed):
    page.goto(keyed)
    give_key(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("The server does not know that key.")
    give_key(page, " ann ")
    choose(page, "1\n" * 10**6)
    expect(page.get_by_role("alert")).to_contain_text("larger than the limit")
    choose(page, TABLE)
    id, _ = ask(page)
    expect(report(page).locator(".answer")).to_contain_text("flow")
    _, table = downloaded(page, button(page, "Download CSV"))
    assert len(pd.read_csv(io.StringIO(table))) == 14

    # A link to the report needs no key again.
    page.goto(f"{keyed}/v1/jobs/{id}/report")
    expect(report(page).locator(".answer")).to_contain_text("flow")
    assert json.loads(downloaded(page, button(page, "Download JSON"))[1])["kind"] == "forecast"
    assert (page.context.cookies(), "ann" in page.url) == ([], False)

    button(page, "Forget the key").click()
    give_key(page, "bo")
    expect(button(page, "Choose a file")).to_be_visible()
    expect(page.locator("#recent")).to_be_hidden()
    page.goto(f"{keyed}/#job={id}")
    expect(page.get_by_role("alert")).to_contain_text("There is no job")
    button(page, "Forget the key").click()
    expect(page.get_by_label("API key")).to_be_focused()


def test_the_example_is_answered_by_keyboard_alone_on_a_phone(page, stack):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("own => own === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}.")

    page.set_viewport_size(PHONE)
    page.goto(stack.url)
    tab_to(button(page, "Try the example"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("radio", name="What comes next?"))
    page.keyboard.press("ArrowDown")
    tab_to(button(page, "Get the answer"))
    page.keyboard.press("Enter")
    expect(report(page).locator(".answer")).to_contain_text(re.compile("load.*temperature"))
    expect(page.locator("#answer-title")).to_be_focused()
    expect(page.locator("#answer-title")).to_be_in_viewport()
    page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
    assert fits(page)


@pytest.mark.usefixtures("paused")
def test_a_refusal_leads_to_its_remedy(page, stack):
    minutes = np.cumsum(np.random.default_rng(0).integers(20, 40, 120))
    times = np.datetime64("2025-01-01T00:00") + minutes
    page.goto(stack.url)
    choose(page, PLANT.assign(day=times).to_csv(index=False))
    refusal = page.locator(".refusal:visible")
    expect(refusal.get_by_role("alert")).to_contain_text("not evenly spaced")
    expect(refusal).to_be_focused()
    assert "`" not in refusal.inner_text()
    button(refusal, "for Row order").click()
    expect(page.locator("#facts")).to_have_text("120 steps, one for each row.")

    for text, words in ("many", "Steps to test on: Input should be"), ("500", "too short"):
        control(page, "Steps to test on").fill(text)
        page.keyboard.press("Enter")
        expect(refusal.get_by_role("alert")).to_contain_text(words)
        expect(control(refusal, "Steps to test on")).to_have_value(text)
    control(refusal, "Steps to test on").fill("20")
    assert ask(page)[1]["holdout"] == 20
    expect(refusal).to_have_count(0)
    button(page, "Cancel").click()
    expect(page.get_by_role("alert")).to_have_text("The job was canceled.")


def test_a_job_that_fails_leads_to_its_remedy_too(page, stack, client):
    series = client.upload(3.0 ** np.arange(60) * np.exp(SMALL[:60] / 100))
    job = client.submit(series, Forecast(horizon=1000, transform="log_difference"))
    assert job.wait().error.code == "forecast_overflows"
    page.goto(f"{stack.url}/#job={job.id}")
    expect(control(page.locator("#question .refusal"), "Steps ahead")).to_have_value("1000")


def test_a_note_leads_to_its_option_and_a_reading_that_is_replaced_is_deleted(page, stack, http):
    page.goto(stack.url)
    choose(page, TABLE)
    button(page.locator("#notes"), "Time column").click()
    first = page.url.rpartition("=")[2]
    page.keyboard.type("none")
    with page.expect_response(lambda answer: answer.request.method == "DELETE"):
        page.keyboard.press("Enter")
    expect(page.locator("#facts")).to_have_text("120 steps, one for each row.")
    assert http.get(f"/v1/series/{first}").status_code == 404


@pytest.mark.usefixtures("paused")
def test_every_analysis_can_be_asked_for_with_groups_and_known_inputs(page, stack):
    shop = PLANT.assign(flow=PLANT.flow.mask(PLANT.index >= 113))
    shops = pd.concat([shop.assign(shop=label) for label in ("north", "south")])
    page.goto(stack.url)
    choose(page, shops[["shop", "day", "rain", "flow"]].to_csv(index=False))
    control(page, "Group").select_option("south")
    assert ask(page)[1] == {
        "kind": "forecast",
        "target": "flow",
        "horizon": 7,
        "known_inputs": ["rain"],
        "inputs": [],
        "group": "south",
    }
    page.get_by_text("Questions for specialists").click()
    asked = {}
    for radio in page.locator("#kinds input").all():
        radio.check()
        asked[radio.get_attribute("value")] = ask(page)[1]
    control(page, "Answer for").select_option("each group on its own")
    asked["batch"] = ask(page)[1]
    assert {kind: spec["kind"] for kind, spec in asked.items()} == {kind: kind for kind in SPECS}
    assert (asked["batch"]["over"], asked["batch"]["analysis"]) == ("groups", asked["entropy"])


def test_users_text_stays_text(page, stack):
    table = PLANT.rename(columns={"flow": MARKUP, "day": f"{MARKUP} day"})
    page.set_viewport_size(PHONE)
    page.goto(stack.url)
    choose(page, table.to_csv(index=False), name=f"{MARKUP}.csv")
    expect(page.locator("#notes")).to_contain_text(f"'{MARKUP} day'")
    id, _ = ask(page)
    expect(report(page).locator(".answer")).to_contain_text(MARKUP)
    for place in "#data-title", "#roles", "#charts", "#main-fields", "#recent li >> nth=0":
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert [frame.locator("img[src=x]").count() for frame in page.frames] == [0, 0]
    assert fits(page)

    button(page.locator("#recent li").first, "Delete").click()
    expect(page.locator(f"#open-{id}, #answer:visible")).to_have_count(0)
    plain = MARKUP.replace("</b>", "").replace("`", "")
    for path, place in (f"/#job={plain}", "#trouble"), (f"/v1/jobs/{plain}/report", "main"):
        page.goto(stack.url + path)
        expect(page.locator(place)).to_contain_text(f"There is no job '{plain}'")


def test_an_unfinished_report_shows_progress_and_an_error_is_a_page(page, stack, client):
    heading = page.get_by_role("heading", level=2)
    with frozen(pool_processes(stack)):
        canceled, job = (client.submit(SMALL[:60], Forecast()) for _ in range(2))
        page.goto(stack.url + canceled.info.links.report)
        expect(page.get_by_role("progressbar")).to_be_visible()
        canceled.cancel()
        expect(heading).to_have_text("There is no result")
        page.get_by_role("link", name="Open this job").click()
        expect(page.get_by_role("alert")).to_have_text("The job was canceled.")

        assert page.goto(stack.url + job.info.links.report).status == 409
        expect(heading).to_have_text("Waiting for a worker")
    expect(page.locator(".answer")).to_have_text(job.result().summary)

    assert page.goto(f"{stack.url}/no/such/page").status == 404
    page.get_by_role("link", name="Go to the start page").click()
    expect(button(page, "Choose a file")).to_be_visible()


class OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><form method=post></form><iframe></iframe>")


@pytest.fixture(scope="module")
def other_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


SEND = """calls => Promise.all(calls.map(([url, options]) =>
    fetch(url, {credentials: "include", ...options}).then(answer => answer.text(), () => "")))"""


@pytest.mark.usefixtures("paused")
@pytest.mark.parametrize("key", [None, "ann"])
def test_another_site_cannot_act_through_the_user_s_browser(page, stack, keyed, other_site, key):
    """Another port of the same host is the hardest case: it would even be sent the cookies."""
    url = keyed if key else stack.url
    if key:
        page.goto(url)
        give_key(page, key)
        expect(button(page, "Choose a file")).to_be_visible()
    with Client(url, key) as client:
        series = client.upload(SMALL)
        job = client.submit(series, MarkovOrder())
        path = f"{url}/v1/jobs/{job.id}"
        blind = {"method": "POST", "mode": "no-cors"}
        body = json.dumps({"series": series.id, "analysis": {"kind": "markov_order"}})
        calls = [
            (f"{url}/v1/jobs", {}),
            (f"{url}/v1/jobs", {"mode": "no-cors"}),
            (f"{url}/v1/jobs", blind | {"body": body}),
            (f"{path}/cancel", blind),
            (f"{path}/cancel", blind | {"referrerPolicy": "no-referrer"}),
            (path, {"method": "DELETE"}),
        ]
        page.goto(other_site)
        assert page.evaluate(SEND, calls) == [""] * len(calls)

        with page.expect_console_message(lambda said: "frame-ancestors" in said.text):
            page.eval_on_selector("iframe", "(frame, url) => frame.src = url", url)
        page.faults.clear()

        with page.expect_navigation(url=f"{path}/cancel") as posted:
            submit = "(form, url) => { form.action = url; form.submit() }"
            page.eval_on_selector("form", submit, f"{path}/cancel")
        assert posted.value.status == (401 if key else 403)
        assert (next(client.jobs()).id, job.refresh().status) == (job.id, "queued")

        # The user's own page can do it.
        page.goto(f"{url}/#job={job.id}")
        button(page, "Cancel").click()
        assert job.wait().status == "canceled"
    page.evaluate("localStorage.clear()")
