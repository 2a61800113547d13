"""Damaged input gives a sound series or a refusal, and sound input gives back what was written."""

import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from lagsift.errors import Refused
from lagsift.reading.encode import encode
from lagsift.series.series import Series
from tests.reading.checks import info, read, rezipped, workbook

FRAME = pd.DataFrame(
    {
        "time": pd.date_range("2020-01-30", periods=4, freq="12h").repeat(2),
        "run": list("ab") * 4,
        "v": np.arange(8) / 4,
    }
)
SEEDS = [
    FRAME.to_csv().encode(),
    FRAME.to_csv(sep=";", decimal=",", index=False, date_format="%d.%m.%y %I:%M %p").encode(),
    b"# t x\n0 1.5\n1 -99\n2 0.5\n3 7\n5 1\n",
    b"year month day hour v\n1999 12 31 22 1\n1999 12 31 23 2\n2000 1 1 0 3\n",
    b"Date,Time,v\n20200131,23:00,1\n20200201,00:00,2\n20200201,01:00,3\n",
    b"date,v\n2020-01-31T00:00+01:00,1\n2020-02-29T00:00+01:00,2\n2020-03-31T00:00+02:00,3\n",
    b"1,5\n2,05\n1.234,5\n",
    b"a,2000,2001,2002,2003,2004,2005\nb,1,2,3,4,5,6\n",
    b"Year,Q1,Q2,Q3,Q4\n2000,1,2,3,4\n2001,5,6,7,8\n",
    b'{"columns": {"a": [1, null, 3]}, "time": [1, 2, 4], "group": ["a", "a", 1]}',
    encode(FRAME),
    FRAME.to_parquet(),
    workbook(Data=[list(FRAME), *FRAME.itertuples(index=False)]),
]
PIECES = [
    *(bytes([letter]) for letter in b'\n\r\t ,;|"#%-.:/0129eTZ\0\xff'),
    *b"NA inf 1e308 1e-320 -9999 9999-12-31 0000 99999999999999999999 24:00 Jan Q4 null".split(),
    *(word.encode() for word in ("time", "run", "\n\n", "\N{ARABIC-INDIC DIGIT THREE}", "²")),
]
OPTIONS = {
    "time": ["none", "x1", "time", "v", "run", "year,month", "Date,Time", "x2,x1", ""],
    "group": ["none", "run", "v", "time", "x1", ""],
    "only_groups": ["a", "1", ","],
    "missing": ["none", "1,2", "nan", "1e999"],
    "decimal": [".", ","],
    "dayfirst": [True, False],
    "date_format": ["%Y%m%d", "%", "%Y%Y", "mixed"],
    "resample": ["1h", "2", "1month", "0", "1ms", "999999999999years", "0.000000000001"],
    "duplicates": ["mean", "sum", "first", "last"],
    "row_order": [True],
    "business_days": [True, False],
    "delimiter": ["comma", "space", "tab"],
    "encoding": ["utf-16", "latin1", "nothing", "hex"],
    "skip_rows": [1, 3, 1000],
    "header": [True, False],
    "blank_rows": ["gap", "skip"],
    "wide": [True, False],
}


def damaged(draw):
    seed = draw.choice(SEEDS)
    if seed.startswith(b"PK"):
        body = rezipped(seed, lambda xml: mutated(xml, draw) if draw.random() < 0.3 else xml)
    else:
        body = mutated(seed, draw)
    names = draw.sample(list(OPTIONS), draw.choice([0, 0, 1, 2, 3]))
    return body, {name: draw.choice(OPTIONS[name]) for name in names}


def mutated(seed, draw):
    body = bytearray(seed)
    for _ in range(draw.choice([0, 1, 1, 2, 4, 12])):
        start = draw.randrange(len(body) + 1)
        body[start : start + draw.choice([0, 1, 1, 4, 30])] = draw.choice([b"", *PIECES])
    return bytes(body)


def check(body, options):
    with suppress(Refused):
        series = Series.from_bytes(read(body, **options).to_bytes())
        assert series.group_bounds[-1] == series.length
        assert not np.isinf(series.values).any()
        info(series).model_dump_json()


@pytest.mark.parametrize("seed", range(6))
def test_damaged_input(seed):
    draw = random.Random(seed)
    for _ in range(150):
        check(*damaged(draw))


@pytest.mark.parametrize("seed", range(80))
def test_what_was_written_is_read_back(seed):
    draw, rng = random.Random(seed), np.random.default_rng(seed)
    length, width = draw.randint(40, 90), draw.randint(1, 3)
    values = (rng.normal(size=(length, width)) * 10.0 ** draw.randint(0, 5)).round(2)
    values[1:-1][rng.random((length - 2, width)) < 0.05] = np.nan
    times = pd.date_range(
        "1998-12-11", periods=length, freq=draw.choice(["h", "D", "B", "MS", "W"])
    )
    frame = pd.DataFrame(values, times, list("abc")[:width]).drop(times[draw.randint(5, 30)])
    separator = draw.choice(",;\t|")
    body = frame.sample(frac=1, random_state=seed) if draw.random() < 0.3 else frame
    body = body.to_csv(
        sep=separator,
        decimal=draw.choice(".,"),
        na_rep=draw.choice(["", "NA", "-"]),
        header=draw.random() < 0.8,
        lineterminator=draw.choice(["\n", "\r\n"]),
        date_format=draw.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d.%m.%y"])
        + draw.choice([" %H:%M", " %I:%M:%S %p"]),
    )
    assert np.array_equal(read(body).values.T, frame.reindex(times), equal_nan=True)
