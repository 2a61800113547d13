"""What a release has stored must open in every later one.

Each file in `formats` is the whole of Redis as one format left it, with what the API then showed.
Never edit one: a change that cannot read it needs a migration, and a new file.
"""

import base64
import json
from pathlib import Path

import httpx2
import pytest
import redis

from lagsift import Client, OptimalEmbedding
from lagsift.systems import autoregressive
from tests.service.conftest import started
from tests.support import analyse

FORMATS = sorted((Path(__file__).parent / "formats").glob("*.json"))


@pytest.mark.parametrize("path", FORMATS, ids=lambda path: path.stem)
def test_records_open_whole_and_an_unfinished_job_finishes(path):
    saved = json.loads(path.read_text())
    with started() as stack, redis.Redis.from_url(stack.redis_url) as store:
        writes = store.pipeline()
        for command in saved["commands"]:
            words = [base64.b64decode(w["base64"]) if isinstance(w, dict) else w for w in command]
            writes.execute_command(*words)
        writes.execute()
        with httpx2.Client(base_url=stack.url) as http, Client(stack.url) as client:
            for route, shown in saved["shown"].items():
                assert shown.items() <= http.get(route).json().items()
            finished, queued = (client.job(saved[job]).result() for job in ("finished", "queued"))
            assert "<svg" in client.job(saved["finished"]).report()
            again = client.optimal_embedding(
                saved["series"], **client.job(saved["queued"]).info.analysis
            )
    assert [row.pairs for row in queued.rows] == [row.pairs for row in finished.rows]
    assert again.rows == queued.rows


def test_a_job_that_another_release_half_did_still_gets_the_right_result():
    values, spec = autoregressive(60_000, {0: 0.4, -2: 0.4}), OptimalEmbedding(pairs="all")
    with (
        started(workers=2, threads=1) as stack,
        redis.Redis.from_url(stack.redis_url) as store,
        Client(stack.url) as client,
    ):
        job = client.submit(values, spec)
        # A partial result of an earlier release, which may have cut the job into other parts.
        store.hset(f"lagsift:findings:local:{job.id}", "old", '0.2.0 {"0": [{"epsilon": 0.1}, []]}')
        assert job.result().rows == analyse(spec, values).rows
        assert not store.exists(f"lagsift:findings:local:{job.id}")
