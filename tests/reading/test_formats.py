import io
import struct
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lagsift.errors import Refused
from lagsift.reading.read import inline_series
from lagsift.series.schema import InlineSeries
from lagsift.series.series import Series
from tests.reading.checks import (
    axis,
    columns,
    groups,
    info,
    notes,
    npy,
    read,
    refusal,
    rezipped,
    workbook,
)

ROWS = [["date", "v"], [date(2021, 3, 13), 1.234], [date(2021, 3, 14), 987]]


def parquet(table, **options):
    body = io.BytesIO()
    pq.write_table(table, body, compression="zstd", **options)
    return body.getvalue()


def test_inline_columns_are_always_values():
    series = inline_series(
        InlineSeries(
            columns={"time": [1, 2, 3, None], "run": [1, 1, 2, 2]},
            time=["2020-01-01", "2020-01-02", "2020-01-05", "2020-01-06"],
            group=["a", "a", 7, 7],
        )
    )
    assert columns(series) == {"time": [1, 2, 3, None], "run": [1, 1, 2, 2]}
    assert groups(series) == {"a": 2, "7": 2}


@pytest.mark.parametrize("body", ['{"values": [1, null, 2.5]}', "\ufeff [1, null, 2.5]"])
def test_json(body):
    assert columns(read(body)) == {"x": [1, None, 2.5]}


@pytest.mark.parametrize("values", [[], [3], [3] * 50, [None] * 5])
def test_short_and_constant_series_are_left_to_the_plans(values):
    series = inline_series(InlineSeries(values=values, time=list(range(len(values)))))
    assert info(Series.from_bytes(series.to_bytes())).length == len(values)


@pytest.mark.parametrize(
    "body",
    [
        "{}",
        '{"value": [1]}',
        '{"values": [1], "columns": {"a": [1]}}',
        '{"values": [1, 2], "time": [1]}',
        '{"values": [NaN]}',
        '{"values": [true, "1"]}',
        '{"values": [1e999]}',
        '{"values": [1' + "0" * 400 + "]}",
        '{"columns": {"\\ud800": [1]}}',
        '```json\n{"values": [1]}\n```',
        "[" * 100_000,
    ],
)
def test_invalid_json(body):
    refusal("invalid_series", body)


@pytest.mark.parametrize(
    "array",
    [
        np.array([[1, 4], [5, 2]], dtype=">i2"),
        np.asfortranarray([[1.0, 4], [5, 2]]),
        np.array([(1, 4), (5, 2)], dtype=[("x1", "f4"), ("x2", "u1")]),
    ],
)
def test_npy(array):
    assert columns(read(npy(array))) == {"x1": [1, 5], "x2": [4, 2]}


@pytest.mark.parametrize(
    "body",
    [
        npy(np.array([{}]), allow_pickle=True),
        npy(np.zeros((2, 2, 2))),
        npy(np.float64(1)),
        npy(np.zeros(3, complex)),
        npy(np.zeros(3, [("a", "f8", (2,))])),
        npy(np.zeros(100))[:-8],
        npy(np.zeros(100))[:20],
        npy(np.array(["\ud800"])),
    ],
)
def test_malformed_npy(body):
    refusal("unreadable", body)


def test_an_npy_header_cannot_claim_a_vast_array():
    refusal("too_large", npy(np.zeros(1)).replace(b"(1,), }" + b" " * 12, b"(1000000000000,), }"))


def test_parquet():
    times = pd.date_range("2020-03-28", periods=2, tz="Europe/Berlin", name="when")
    frame = pd.DataFrame(
        {
            "n": pd.array([None, 1], "Int64"),
            "price": [Decimal("1.50"), None],
            "on": [True, None],
            "label": pd.Categorical(["a", "b"]),
            "nested": [[1], [2]],
        },
        times,
    )
    series = read(frame.to_parquet())
    assert columns(series) == {"n": [None, 1], "price": [1.5, None], "on": [1, None]}
    assert axis(series) == ("2020-03-28", 1, "day")
    assert axis(read(parquet(pa.table({"d": [date(2020, 1, 1)], "v": [1]}))))[0] == "2020-01-01"
    refusal("unreadable", frame.to_parquet()[:-9])


def test_parquet_with_delta_encoded_text():
    table = pa.table({"d": ["2020-01-01", "2020-01-02"], "v": [1, 2]})
    body = parquet(table, use_dictionary=False, column_encoding={"d": "DELTA_BYTE_ARRAY"})
    assert axis(read(body)) == ("2020-01-01", 1, "day")


def test_a_parquet_index_is_the_time():
    frame = pd.DataFrame({"v": [5, 3, 4]}, pd.Index([10, 20, 40], name="depth"))
    assert columns(read(frame.to_parquet())) == {"v": [5, 3, None, 4]}


def test_parquet_that_expands_past_the_limits():
    refusal("too_large", parquet(pa.table({str(n): pa.nulls(10**6, pa.int8()) for n in range(26)})))
    text = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), ["a" * 10**5])
    refusal("too_large", parquet(pa.table({"text": text})))


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Report"], [], *([None, *row] for row in ROWS), [], [None, "Total", 988.234]],
        [["date", "v"], ["13.03.2021", "1,2340"], ["14.03.2021", 987]],
        [["date", "v"], [44268, 1.234], [44269, " 987"]],
    ],
)
def test_workbooks(rows):
    series = read(workbook(Data=rows))
    assert columns(series) == {"v": [1.234, 987]}
    assert axis(series) == ("2021-03-13", 1, "day")


def test_times_of_day_in_a_workbook():
    moments = [datetime(2021, 3, 13, 23), datetime(2021, 3, 14), datetime(2021, 3, 14, 1)]
    whole = [[moment, 1.5] for moment in moments]
    apart = [[moment.date(), time(moment.hour), 1.5] for moment in moments]
    for rows in whole, apart:
        assert axis(read(workbook(Data=rows))) == ("2021-03-13T23:00:00", 3600, "second")


def test_the_largest_sheet_is_read_unless_another_is_named():
    body = workbook(About=[["n"], [7]], Data=ROWS)
    assert "'About'" in notes(read(body))["sheet"]
    assert columns(read(body, sheet="About")) == {"n": [7]}
    assert "'About', 'Data'" in refusal("unknown_sheet", body, sheet="Other")


def test_workbooks_that_expand_past_the_limits():
    body = workbook(Data=ROWS)
    refusal("too_large", rezipped(body, lambda xml: xml.replace(b'r="B3"', b'r="XFD1048576"')))
    size = body.index(b"PK\x01\x02") + 24
    refusal("too_large", body[:size] + struct.pack("<I", 2**31) + body[size + 4 :])
    refusal("unreadable", body[:-30])


def test_a_series_survives_storage():
    series = read("t,run,é\n2020-01-31,a,1\n2020-02-29,a,\n2020-03-31,a,3\n2020-04-30,b,4\n")
    stored = series.to_bytes()
    restored = Series.from_bytes(stored)
    assert info(restored) == info(series)
    assert columns(restored) == {"é": [1, None, 3, 4]}
    assert restored.values.flags.aligned
    assert np.shares_memory(restored.values, np.frombuffer(stored, np.uint8))
    with pytest.raises(Refused, match="format 2"):
        Series.from_bytes(b"\2" + stored[1:])
