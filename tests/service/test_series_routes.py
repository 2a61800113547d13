from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.service.support import assert_problem, npy


def test_a_series_is_stored_described_and_deleted(http):
    made = http.post("/v1/series", json={"values": [1, None, 5]})
    assert made.status_code == 201
    info = made.json()
    assert info["length"] == 3
    assert info["columns"] == [{"name": "x", "count": 2, "mean": 3, "first": 1, "last": 5}]
    assert made.headers["location"] == f"/v1/series/{info['id']}"
    assert http.get(made.headers["location"]).json() == info
    assert http.delete(made.headers["location"]).status_code == 204
    assert_problem(http.get(made.headers["location"]), 404, "not_found", info["id"])
    assert_problem(http.delete(made.headers["location"]), 404)


@pytest.mark.parametrize(
    "body",
    [
        b'{"values": [1.5, 2.5, 8]}',
        npy([1.5, 2.5, 8]),
        b"1.5\n2.5\n8\n",
        b"# note\r\n 1,5\r\n 2,5\r\n 8",
    ],
    ids=["json", "npy", "text", "text as saved elsewhere"],
)
def test_the_format_is_told_from_the_content(http, body):
    info = http.post("/v1/series", content=body, headers={"Content-Type": "text/plain"}).json()
    assert info["columns"] == [{"name": "x", "count": 3, "mean": 4, "first": 1.5, "last": 8}]


def test_an_idempotency_key_makes_one_series(http, store):
    def upload(query=""):
        return http.post(f"/v1/series{query}", content=body, headers={"Idempotency-Key": "s"})

    body, before = npy(np.arange(200_000.0)), len(store.keys("*:values:*"))
    with ThreadPoolExecutor(4) as pool:
        (location,) = {made.headers["location"] for made in pool.map(upload, [""] * 4)}
    assert location.endswith(upload().json()["id"])
    assert len(store.keys("*:values:*")) <= before + 1
    assert_problem(upload("?missing=1"), 422, "idempotency_key_reused")
    http.delete(location)
    assert upload().headers["location"] != location


def test_options_come_in_the_query(http):
    body = "day,v\n01/02/2024,1\n02/02/2024,7\n03/02/2024,3\n"
    info = http.post("/v1/series?dayfirst=true&missing=7", content=body).json()
    assert (info["time"]["last"], info["columns"][0]["count"]) == ("2024-02-03", 2)
    assert_problem(http.post("/v1/series?day_first=1", content=body), 422, words="day_first")


@pytest.mark.parametrize("points", [2, 7, 100, 5000])
def test_a_preview_keeps_the_extremes_and_the_gaps_of_the_group_asked_for(http, points):
    values = np.random.default_rng(0).standard_normal(150)
    values[[*range(70, 90), 148, 149]] = np.nan
    body = {
        "columns": {"y": [None if np.isnan(y) else y for y in values], "z": [*range(150)]},
        "group": ["a"] * 50 + ["b"] * 100,
    }
    path = f"{http.post('/v1/series', json=body).headers['location']}/preview"
    shown = http.get(path, params={"group": "b", "points": points, "columns": "y"}).json()
    (column,), starts = shown["columns"], [row - 1 for row in shown["times"]]
    stretches = [part[~np.isnan(part)] for part in np.split(values[50:], starts[1:])]
    assert (starts[0], len(starts)) == (0, min(points, 100))
    assert column["low"] == [min(part, default=None) for part in stretches]
    assert column["high"] == [max(part, default=None) for part in stretches]
    assert shown["blank_at_end"] == {"y": 2, "z": 0}
    assert_problem(http.get(path, params={"group": "c"}), 422, words="['a', 'b']")
    assert_problem(http.get(path, params={"columns": "w"}), 422, "unknown_column")


def test_a_large_file_and_its_refusal_cross_from_the_reading_process(http):
    values = np.arange(400_000.0)
    assert http.post("/v1/series", content=npy(values)).json()["columns"][0]["last"] == 399_999
    values[7] = np.inf
    assert_problem(http.post("/v1/series", content=npy(values)), 422, words="'x'")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b'{"values": [1, Infinity]}',
        b'{"values": [1, 1e999]}',
        b'{"values": "many"}',
        b'{"columns": {"a": [1], "b": [1, 2]}}',
        b'{"columns": {"\\ud800": [1]}}',
        b"[" * 100_000,
        b"\x93NUMPY\x01\x00",
        bytes(range(256)),
    ],
    ids=lambda body: repr(body[:24]),
)
def test_a_bad_body_is_refused(http, body):
    assert_problem(http.post("/v1/series", content=body), 422)
