"""The page at `/docs`, in Chromium."""

import json

from playwright.sync_api import expect

from tests.service.browser import button, downloaded
from tests.service.support import SMALL


def operation(page, name):
    block = page.locator(f".opblock[id$='-{name}']")
    block.locator(".opblock-summary-control").click()
    return block


def answer(page, block):
    with page.expect_response("**/v1/**") as response:
        button(block, "Execute").click()
    return response.value


def test_from_a_file_to_a_report_and_a_result_too_large_to_print(page, stack):
    page.goto(f"{stack.url}/docs")
    upload = operation(page, "upload_series")
    chooser = upload.locator("input[type=file]")
    upload.evaluate("block => block.scrollIntoView()")
    for needed in chooser, button(upload, "Execute"):
        expect(needed).to_be_in_viewport()
    table = "\n".join(map(str, SMALL[:60])).encode()
    chooser.set_input_files({"name": "x.csv", "mimeType": "text/csv", "buffer": table})
    series = answer(page, upload).json()

    submit = operation(page, "submit_job")
    examples, body = submit.locator(".examples-select select").first, submit.locator("textarea")
    assert len(body.input_value().splitlines()) < 15
    examples.select_option("a stored series")
    example = json.loads(body.input_value())
    body.fill(json.dumps(example | {"series": series["id"]}))
    job = answer(page, submit).json()
    with page.expect_popup() as popup:
        submit.get_by_role("link", name="Open the report").click()
    expect(popup.value.locator(".answer")).to_be_visible()

    large = json.dumps({"rows": [{"step": step, "value": 0.5} for step in range(140_000)]})
    page.route(
        "**/result", lambda route: route.fulfill(body=large, content_type="application/json")
    )
    result = operation(page, "get_result")
    result.get_by_placeholder("id", exact=True).fill(job["id"])
    answer(page, result)
    whole = downloaded(page, result.get_by_role("link", name="Download it all"))
    assert (len(large) > 4_000_000, whole) == (True, ("response.json", large))
    assert len(result.inner_text()) < 40_000
