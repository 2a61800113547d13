import asyncio
import io
import socket
import threading
import time
from contextlib import aclosing, closing, contextmanager, nullcontext, suppress
from unittest.mock import patch

import numpy as np
import psutil

from benchmarks.harness import children
from lagsift import Entropy, OptimalEmbedding
from lagsift.systems import autoregressive
from lagsift_store.account import Account
from lagsift_store.api_store import ApiStore
from lagsift_store.queue import celery_app, wake_worker
from lagsift_store.settings import Settings
from tests.support import as_series, plan

SMALL = autoregressive(400, {0: 0.4, -2: 0.4})
ENDLESS = np.random.default_rng(0).standard_normal(300_000)
"""Counting all its pairs takes most of a minute."""
ALL_PAIRS = OptimalEmbedding(pairs="all")
ONE_LONG_PART = Entropy(of={"x": list(range(0, 30, 3))}, epsilons=[1], pairs="all")
WAIT = {"Prefer": "wait=60"}


def until(condition, seconds=90, ignoring=()):
    """Polls until the condition gives something true, and returns that."""
    began = time.monotonic()
    while True:
        with suppress(ignoring):
            if found := condition():
                return found
        waited = time.monotonic() - began
        assert waited < seconds, "The condition never held."
        # Asking often through a long wait would take the core from what is being waited for.
        time.sleep(min(0.02 + waited / 20, 0.5))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def npy(array):
    body = io.BytesIO()
    np.save(body, array)
    return body.getvalue()


def pool_processes(stack):
    """The children of the workers, which run the jobs."""
    found = []
    with suppress(psutil.NoSuchProcess):
        for worker in children(stack, "worker"):
            found += [
                child for child in worker.children() if child.status() != psutil.STATUS_ZOMBIE
            ]
    return found


@contextmanager
def frozen(victims):
    for victim in victims:
        victim.suspend()
    try:
        yield
    finally:
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                victim.resume()


@contextmanager
def supervised(stack):
    """Whatever ends is started again, as under `lagsift serve`."""
    done = threading.Event()

    def supervise():
        while not done.wait(0.1):
            stack.supervisor.revive()

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        done.set()
        supervisor.join()


def on_account(stack, act, **settings):
    """Awaits `act(account)`, on the store itself and past the API's checks."""

    async def run():
        store = ApiStore(Settings(redis_url=stack.redis_url, **settings))
        async with aclosing(store.redis):
            return await act(Account(store, "local"))

    return asyncio.run(run())


def submit_as_long(stack, client, spec, values, work=100, id=None):
    """With a plan that overstates the work, a short job is cut into shards as a long one is."""
    overstated, data = plan(spec, values), as_series(values).to_bytes()
    overstated.work = work
    with patch("lagsift_store.account._new_id", return_value=id) if id else nullcontext():
        job = on_account(stack, lambda account: account.submit(spec, overstated, data, None))
    with closing(celery_app(Settings(redis_url=stack.redis_url))) as app:
        wake_worker(app)
    return client.job(job.id)


def inline_job(kind="optimal_embedding", values=SMALL, **fields):
    return {"series": {"values": list(values)}, "analysis": {"kind": kind, **fields}}


def assert_problem(response, status, code=None, words=""):
    assert (response.status_code, response.headers["content-type"]) == (
        status,
        "application/problem+json",
    ), response.text
    problem = response.json()
    assert problem["status"] == status
    assert code in (None, problem["code"])
    assert words in problem["detail"]
