"""Real files as their publishers saved them, against the readings that come with them."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.reading.checks import groups, info, read, refusal

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "files"
if not FOLDER.is_dir():
    pytest.skip("the published files in ../shared are absent", allow_module_level=True)
READINGS = json.loads((FOLDER / "readings.json").read_bytes())["files"]
BLOWFLIES = READINGS.pop("blowflies.csv")


@pytest.mark.parametrize("name", READINGS)
def test_with_no_options(name):
    expected, found = READINGS[name], info(read((FOLDER / name).read_bytes()))
    by_name = {column.name: column for column in found.columns}
    for column, summary in {
        expected["column"]: expected,
        **expected.get("other_columns", {}),
    }.items():
        for field in "count", "mean", "first", "last":
            assert getattr(by_name[column], field) == pytest.approx(summary[field], rel=1e-5)
        assert by_name[column].count == summary["count"]
    if "time_first" in expected:
        assert pd.Timestamp(found.time.first) == pd.Timestamp(expected["time_first"])
        assert pd.Timestamp(found.time.last) == pd.Timestamp(expected["time_last"])
    else:
        assert found.time is None


def test_experiments_with_different_steps():
    body = (FOLDER / "blowflies.csv").read_bytes()
    assert "only_groups=2,3,4" in refusal("mixed_steps", body)
    rows = {label: group["n_rows"] for label, group in BLOWFLIES["groups"].items()}
    assert groups(read(body, row_order=True)) == rows
    assert groups(read(body, only_groups="2,3,4")) == {label: rows[label] for label in "234"}
    assert groups(read(body, only_groups="1")) == {"1": rows["1"] + 1}
