import time

import numpy as np

from lagsift import OptimalEmbedding
from lagsift.systems import autoregressive

SMALL = autoregressive(400, {0: 0.4, -2: 0.4})
ENDLESS = np.random.default_rng(0).standard_normal(300_000)
"""Counting all its pairs takes most of a minute."""
ALL_PAIRS = OptimalEmbedding(pairs="all")
WAIT = {"Prefer": "wait=60"}


def until(condition, seconds=90):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.02)
    return found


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
