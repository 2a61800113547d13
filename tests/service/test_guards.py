"""With keys: who may call, how much they may ask, and that one cannot crowd out another."""

import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import httpx2
import numpy as np
import pytest

import lagsift
from benchmarks.harness import metric
from lagsift import Client, MarkovOrder, PredictionError
from tests.service.conftest import started
from tests.service.support import (
    ALL_PAIRS,
    ENDLESS,
    ONE_LONG_PART,
    SMALL,
    assert_problem,
    frozen,
    inline_job,
    npy,
    on_account,
    pool_processes,
    until,
)

MB = 10**6
LARGE_RESULT = PredictionError(
    history=2,
    epsilons=np.geomspace(0.1, 3, 100),
    embeddings=[{"x": [-offset]} for offset in range(40)],
)


@pytest.fixture(scope="module")
def stack():
    limits = {"max_work": 500, "max_unfinished_jobs": 20, "max_body_bytes": 10 * MB}
    times = {"max_run_seconds": 4, "lease_seconds": 3, "stall_seconds": 3, "retention_seconds": 900}
    with started(api_keys="ann, bo", threads=1, **limits, **times) as own:
        yield own


@pytest.fixture(autouse=True)
def emptied(store):
    yield
    store.config_set("maxmemory", 0)
    store.flushdb()


@pytest.fixture
def ann(stack):
    with Client(stack.url, "ann") as client:
        yield client


@pytest.fixture
def bo(stack):
    with Client(stack.url, "bo") as client:
        yield client


@pytest.fixture
def as_ann(http):
    http.headers["Authorization"] = "Bearer ann"
    return http


def leave_room(store, size):
    """Set `maxmemory` so that about so many more bytes are admitted."""
    store.config_set("maxmemory", int((store.info("memory")["used_memory"] + size) / 0.8))


@pytest.mark.parametrize("header", ["", "Bearer an", "Bearer ann, bo", "Basic ann"])
def test_a_wrong_key_is_refused(http, header):
    answer = http.post("/v1/jobs", json=inline_job(), headers={"Authorization": header})
    assert_problem(answer, 401, "unauthorized")
    assert answer.headers["www-authenticate"] == "Bearer"


def test_each_key_sees_only_its_own(ann, bo):
    series = ann.upload(SMALL)
    job = ann.submit(series, MarkovOrder())
    assert list(bo.jobs()) == []
    for call in bo.series, bo.delete_series, bo.markov_order:
        with pytest.raises(lagsift.NotFound):
            call(series.id)
    with pytest.raises(lagsift.NotFound):
        bo.job(job.id)
    assert job.result().kind == "markov_order"
    assert job.info.expires_at - job.info.finished_at == timedelta(seconds=900)


def test_a_body_past_the_limit_is_refused_whether_or_not_its_size_is_announced(as_ann):
    for content in b"1\n" * 5_000_001, iter([b"1\n" * 500_001] * 10):
        assert_problem(as_ann.post("/v1/series", content=content), 413, words="10,000,000 bytes")


def test_too_much_work_is_refused(ann):
    with pytest.raises(lagsift.Refused, match="LAGSIFT_MAX_WORK"):
        ann.submit(ENDLESS[:250_000], PredictionError(pairs="all"))


def test_keys_are_served_in_turn_and_each_may_queue_only_so_many(stack, ann, as_ann, bo):
    with frozen(pool_processes(stack)), ThreadPoolExecutor(1) as thread:
        series = ann.upload(SMALL)
        backlog = [ann.submit(series, MarkovOrder()) for _ in range(20)]
        answer = as_ann.post("/v1/jobs", json=inline_job())
        assert_problem(answer, 429, "too_many_jobs", "cancel")
        assert answer.headers["retry-after"]
        patient = thread.submit(ann.markov_order, series)
        late = bo.submit(SMALL, MarkovOrder())
        pool_processes(stack)[0].resume()
        assert patient.result() == late.result()
    assert sum(job.wait().started_at < late.info.started_at for job in backlog) <= 1


def test_a_long_job_keeps_its_lease_and_its_series_but_not_past_its_time_limit(ann, bo, store):
    series = ann.upload(ENDLESS)
    job = ann.submit(series, ONE_LONG_PART)
    assert store.pexpire(*store.keys(f"*:series:*{series.id}"), 1)
    until(lambda: job.refresh().status != "queued")
    assert store.pttl(*store.keys(f"*:values:*{series.id}")) == -1
    beside = bo.submit(SMALL, MarkovOrder())
    with pytest.raises(lagsift.JobFailed, match="LAGSIFT_MAX_RUN_SECONDS"):
        job.result()
    assert job.info.attempts == 1
    assert beside.wait().started_at < job.info.finished_at
    assert not store.keys(f"*{series.id}")
    assert store.pexpire(*store.keys(f"*:job:*{job.id}"), 1)
    until(lambda: not list(ann.jobs()))


def test_a_nearly_full_store_takes_nothing_new_but_finishes_what_it_has(stack, ann, as_ann, store):
    with frozen(pool_processes(stack)):
        job = ann.submit(ENDLESS[:2000], ALL_PAIRS)
        store.set("another program's", bytes(30 * MB))
        store.config_set("maxmemory", 35 * MB)
        for path, body in ("/v1/series", {"values": [1]}), ("/v1/jobs", inline_job()):
            answer = as_ann.post(path, json=body)
            assert_problem(answer, 503, "store_full")
            assert answer.headers["retry-after"]
    assert len(job.result().rows) == 40


def test_room_for_a_result_is_reserved_and_it_is_kept_compressed(stack, as_ann, bo, store):
    body = inline_job(
        values=SMALL[:150],
        **LARGE_RESULT.model_dump(exclude_unset=True) | {"kind": "prediction_error"},
    )
    leave_room(store, 8 * MB)
    with frozen(pool_processes(stack)):
        answers = [as_ann.post("/v1/jobs", json=body) for _ in range(12)]
        assert_problem(answers[-1], 429, words="reserved")
        other = bo.submit(SMALL, MarkovOrder())
    assert other.result()
    paths = [answer.headers["location"] for answer in answers if answer.is_success]
    assert 0 < len(paths) < 8
    for path in paths:
        sent = as_ann.get(f"{path}/result", headers={"Prefer": "wait=60"})
        assert sent.num_bytes_downloaded < len(sent.content) / 4 > 100_000
    assert metric(as_ann, "store_reserved_bytes") == 0
    assert store.memory_usage(*store.keys(f"*:job:*{path[-24:]}")) < len(sent.content) / 3
    for refusal in "identity", "gzip;q=0.0":
        plain = as_ann.get(f"{path}/result", headers={"Accept-Encoding": refusal})
        assert plain.num_bytes_downloaded == len(plain.content) == len(sent.content)


def test_a_result_that_outgrows_all_room_is_a_clear_failure(stack, ann, store):
    with frozen(pool_processes(stack)):
        job = ann.submit({"x": SMALL[:150]}, LARGE_RESULT)
        store.hset(*store.keys(f"*:job:*{job.id}"), "reserved", -MB)
        store.config_set("maxmemory", 1)
    assert job.wait().error.code == "store_full"


def test_a_key_that_fills_its_share_leaves_room_for_others_and_nothing_behind(
    ann, as_ann, bo, store
):
    values, stored = np.random.default_rng(0).standard_normal(250_000), []
    leave_room(store, 30 * MB)
    with pytest.raises(lagsift.Refused, match="LAGSIFT_MAX_STORED_BYTES"):
        stored.extend(ann.upload(values) for _ in range(20))
    assert 4 <= len(stored) == len(store.keys("*:values:*")) <= 9
    assert metric(as_ann, "store_reserved_bytes") == 0
    assert bo.upload(values)
    assert bo.markov_order(SMALL)
    for series in stored[:3]:
        ann.delete_series(series)
    assert ann.upload(values)


def test_a_value_takes_eight_bytes_and_an_upload_that_cannot_fit_is_told_so(ann, store):
    values = np.random.default_rng(0).standard_normal(2**20 - 100)
    ann.upload(values)
    assert store.memory_usage(*store.keys("*:values:*"), samples=0) < 8.1 * values.size
    store.flushdb()
    store.config_set("maxmemory", 10 * MB)
    with pytest.raises(lagsift.Refused, match="whole store"):
        ann.upload(values)
    assert not store.keys("*:values:*")


def test_a_fixed_quota_is_given_back_by_expiry_and_by_an_upload_that_fails(stack, store):
    async def act(account):
        await account.put_series("series_1", "{}", bytes(2 * MB), None)
        with pytest.raises(lagsift.APIError, match="past its share"):
            await account.put_series("series_2", "{}", bytes(2 * MB), None)
        with pytest.raises(lagsift.APIError, match="past its share"):
            await account.put_series("series_3", "{}" + " " * MB, b"1", None)

    on_account(stack, act, max_stored_bytes=3 * MB, retention_seconds=2)
    until(lambda: store.hget("lagsift:usage", "local") == b"0")
    assert not store.keys("*series_*")


def test_stalled_uploads_hold_up_only_their_own_key_and_only_for_a_while(stack, ann, bo):
    address = "127.0.0.1", httpx2.URL(stack.url).port
    head = (
        f"POST /v1/series HTTP/1.1\r\nAuthorization: Bearer ann\r\nContent-Length: {9 * MB}\r\n\r\n"
    )
    with ExitStack() as held, ThreadPoolExecutor(2) as threads:
        silent, trickle, large = (
            held.enter_context(socket.create_connection(address, timeout=60)) for _ in range(3)
        )
        silent.sendall(b"POST /v1/ser")
        trickle.sendall(head.encode())
        large.sendall(head.encode() + bytes(8 * MB))
        own, other = (threads.submit(c.upload, npy(ENDLESS[:100_000])) for c in (ann, bo))
        while not (other.done() and select.select([trickle], [], [], 0)[0]):
            if not select.select([trickle], [], [], 0)[0]:
                trickle.sendall(b"1")
            large.sendall(bytes(4000))
            time.sleep(0.1)
        assert other.result().length == 100_000
        assert not own.done()
        assert b" 408 " in trickle.recv(100)
        assert silent.recv(100) == b""
        large.close()
        assert own.result().length == 100_000
