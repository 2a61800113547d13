"""Input that is small or simple must not cost much memory or time."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from lagsift.reading import table as limits
from lagsift.reading.encode import encode
from tests.reading.checks import columns, npy, read, refusal, rezipped, table, workbook

CAPPED = """
import pathlib, resource, sys
import lagsift
lagsift.read(b"a\\n1\\n")
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        lagsift.read(path)
    except lagsift.Refused:
        pass
    peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
    assert int(peak.split()[1]) < 400_000, path.name
"""
SECONDS = [f"2020-01-01 00:00:0{n}" for n in range(4)]
BOOK = workbook(Data=[["a", "b"], [1, 2], [3, 4]])


def empty_cells(dtype, shape):
    body = io.BytesIO()
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(body, header)
    return body.getvalue()


def costly():
    for run in (
        " ",
        "\t",
        "\n",
        "1",
        "a",
        '"',
        "#",
        "(",
        " (",
        "1 ",
        "a ",
        ",",
        "\x1b[",
        "<c r='A1'",
    ):
        long = run * 40_000
        yield from (f"//{long}x\n1\n2\n", f"a{long}b,c\n1,2\n3,4\n", f"{long}x y\n1 2\n3 4\n")
        yield f"date,run,v\n2020-01-01,a,1\n2020-01-02{long}x,{long}x,{long}x\n2020-01-03,a,2\n"
        yield rezipped(BOOK, lambda xml, long=long: xml.replace(b"<row", long.encode() + b"<row"))
    yield table("t,v", [*SECONDS, "2020-10-01 00:00:00"], range(5))
    yield from (empty_cells(dtype, (25_000_000,)) for dtype in ("|S0", "<U0", "|V0"))
    yield empty_cells("<f8", (25_000_000, 0))
    yield rezipped(BOOK, lambda xml: xml.replace(b'r="B3"', b'r="W1000000"'))
    yield "".join(f'{{"k{n % 2000}": 1}}\n' for n in range(12_000))
    yield ("1," * 1999 + "1\n") * 9 + "1\n" * 12_000 + ("1," * 1999 + "1\n") * 9


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_cost_follows_content(tmp_path):
    for number, body in enumerate(costly()):
        (tmp_path / f"{number:03}").write_bytes(body.encode() if isinstance(body, str) else body)
    subprocess.run([sys.executable, "-c", CAPPED, tmp_path], check=True)


@pytest.mark.parametrize("stray", ["2019-04-01 00:00:00", "2020-10-01 00:00:00"])
@pytest.mark.parametrize("resample", [None, "1s"])
def test_a_series_of_nearly_all_gaps_names_the_stray_time(stray, resample):
    body = table("t,v", [*SECONDS, stray], range(5))
    assert stray[:10] in refusal("irregular_time", body, resample=resample)


def test_gzip_cannot_expand_past_the_limit():
    refusal("too_large", gzip.compress(b"1\n" * 2**19) * 1000)
    assert read(gzip.compress(npy(np.arange(9)))).length == 9


def test_a_long_note_costs_only_as_often_as_it_is_used(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANDED_BYTES", 200_000)

    def book(notes):
        cells = (
            f'<row><c t="s"><v>{int(n >= 300 - notes)}</v></c><c><v>{n}</v></c></row>'
            for n in range(300)
        )
        body = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(BOOK)) as source, zipfile.ZipFile(body, "w") as target:
            parts = {name: source.read(name) for name in source.namelist()}
            parts["xl/sharedStrings.xml"] = (
                f"<sst><si><t>a</t></si><si><t>{'n' * 9000}</t></si></sst>"
            )
            parts["xl/worksheets/sheet1.xml"] = (
                f"<worksheet><sheetData>{''.join(cells)}</sheetData></worksheet>"
            )
            for name, xml in parts.items():
                target.writestr(name, xml)
        return body.getvalue()

    assert columns(read(book(notes=1), group="none")) == {"x2": list(range(300))}
    refusal("too_large", book(notes=300))


def test_a_hundred_thousand_groups():
    ids = np.arange(100_000).repeat(3)
    frame = pd.DataFrame({"unique_id": ids, "ds": np.tile([1, 2, 3], 100_000), "y": ids / 2})
    series = read(encode(frame))
    assert (len(series.group_labels), series.group_labels[-1]) == (100_000, "99999")
    assert np.array_equal(series.values[0], frame["y"])
    assert series.describe().groups[-1].last_time == 3
