"""The page at `/docs`, in Chromium."""

import json

from playwright.sync_api import expect

from tests.service.browser import downloaded
from tests.service.support import SMALL

JSON = "application/json"


def operation(page, name):
    block = page.locator(f".opblock[id$='-{name}']")
    block.locator(".opblock-summary-control").click()
    return block


def execute(page, block):
    """Gives the id of whatever was made."""
    with page.expect_response("**/v1/**") as answer:
        block.locator("button.execute").click()
    return answer.value.headers.get("location", "").rpartition("/")[2]


def test_from_a_file_to_a_job_s_links_and_an_answer_too_large_to_print(page, stack):
    page.goto(f"{stack.url}/docs")
    upload = operation(page, "upload_series")
    chooser = upload.locator("input[type=file]")
    upload.evaluate("block => block.scrollIntoView()")
    for needed in chooser, upload.locator("button.execute"):
        expect(needed).to_be_in_viewport()
    table = "\n".join(map(str, SMALL[:60])).encode()
    chooser.set_input_files({"name": "x.csv", "mimeType": "text/csv", "buffer": table})
    series = execute(page, upload)
    upload.locator(".opblock-summary-control").click()

    submit = operation(page, "submit_job")
    examples, body = submit.locator(".examples-select select").first, submit.locator("textarea")
    assert len(body.input_value().splitlines()) < 15
    examples.select_option("a stored series")
    example = json.loads(body.input_value())
    body.fill(json.dumps(example | {"series": series}))
    job = execute(page, submit)
    links = submit.locator(".shortcuts a")
    expect(links).to_have_text(["Open the report", "Open the result"])
    addresses = links.evaluate_all("links => links.map(link => link.href)")
    assert addresses == [f"{stack.url}/v1/jobs/{job}/{what}" for what in ("report", "result")]

    # A real result of this size would take seconds to make.
    large = json.dumps({"rows": [{"step": step, "value": 0.5} for step in range(140_000)]})
    page.route("**/v1/jobs", lambda route: route.fulfill(body=large, content_type=JSON))
    execute(page, submit)
    whole = downloaded(page, submit.locator("a[download]"))
    assert (len(large) > 4_000_000, whole) == (True, ("response.json", large))
    assert len(submit.inner_text()) < 40_000
