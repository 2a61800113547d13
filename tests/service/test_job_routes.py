import csv
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.harness import metric
from lagsift import DelaySelection, MarkovOrder, OptimalEmbedding, PredictionError
from lagsift.analyses.registry import SPECS
from tests.service.support import (
    ENDLESS,
    ONE_LONG_PART,
    SMALL,
    WAIT,
    assert_problem,
    inline_job,
    submit_as_long,
    until,
)
from tests.support import analyse

CSV = {"Accept": "text/csv"}


def finished(http, body):
    job = http.post("/v1/jobs", json=body, headers=WAIT).json()
    assert job["status"] == "succeeded", job
    return f"/v1/jobs/{job['id']}"


def test_submit_poll_and_fetch(http):
    series = http.post("/v1/series", json={"values": list(SMALL)}).json()["id"]
    made = http.post("/v1/jobs", json={"series": series, "analysis": {"kind": "optimal_embedding"}})
    assert (made.status_code, made.json()["status"]) == (202, "queued")
    job = http.get(made.headers["location"], headers=WAIT).json()
    assert (job["status"], job["progress"], job["error"], job["attempts"]) == (
        "succeeded",
        1,
        None,
        1,
    )
    assert job["series_id"] == series
    assert job["created_at"] <= job["started_at"] <= job["finished_at"] < job["expires_at"]
    result = http.get(job["links"]["result"]).json()
    assert result == analyse(OptimalEmbedding(), SMALL).model_dump(mode="json")


def test_a_submission_that_waited_is_still_202(http):
    made = http.post("/v1/jobs", json=inline_job(), headers={"Prefer": "respond-async, wait=60"})
    assert (made.status_code, made.json()["status"]) == (202, "succeeded")
    assert made.headers["location"] == f"/v1/jobs/{made.json()['id']}"


def test_a_table_as_csv(http):
    path = f"{finished(http, inline_job())}/result"
    whole = http.get(path).json()
    for table in "rows", "runners_up":
        answer = http.get(path, params={"table": table})
        assert answer.headers["content-type"].startswith("text/csv")
        rows = list(csv.DictReader(io.StringIO(answer.text)))
        assert [{k: json.loads(v or "null") for k, v in row.items()} for row in rows] == whole[
            table
        ]
    main = http.get(f"{path}?table=rows").text
    assert http.get(path, headers=CSV).text == http.get(f"{path}?table=").text == main
    assert_problem(http.get(f"{path}?table=nope"), 422, words="runners_up")


def test_intervals_are_columns_in_csv(http):
    path = f"{finished(http, inline_job('forecast'))}/result"
    (row,) = csv.DictReader(io.StringIO(http.get(path, headers=CSV).text))
    assert float(row["upper_95"]) == http.get(path).json()["forecast"][0]["intervals"][1]["upper"]


def test_a_long_inline_series_arrives_whole(http):
    values = ENDLESS[:200_000].round(3)
    path = finished(http, inline_job("entropy", values, of={"x": [0]}, epsilons=[1e-4], theiler=0))
    ties = np.unique(values, return_counts=True)[1]
    assert http.get(f"{path}/result").json()["rows"][0]["pairs"] == ties @ (ties - 1) // 2


def test_progress_never_falls_in_a_job_of_two_stages(stack, client):
    job, seen = submit_as_long(stack, client, PredictionError(history=14), ENDLESS[:4000], 1), []
    while not job.wait(0.05).ended:
        seen.append(job.progress)
    assert seen == sorted(seen)
    assert job.progress == 1


def test_a_column_name_stays_text_in_csv(http):
    body = {"series": {"columns": {"=1+1": list(SMALL)}}, "analysis": {"kind": "lag_selection"}}
    text = http.get(f"{finished(http, body)}/result", headers=CSV).text
    assert {row["column"] for row in csv.DictReader(io.StringIO(text))} == {"'=1+1"}


def test_progress_cancel_and_delete(http, client):
    path = f"/v1/jobs/{client.submit(ENDLESS[:200_000], ONE_LONG_PART).id}"
    until(lambda: 0 < http.get(path).json()["progress"] < 1)
    assert http.get(path, headers={"Prefer": "wait=0.1"}).json()["status"] == "running"
    assert_problem(http.get(f"{path}/result"), 409, "no_result", "running")
    page = http.get(f"{path}/report", headers={"Accept": "text/html"})
    assert re.search(r'<progress .*value="0\.0*[1-9]', page.text)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(http.get, path, headers=WAIT)
        canceled = http.post(f"{path}/cancel").json()
        assert waiting.result().json() == canceled
    assert canceled["status"] == "canceled"
    assert http.post(f"{path}/cancel").json() == canceled
    assert_problem(http.get(f"{path}/result"), 409, "no_result", "canceled")
    assert http.delete(path).status_code == 204
    for gone in http.get(path), http.get(f"{path}/result"), http.post(f"{path}/cancel"):
        assert_problem(gone, 404, "not_found")


def test_a_cancel_leaves_a_finished_job_alone(http):
    path = finished(http, inline_job())
    assert http.post(f"{path}/cancel").json()["status"] == "succeeded"
    assert http.get(f"{path}/result").status_code == 200


def test_other_jobs_do_not_wait_for_the_end_of_a_long_one(stack, client):
    """A small one runs beside it, and a larger one between two of its turns."""
    long = submit_as_long(
        stack, client, DelaySelection(delays=range(1, 1001)), ENDLESS[:10_000], 900
    )
    until(lambda: long.refresh().status == "running")
    try:
        client.optimal_embedding(SMALL)
        assert submit_as_long(stack, client, MarkovOrder(), SMALL).result()
        assert not long.refresh().ended
    finally:
        long.delete()


def test_an_idempotency_key_makes_one_job(http):
    def submit(body=None):
        return http.post("/v1/jobs", json=body or inline_job(), headers={"Idempotency-Key": "a b"})

    before = metric(http, "jobs_submitted_total")
    with ThreadPoolExecutor(8) as pool:
        ids = {answer.json()["id"] for answer in pool.map(lambda _: submit(), range(8))}
    assert len(ids) == 1
    assert metric(http, "jobs_submitted_total") == before + 1
    assert_problem(submit(inline_job(lead=2)), 422, "idempotency_key_reused")


def test_jobs_are_listed_newest_first_by_cursor(http):
    made = [http.post("/v1/jobs", json=inline_job(epsilons=[1])).json()["id"] for _ in range(6)]
    http.delete(f"/v1/jobs/{made.pop(2)}")
    listed, query = [], {"limit": 2}
    while True:
        page = http.get("/v1/jobs", params=query).json()
        listed += [job["id"] for job in page["jobs"]]
        if (cursor := page["next_cursor"]) is None:
            break
        query["cursor"] = cursor
    assert listed[:5] == made[::-1]
    assert len(listed) == len(set(listed))
    assert_problem(http.get("/v1/jobs?cursor=x"), 422, words="cursor")


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (inline_job(values=[2.0] * 100), 422, "constant"),
        (inline_job(values=SMALL[:9]), 422, "at least 21"),
        (inline_job(values=[*SMALL, float("inf")]), 422, "series.values.400: Infinity"),
        (inline_job(target="y"), 422, "Choose from ['x']"),
        (inline_job(histroy=3), 422, "histroy: Unknown field"),
        (inline_job(lead=0), 422, "lead: Input should be greater than or equal to 1"),
        (inline_job(lead=True), 422, "lead"),
        (inline_job(lead=10**30), 422, "lead"),
        (inline_job(epsilons=[0]), 422, "epsilons.0"),
        (inline_job(epsilons=[float("nan")]), 422, "epsilons.0"),
        (inline_job(theiler=-1), 422, "theiler"),
        (inline_job(transform="log"), 422, "no logarithm"),
        (inline_job("spectrum"), 422, "'optimal_embedding'"),
        (inline_job("entropy", of={"x": [""] * 50_000}), 422, "of.x.0"),
        (inline_job("entropy", of={"x": [0] * 50_000}), 422, "at most 10000"),
        (inline_job("entropy"), 422, "of: Field required"),
        ({"series": "series_1", "analysis": {"kind": "markov_order"}}, 404, "no series 'series_1'"),
        ({"series": "\ud800", "analysis": {}}, 422, "body"),
        ({"series": [1, 2]}, 422, "series"),
        ([], 422, "body"),
    ],
)
def test_an_impossible_job_is_refused_at_submission(http, body, status, words):
    assert_problem(http.post("/v1/jobs", content=json.dumps(body)), status, words=words)


def test_unknown_routes_and_methods_are_problems_too(http):
    assert_problem(http.get("/v2/jobs"), 404)
    assert_problem(http.put("/v1/jobs"), 405)


@pytest.mark.parametrize("kind", SPECS)
def test_the_documented_example_of_each_analysis_runs(http, kind):
    body = http.get("/openapi.json").json()["paths"]["/v1/jobs"]["post"]["requestBody"]
    example = body["content"]["application/json"]["examples"][kind]["value"]
    path = f"{finished(http, example)}/result"
    assert http.get(path).json()["kind"] == kind
    assert len(http.get(path, headers=CSV).text.splitlines()) > 1
