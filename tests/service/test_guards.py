"""Who may call, and how much they may ask."""

import httpx2
import numpy as np
import pytest
import redis

import lagsift
from lagsift import Client, MarkovOrder
from lagsift.errors import SetupError
from lagsift_service.listener import listen
from lagsift_store.settings import Settings
from tests.service.conftest import started
from tests.service.support import ALL_PAIRS, ENDLESS, SMALL, assert_problem, inline_job, until


@pytest.fixture(scope="module")
def guarded():
    limits = {"max_work": 500, "max_run_seconds": 4, "max_unfinished_jobs": 2}
    with started(api_keys="ann, bo", max_body_bytes=10**7, retention_seconds=3, **limits) as stack:
        yield stack


@pytest.fixture
def ann(guarded):
    with Client(guarded.url, "ann") as client:
        yield client


@pytest.fixture
def as_ann(guarded):
    with httpx2.Client(base_url=guarded.url, headers={"Authorization": "Bearer ann"}) as http:
        yield http


@pytest.fixture
def store(guarded):
    with redis.Redis.from_url(guarded.redis_url) as connection:
        yield connection


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
    ],
)
def test_without_keys_a_web_page_cannot_call(http, headers):
    assert_problem(http.get("/v1/jobs", headers=headers), 403, words="LAGSIFT_API_KEYS")


def test_without_keys_the_own_docs_page_can(http, stack):
    assert http.get("/v1/jobs", headers={"Origin": stack.url}).is_success
    assert http.get("/v1/jobs", headers={"Host": "localhost:8000"}).is_success


def test_without_keys_it_listens_on_loopback_only():
    with pytest.raises(SetupError, match="LAGSIFT_API_KEYS"):
        listen(Settings(), "0.0.0.0", 0)


@pytest.mark.parametrize("header", ["", "Bearer an", "Bearer ann, bo", "Basic ann"])
def test_a_wrong_key_is_refused(guarded, header):
    answer = httpx2.post(
        f"{guarded.url}/v1/jobs", json=inline_job(), headers={"Authorization": header}
    )
    assert_problem(answer, 401, "unauthorized")
    assert answer.headers["www-authenticate"] == "Bearer"


def test_each_key_sees_only_its_own(guarded, ann):
    series = ann.upload(SMALL)
    job = ann.submit(series, MarkovOrder())
    with Client(guarded.url, "bo") as bo:
        assert list(bo.jobs()) == []
        for call in bo.series, bo.delete_series, bo.markov_order:
            with pytest.raises(lagsift.NotFound):
                call(series.id)
        with pytest.raises(lagsift.NotFound):
            bo.job(job.id)
    assert job.result().kind == "markov_order"


def test_a_body_past_the_limit_is_refused_whether_or_not_its_size_is_announced(as_ann):
    for content in b"1\n" * 5_000_001, iter([b"1\n" * 500_001] * 10):
        assert_problem(as_ann.post("/v1/series", content=content), 413, words="10,000,000 bytes")


def test_too_much_work_is_refused(ann):
    with pytest.raises(lagsift.Refused, match="LAGSIFT_MAX_WORK"):
        ann.submit(np.tile(ENDLESS, 4), ALL_PAIRS)


def test_too_many_jobs_are_refused_until_one_ends(ann, as_ann):
    jobs = [ann.submit(ENDLESS, ALL_PAIRS) for _ in range(2)]
    answer = as_ann.post("/v1/jobs", json=inline_job())
    assert_problem(answer, 429, words="cancel")
    assert answer.headers["retry-after"]
    for job in jobs:
        job.cancel()
    assert as_ann.post("/v1/jobs", json=inline_job()).status_code == 202


def test_a_job_keeps_its_series_past_retention_but_not_past_its_time_limit(ann, store):
    series = ann.upload(ENDLESS)
    job = ann.submit(series, ALL_PAIRS)
    until(lambda: not store.keys(f"*:series:*{series.id}"))
    assert store.keys(f"*:values:*{series.id}") or job.refresh().ended
    with pytest.raises(lagsift.JobFailed, match="LAGSIFT_MAX_RUN_SECONDS"):
        job.result()
    assert not store.keys(f"*{series.id}")
    until(lambda: not store.keys(f"*{job.id}"))
    assert job.id not in [listed.id for listed in ann.jobs()]


def test_a_nearly_full_store_takes_nothing_new_but_finishes_what_it_has(ann, as_ann, store):
    job = ann.submit(ENDLESS[:20_000], ALL_PAIRS)
    store.config_set("maxmemory", int(store.info("memory")["used_memory"] * 1.2))
    try:
        for path, body in ("/v1/series", {"values": [1]}), ("/v1/jobs", inline_job()):
            answer = as_ann.post(path, json=body)
            assert_problem(answer, 503, "store_full")
            assert answer.headers["retry-after"]
        assert len(job.result().rows) == 40
    finally:
        store.config_set("maxmemory", 0)
