"""The reader beside pandas, on CSV text that is already in memory, on one core.

pandas is told the delimiter, the decimal mark and the date column, and returns a frame. lagsift is
told nothing, and also checks the step and looks for gaps, groups and missing-value codes.
"""

import io
from functools import partial

import numpy as np
import pandas as pd

import lagsift
from benchmarks.harness import median_seconds, print_row
from lagsift.reading.encode import encode
from lagsift.reading.read import inline_series, read_series
from lagsift.series.schema import InlineSeries, ReadOptions

ROWS = 1_000_000
GERMAN = {"sep": ";", "decimal": ","}
# The columns, how they are written, and what pandas is told.
LAYOUTS = {
    "one column": (["a"], {}, {}),
    "three columns": (["a", "b", "c"], {}, {}),
    "ISO times, one column": (["time", "a"], {}, {"parse_dates": ["time"]}),
    "German times and decimals": (
        ["time", "a"],
        GERMAN | {"date_format": "%d.%m.%Y %H:%M"},
        GERMAN | {"parse_dates": ["time"], "dayfirst": True},
    ),
}


def frame(rows):
    values = np.random.default_rng(0).normal(size=(rows, 3)).round(4)
    times = pd.date_range("2020-01-13", periods=rows, freq="min")
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(time=times)


def with_pandas(body, **told):
    return pd.read_csv(io.BytesIO(body), **told)


def main():
    read = partial(read_series, options=ReadOptions())
    print(f"pandas {pd.__version__}")
    table = frame(ROWS)
    print_row(
        ["1,000,000 rows", "lagsift", "pandas", "ratio", "pandas, dates as text"], header=True
    )
    for name, (columns, written, told) in LAYOUTS.items():
        body = table[columns].to_csv(index=False, **written).encode()
        assert np.array_equal(read(body).column("a"), table["a"])
        ours = median_seconds(partial(read, body), 9)
        peer = median_seconds(partial(with_pandas, body, **told), 9)
        undated = median_seconds(partial(with_pandas, body, **told | {"parse_dates": False}), 9)
        times = [f"{seconds * 1e3:.0f} ms" for seconds in (ours, peer, undated)]
        print_row([name, *times[:2], f"{ours / peer:.1f}", times[2] if told else ""])

    print_row(["rows, with ISO times", "lagsift"], header=True)
    for rows in ROWS // 10, ROWS, ROWS * 10:
        body = frame(rows)[["time", "a"]].to_csv(index=False).encode()
        print_row([f"{rows:,}", f"{median_seconds(partial(read, body)) * 1e3:.0f} ms"])

    values = table["a"][:300].tolist()
    print_row(["300 values", "lagsift"], header=True)
    for name, action in {
        "inline": partial(inline_series, InlineSeries(values=values)),
        ".npy": partial(read, encode(values)),
        "pandas, with dates": partial(lagsift.read, table.set_index("time")["a"][:300]),
    }.items():
        print_row([name, f"{median_seconds(action, 1001) * 1e3:.2f} ms"])

    print_row(["groups of 20 months, as a frame", "lagsift"], header=True)
    months = pd.date_range("2020", periods=20, freq="MS")
    for groups in 10_000, 100_000:
        ids = np.arange(groups).repeat(20)
        long = pd.DataFrame({"unique_id": ids, "ds": np.tile(months, groups), "y": np.sin(ids)})
        print_row([f"{groups:,}", f"{median_seconds(partial(lagsift.read, long)) * 1e3:.0f} ms"])


if __name__ == "__main__":
    main()
