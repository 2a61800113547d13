"""The reader beside pandas, on CSV text that is already in memory, on one core.

pandas is told the delimiter, the decimal mark and the date column, and returns a frame. lagsift is
told nothing, and also checks the step and looks for gaps, groups and missing-value codes.
"""

import io
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import median_seconds, print_row
from lagsift.reading.read import read_series
from lagsift.series.schema import ReadOptions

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
    table = frame(ROWS)
    print_row(
        ["1,000,000 rows", "lagsift", f"pandas {pd.__version__}", "ratio", "pandas, dates as text"],
        header=True,
    )
    for name, (columns, written, told) in LAYOUTS.items():
        body = table[columns].to_csv(index=False, **written).encode()
        assert np.array_equal(read(body).column("a"), table["a"])
        ours = median_seconds(partial(read, body), 5, patience=2)
        peer = median_seconds(partial(with_pandas, body, **told), 5, patience=2)
        undated = median_seconds(
            partial(with_pandas, body, **told | {"parse_dates": False}), 5, patience=2
        )
        times = [f"{seconds * 1e3:.0f} ms" for seconds in (ours, peer, undated)]
        print_row([name, *times[:2], f"{ours / peer:.1f}", times[2] if told else ""])


if __name__ == "__main__":
    main()
