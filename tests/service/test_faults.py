"""An accepted job ends with one result or one clear failure, whatever dies."""

import threading
from contextlib import contextmanager
from functools import cache

import httpx2
import pytest
import redis

import lagsift
from benchmarks.harness import children, metric
from lagsift import DelaySelection, Entropy, MarkovOrder, PredictionError
from lagsift_store.queue import QUEUE
from tests.service.conftest import started
from tests.service.support import (
    ALL_PAIRS,
    ENDLESS,
    SMALL,
    assert_problem,
    until,
)
from tests.support import analyse

LEASE = 2
LONG = ENDLESS[:64_000]


@cache
def undisturbed():
    return analyse(ALL_PAIRS, LONG)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with started(data_dir=folder, workers=2, threads=1, lease_seconds=LEASE) as running:
        done = threading.Event()

        def supervise():
            while not done.wait(0.1):
                running.supervisor.revive()

        supervisor = threading.Thread(target=supervise)
        supervisor.start()
        yield running
        done.set()
        supervisor.join()


@pytest.fixture(autouse=True)
def both_workers_take_jobs(stack, client, http):
    def both_are_up():
        try:
            return len(pool_children(stack)) == 2 and metric(http, "workers") >= 2
        except (httpx2.TransportError, StopIteration):
            return False

    until(both_are_up)


def pool_children(stack):
    workers = [child for child in stack.supervisor.children if child.name == "worker"]
    if any(child.process.poll() is not None for child in workers):
        return []
    return [child for worker in children(stack, "worker") for child in worker.children()]


def under_way(client, http):
    job = client.submit(LONG, ALL_PAIRS)
    until(lambda: job.refresh().progress > 0.1 and metric(http, "leases") == 2)
    return job


@contextmanager
def frozen(victims):
    for victim in victims:
        victim.suspend()
    try:
        yield
    finally:
        for victim in victims:
            victim.resume()


@pytest.mark.parametrize("victim", ["pool child", "worker", "api", "redis"])
def test_kill_9_in_the_middle_of_a_job(stack, client, http, victim):
    before = metric(http, 'jobs_ended_total{status="succeeded"}')
    job = under_way(client, http)
    (pool_children(stack) if victim == "pool child" else children(stack, victim))[0].kill()
    assert job.result() == undisturbed()
    assert metric(http, 'jobs_ended_total{status="succeeded"}') == before + 1
    if victim in ("api", "redis"):
        assert job.info.attempts == 1


def test_a_worker_frozen_past_its_lease_commits_nothing(stack, client, http):
    job = under_way(client, http)
    with frozen(pool_children(stack)[:1]):
        assert job.result() == undisturbed()
        ended, total = job.info, metric(http, 'jobs_ended_total{status="succeeded"}')
        assert ended.attempts == 2
    # Only once both workers hold leases again has the woken one finished with the old job.
    other = under_way(client, http)
    assert job.refresh() == ended
    assert metric(http, 'jobs_ended_total{status="succeeded"}') == total
    other.cancel()


def test_a_lost_message_is_sent_again(stack, client):
    with redis.Redis.from_url(stack.redis_url) as store, frozen(children(stack, "worker")):
        until(lambda: store.info("clients")["blocked_clients"] == 0)
        job = client.submit(SMALL, MarkovOrder())
        assert store.delete(QUEUE) == 1
    assert job.result() == analyse(MarkovOrder(), SMALL)
    assert job.info.attempts == 1


def test_a_timeout_holds_when_the_server_is_silent(stack, client):
    job = client.submit(LONG, ALL_PAIRS)
    with frozen(children(stack, "api")), pytest.raises(lagsift.JobTimeout):
        job.result(timeout=0.1)
    job.cancel()


def test_a_job_that_always_kills_its_worker_fails_after_three_attempts(stack, client):
    job = client.submit(ENDLESS, Entropy(of={"x": [0, 1]}, epsilons=[1], pairs="all"))
    for attempt in 1, 2, 3:
        until(lambda n=attempt: job.refresh().attempts == n)
        for child in pool_children(stack):
            child.kill()
    with pytest.raises(lagsift.JobFailed, match="Three workers"):
        job.result()
    assert (job.info.error.code, job.info.attempts) == ("worker_lost", 3)


def test_a_healthy_part_much_longer_than_the_lease_runs_once(client, http):
    lost = metric(http, "leases_lost_total")
    spec = Entropy(of={"x": list(range(0, 30, 3))}, epsilons=[1], pairs="all")
    job = client.submit(ENDLESS, spec)
    info = job.wait(4 * LEASE)
    assert (info.status, info.attempts, metric(http, "leases_lost_total")) == ("running", 1, lost)
    job.cancel()


def test_a_worker_that_is_asked_to_stop_hands_its_share_back(stack, client, http):
    lost = metric(http, "leases_lost_total")
    job = under_way(client, http)
    children(stack, "worker")[0].terminate()
    assert job.result() == undisturbed()
    assert metric(http, "leases_lost_total") == lost


@pytest.mark.parametrize(
    ("spec", "length"),
    [
        (MarkovOrder(pairs="all"), 60_000),
        (Entropy(of={"x": [1]}, given={"x": [-7, -3, 0]}, pairs="all"), 90_000),
        (PredictionError(pairs="all"), 11_000),
        (DelaySelection(pairs="all", dimensions=[3, 5]), 50_000),
    ],
    ids=lambda value: getattr(value, "kind", value),
)
def test_a_job_spread_over_workers_gives_the_result_of_one(stack, client, spec, length):
    job = client.submit(ENDLESS[:length], spec)
    assert job.result() == analyse(spec, ENDLESS[:length])
    with redis.Redis.from_url(stack.redis_url) as store:
        assert int(store.hget(f"lagsift:job:local:{job.id}", "leases")) > 1


def test_while_redis_is_away_callers_are_told_to_retry():
    with started() as own, httpx2.Client(base_url=own.url) as http:
        own.supervisor.stop(["worker"])
        assert_problem(http.get("/readyz"), 503, words="No worker")
        own.supervisor.stop(["redis"])
        for answer in http.get("/readyz"), http.post("/v1/series", json={"values": [1]}):
            assert_problem(answer, 503, "unavailable")
            assert answer.headers["retry-after"]
        assert http.get("/healthz").is_success
