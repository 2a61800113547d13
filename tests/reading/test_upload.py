import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lagsift.reading.encode import encode
from tests.reading.checks import axis, columns, groups, read

DAYS = pd.date_range("2020-03-28", periods=3)


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 0],
        (Decimal(1), float("nan"), False),
        np.ma.array([1, 5, 0], mask=[False, True, False]),
        np.array([[1], [np.nan], [0]], dtype=np.float32),
        {"x": [1, pd.NA, 0]},
        pd.Series([1, None, 0], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series([1, None, 0], dtype="category"),
        pd.DataFrame({"x": ["1", None, "0"]}),
        pl.Series([1, None, 0]),
        pl.DataFrame({"x": [True, None, False]}),
    ],
)
def test_values_and_gaps(data):
    series = read(encode(data))
    assert (columns(series), axis(series)) == ({"x": [1, None, 0]}, None)


def test_nested_lists_are_steps_by_columns():
    rows = [[step, None] for step in range(6)]
    assert columns(read(encode(rows))) == {"x1": list(range(6)), "x2": [None] * 6}


@pytest.mark.parametrize(
    "data",
    [
        pd.Series([5, 3, 4], DAYS, name="time"),
        pd.Series([5, 3, 4], DAYS.tz_localize("Europe/Berlin")),
        pd.Series([5, 3, 4], DAYS.to_period()),
        pd.Series([5, 3, 4], DAYS.strftime("%d.%m.%Y")),
        pd.DataFrame({"index": [5, 3, 4]}, DAYS),
        pd.DataFrame({"when": DAYS, "größe": [5, 3, 4]}, index=[7, 2, 40]),
        pl.DataFrame({"when": DAYS.to_numpy(), "v": [5, 3, 4]}),
        pl.DataFrame({"when": DAYS.tz_localize("Europe/Berlin").to_list(), "v": [5, 3, 4]}),
        {"when": [date(2020, 3, day) for day in (28, 29, 30)], "v": [5, 3, 4]},
        {"when": [datetime(2020, 3, day) for day in (30, 28, 29)], "v": [4, 5, 3]},
    ],
)
def test_times_travel_with_the_values(data):
    series = read(encode(data))
    assert series.values.tolist() == [[5, 3, 4]]
    assert axis(series) == ("2020-03-28", 1, "day")


def test_rows_dropped_from_a_frame_are_gaps():
    frame = pd.DataFrame({"a": [1, 2, None, 4, 5]}).dropna()
    assert columns(read(encode(frame))) == {"a": [1, 2, None, 4, 5]}


def test_sorting_a_frame_is_not_undone_by_its_row_numbers():
    frame = pd.DataFrame({"v": [5, 3, 4, 9]})
    for data in frame[::-1], frame.sort_values("v"):
        for body in encode(data), encode(data["v"]), data.to_csv():
            assert columns(read(body)) == {"v": data["v"].tolist()}
    assert columns(read(encode(pd.Series([5, 3, 4], [2021, 2020, 2019])))) == {"x": [4, 3, 5]}


@pytest.mark.parametrize("name", ["count", "day", "time", "level", "min"])
def test_values_keep_their_role_whatever_their_name(name):
    values = np.random.default_rng(0).poisson(4, 60).tolist()
    assert columns(read(encode({name: values, "v": values}))) == {name: values, "v": values}


def test_an_index_of_runs_and_steps():
    index = pd.MultiIndex.from_product([[7, 9], [0, 1, 2]])
    assert groups(read(encode(pd.Series(range(6), index)))) == {"7": 3, "9": 3}


@pytest.mark.parametrize("name", ["time", "run", "year"])
def test_a_lone_column_is_the_values_whatever_its_name(name):
    values = [2000, 2000, 2001, 2001, 2002, 2002]
    for data in {name: values}, pd.Series(values, range(1, 13, 2), name=name):
        assert columns(read(encode(data))) == {name: values}


def test_files_and_bytes_go_as_they_are(tmp_path):
    path = tmp_path / "series.csv"
    path.write_bytes(b"1\n2\n")
    assert encode(path) == encode(str(path)) == encode(b"1\n2\n") == b"1\n2\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (5, "Pass a list"),
        ({1, 2}, "nested|Pass a list"),
        (["a", "b"], "must be numbers"),
        ([1j], "complex"),
        ([[1, 2], [3]], "one length"),
        ([10**400], "too large"),
        (np.zeros((2, 2, 2)), "shape"),
        ({}, "one or more"),
        ({"a": [1], "b": [1, 2]}, "one length"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "name of its own"),
        (pd.Series(DAYS), "must be numbers"),
    ],
)
def test_what_cannot_be_sent(data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        encode(data)


def test_encoding_needs_neither_pandas_nor_polars():
    script = (
        "import sys, lagsift.reading.encode; lagsift.reading.encode.encode({'a': [1]});"
        "assert not {'pandas', 'polars'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
