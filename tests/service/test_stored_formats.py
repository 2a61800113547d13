"""What a release has stored must open in every later one.

Each file in `formats` is the whole of Redis as a release left it, with what the API then showed.
Never edit one: a change that cannot read it needs a migration, and a new file.
"""

import base64
import json
from pathlib import Path

import numpy as np
import pytest

from lagsift.analyses.registry import SPECS
from tests.service.support import until

FORMATS = sorted((Path(__file__).parent / "formats").glob("*.json"))


@pytest.mark.parametrize("path", FORMATS, ids=lambda path: path.stem)
def test_records_open_whole_and_unfinished_jobs_finish(path, client, http, store):
    saved = json.loads(path.read_text())
    finished, queued = (np.atleast_1d(saved[which]).tolist() for which in ("finished", "queued"))
    writes = store.pipeline()
    writes.flushdb()
    for command in saved["commands"]:
        words = [base64.b64decode(w["base64"]) if isinstance(w, dict) else w for w in command]
        writes.execute_command(*words)
    for id in queued:
        writes.hdel(f"lagsift:job:local:{id}", "release")  # It may be this one's number.
    writes.execute()

    for route, shown in saved["shown"].items():
        assert shown.items() <= http.get(route).json().items()
    for job in map(client.job, finished):
        assert str(job.result())
        assert "<svg" in job.report()
    for job in map(client.job, queued):
        assert job.result() == client.run(
            saved["series"], SPECS[job.info.kind](**job.info.analysis)
        )

    # They count against the quota, and no longer once they are gone.
    assert store.hexists("lagsift:ledger", f"values local:{saved['series']}")
    client.delete_series(saved["series"])
    for job in client.jobs():
        job.delete()
    assert store.hget("lagsift:usage", "local") == b"0"
    until(lambda: http.get("/readyz").is_success)
