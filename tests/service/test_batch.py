import io

import pandas as pd

import lagsift
from tests.analyses.batch.test_batch import TABLE
from tests.service.support import assert_problem


def test_a_batch_is_one_job_with_one_table_and_one_report(client, http):
    spec = lagsift.Batch(analysis=lagsift.LagSelection(history=5))
    job = client.submit(TABLE, spec, group="store")
    assert job.result() == lagsift.run(TABLE, spec, group="store")
    assert job.info.analysis["analysis"] == {"kind": "lag_selection", "history": 5}
    assert "2 of 3 groups" in job.report()

    path, csv = f"/v1/jobs/{job.id}/result", {"Accept": "text/csv"}
    table = pd.read_csv(io.StringIO(http.get(path, headers=csv).text))
    assert table.label.tolist() == [7, 8, 9]
    assert table.error_code.fillna("").tolist() == ["", "", "too_short"]
    assert http.get(f"{path}?table=items", headers=csv).text.startswith("label,summary")
    assert_problem(http.get(f"{path}?table=forecast", headers=csv), 422, "unknown_table")
