"""An accepted job ends with one result or one clear failure, whatever dies or fills up."""

import json
from contextlib import contextmanager
from functools import cache

import httpx2
import pytest

import lagsift
from benchmarks.harness import children, metric
from lagsift import DelaySelection, Entropy, MarkovOrder, PredictionError
from lagsift_store.queue import QUEUE
from tests.service.conftest import started
from tests.service.support import (
    ALL_PAIRS,
    ENDLESS,
    ONE_LONG_PART,
    SMALL,
    assert_problem,
    frozen,
    pool_processes,
    submit_as_long,
    supervised,
    until,
)
from tests.support import analyse

VALUES = ENDLESS[:7000]
SUCCEEDED = 'jobs_ended_total{status="succeeded"}'


@cache
def undisturbed():
    return analyse(ALL_PAIRS, VALUES)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with started(data_dir=folder, workers=2, threads=1, lease_seconds=3) as own, supervised(own):
        yield own


@pytest.fixture(autouse=True)
def both_workers_take_jobs(stack, http, store):
    def both_are_up():
        # The heartbeat of a worker that has just been killed may still count, but not its channel.
        answering = http.get("/readyz").is_success and metric(http, "workers") == 2
        return answering and len(pool_processes(stack)) == len(store.pubsub_channels("*:worker:*"))

    until(both_are_up, ignoring=httpx2.TransportError)


@pytest.fixture
def midway(stack, client, http, store):
    """Gives a job that is partly done, with both workers frozen while they hold leases on it."""

    def is_midway(job):
        return store.zcard("lagsift:leases") == 2 and store.exists(
            f"lagsift:findings:local:{job.id}"
        )

    @contextmanager
    def catch():
        while True:
            job = submit_as_long(stack, client, ALL_PAIRS, VALUES)
            until(lambda job=job: is_midway(job) or job.refresh().ended)
            with frozen(pool_processes(stack)):
                if is_midway(job):
                    yield job
                    return
            job.delete()

    return catch


@pytest.mark.parametrize("victim", ["pool process", "worker", "api", "redis"])
def test_kill_9_in_the_middle_of_a_job(stack, http, midway, victim):
    with midway() as job:
        before = metric(http, SUCCEEDED)
        (pool_processes(stack) if victim == "pool process" else children(stack, victim))[0].kill()
    assert job.result() == undisturbed()
    assert metric(http, SUCCEEDED) == before + 1
    assert job.info.attempts == (1 if victim in ("api", "redis") else 2)


def test_a_worker_frozen_past_its_lease_commits_nothing(stack, client, http, midway):
    with midway() as job:
        pool_processes(stack)[0].resume()
        assert job.result() == undisturbed()
        ended, total = job.info, metric(http, SUCCEEDED)
        assert ended.attempts == 2
    # Only once both workers hold leases again has the woken one finished with the old job.
    others = [client.submit(ENDLESS, ONE_LONG_PART) for _ in range(2)]
    until(lambda: metric(http, "leases") == 2)
    assert (job.refresh(), metric(http, SUCCEEDED)) == (ended, total)
    for other in others:
        other.cancel()


def test_a_lost_message_loses_no_job(stack, client, store):
    with frozen([*children(stack, "worker"), *pool_processes(stack)]):
        until(lambda: store.info("clients")["blocked_clients"] == 0)
        job = client.submit(SMALL, MarkovOrder())
        assert store.delete(QUEUE) == 1
    assert job.result() == analyse(MarkovOrder(), SMALL)
    assert job.info.attempts == 1


def test_only_a_job_that_keeps_killing_its_worker_fails(stack, client, store):
    """Its leases would take an hour to run out, so each death must be noticed at once.

    Each costs seconds, so the first five are only written into the record.
    """
    with frozen(pool_processes(stack)):
        job = client.submit(ENDLESS[:100_000], ONE_LONG_PART)
        store.hset(f"lagsift:work:local:{job.id}", "losses 0", 5)
    for attempt in range(1, 4):
        until(lambda n=attempt: job.refresh().attempts == n)
        assert job.status == "running"
        with frozen(victims := pool_processes(stack)):
            store.zincrby("lagsift:leases", 3_600_000, f"local:{job.id} {attempt}")
            for victim in victims:
                victim.kill()
    with pytest.raises(lagsift.JobFailed, match="Eight workers"):
        job.result(timeout=90)
    assert (job.info.error.code, job.info.attempts) == ("worker_lost", 3)


def test_a_small_job_on_which_workers_died_runs_beside_no_other(stack, client, store):
    longs = [client.submit(ENDLESS, ONE_LONG_PART) for _ in range(2)]
    until(lambda: all(job.refresh().status == "running" for job in longs))
    store.hset(f"lagsift:job:local:{'job_' + '0' * 24}", "losses", 2)
    suspect = submit_as_long(stack, client, MarkovOrder(), SMALL, work=0.1, id="job_" + "0" * 24)
    client.markov_order(SMALL)
    assert suspect.refresh().status == "queued"
    for job in longs:
        job.cancel()
    assert suspect.result() == analyse(MarkovOrder(), SMALL)


def test_past_redis_s_limit_leases_results_and_deletions_are_still_recorded(stack, store, midway):
    with midway() as job:
        store.config_set("maxmemory", 1)
        for victim in pool_processes(stack):
            victim.kill()
    try:
        assert job.result(timeout=90) == undisturbed()
        job.delete()
    finally:
        store.config_set("maxmemory", 0)


@pytest.mark.parametrize(
    ("spec", "length"),
    [
        (MarkovOrder(pairs="all"), 4000),
        (Entropy(of={"x": [1]}, given={"x": [-7, -3, 0]}, pairs="all"), 4000),
        (PredictionError(pairs="all"), 800),
        (DelaySelection(pairs="all", dimensions=[3, 5]), 1000),
    ],
    ids=lambda value: getattr(value, "kind", value),
)
def test_a_job_spread_over_workers_gives_the_result_of_one(stack, client, store, spec, length):
    job = submit_as_long(stack, client, spec, ENDLESS[:length])
    assert job.result() == analyse(spec, ENDLESS[:length])
    assert int(store.hget(f"lagsift:job:local:{job.id}", "leases")) > 1


def test_a_job_that_another_release_half_did_still_gets_the_right_result(stack, client, store):
    with frozen(pool_processes(stack)):
        job = submit_as_long(stack, client, ALL_PAIRS, VALUES)
        # That release had other plans, and may have cut the job into other parts.
        store.hset(f"lagsift:job:local:{job.id}", mapping={"release": "0.2.0", "plan": "{}"})
        store.hset(f"lagsift:findings:local:{job.id}", "old", '0.2.0 {"0": [{"epsilon": 0.1}, []]}')
    assert job.result() == undisturbed()
    assert not store.exists(f"lagsift:findings:local:{job.id}")


@pytest.mark.parametrize(
    ("fields", "code"), [({"lead": 1000}, "too_short"), ({"retired": 1}, "invalid_request")]
)
def test_another_release_s_job_that_is_now_refused_fails_clearly(
    stack, client, store, fields, code
):
    with frozen(pool_processes(stack)):
        job = client.submit(SMALL, MarkovOrder())
        stored = {"release": "0.2.0", "analysis": json.dumps({"kind": "markov_order", **fields})}
        store.hset(f"lagsift:job:local:{job.id}", mapping=stored)
    assert job.wait().error.code == code


def test_a_timeout_holds_when_the_server_is_silent(stack, client):
    with frozen(pool_processes(stack)):
        job = client.submit(SMALL, MarkovOrder())
        with frozen(children(stack, "api")), pytest.raises(lagsift.JobTimeout):
            job.result(timeout=0.1)


def test_a_stopping_worker_hands_its_shards_back_and_callers_learn_what_is_away(
    stack, client, http, store
):
    """The last here, since it leaves the stack stopped."""
    lost = metric(http, "leases_lost_total")
    job = client.submit(ENDLESS, ONE_LONG_PART)
    until(lambda: job.refresh().status == "running")
    stack.supervisor.revive = lambda: None
    stack.supervisor.stop(["worker"])
    assert (job.refresh().status, metric(http, "leases_lost_total")) == ("queued", lost)
    assert_problem(http.get("/readyz"), 503, words="No worker")
    stack.supervisor.stop(["redis"])
    for answer in http.get("/readyz"), http.post("/v1/series", json={"values": [1]}):
        assert_problem(answer, 503, "unavailable")
        assert answer.headers["retry-after"]
    assert http.get("/healthz").is_success
