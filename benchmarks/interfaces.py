"""Every analysis with its defaults, from data to result, through each interface."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.harness import PeakMemory, children, median_seconds, print_row, servers
from lagsift import Client
from lagsift.analyses.registry import SPECS
from lagsift.reading.encode import encode
from lagsift.systems import autoregressive, lorenz

AR = {0: 0.3, -1: 0.2, -5: 0.3}
ANALYZE = [sys.executable, "-m", "lagsift_cli", "analyze"]


def inputs() -> dict[str, dict[str, np.ndarray]]:
    x, rng = autoregressive(20_000, AR, seed=51), np.random.default_rng(52)
    others = {f"u{number}": rng.standard_normal(x.size) for number in range(4)}
    return {
        "2,000 noisy": {"x": x[:2000]},
        "20,000 noisy": {"x": x},
        "20,000 smooth": {"x": lorenz(x.size, seed=53)},
        "20,000 rounded": {"x": x.round()},
        "20,000, 2% missing": {"x": np.where(rng.random(x.size) < 0.02, np.nan, x)},
        "20,000 by 5 columns": {"x": x} | others,
    }


def fields_of(kind: str, columns: list[str]) -> dict:
    if kind == "batch":
        return {"analysis": {"kind": "lag_selection"}, "over": "columns"}
    if kind == "entropy":
        return {"of": {"x": [1]}, "given": {"x": [-1, 0]} | {name: [0] for name in columns[1:]}}
    if SPECS[kind].fewest_columns > 1:
        return {}
    takes_inputs = columns[1:] and "inputs" in SPECS[kind].model_fields
    return {"target": "x"} | ({"inputs": columns[1:]} if takes_inputs else {})


def by_http(http: httpx2.Client, file: Path, kind: str, fields: dict) -> None:
    series = http.post("/v1/series", content=file.read_bytes()).json()["id"]
    body, wait = {"series": series, "analysis": {"kind": kind, **fields}}, {"Prefer": "wait=60"}
    job = http.post("/v1/jobs", json=body, headers=wait).headers["location"]
    http.get(f"{job}/result").raise_for_status().json()


def by_cli(url: str, file: Path, *flags: str) -> None:
    environment = os.environ | {"LAGSIFT_URL": url}
    subprocess.run([*ANALYZE, file, *flags], env=environment, check=True, capture_output=True)


def quick_median(action: Callable[[], object]) -> float:
    once = median_seconds(action, repeats=1)
    return once if once > 0.3 else median_seconds(action, repeats=3)


def save(file: Path, columns: dict[str, np.ndarray]) -> Path:
    table, names = np.column_stack(list(columns.values())), ",".join(columns)
    np.savetxt(file, table, fmt="%.17g", delimiter=",", header=names, comments="")
    return file


def main() -> None:
    with (
        servers() as stack,
        Client(stack.url) as client,
        httpx2.Client(base_url=stack.url, timeout=90) as http,
        tempfile.TemporaryDirectory() as folder,
    ):
        cases = inputs()
        files = [
            save(Path(folder) / f"{n}.csv", columns) for n, columns in enumerate(cases.values())
        ]
        print_row(["Seconds: HTTP / SDK / CLI", *cases, "peak MB"], header=True)
        for kind in SPECS:
            cells = []
            with PeakMemory(children(stack, "worker")[0]) as memory:
                for file, columns in zip(files, cases.values(), strict=True):
                    if len(columns) < SPECS[kind].fewest_columns:
                        cells.append("-")
                        continue
                    fields = fields_of(kind, list(columns))
                    flags = [
                        f"--{k}={v if isinstance(v, str) else json.dumps(v)}"
                        for k, v in fields.items()
                    ]
                    ways = (
                        partial(by_http, http, file, kind, fields),
                        partial(client.run, encode(columns), SPECS[kind](**fields)),
                        partial(by_cli, stack.url, file, f"--kind={kind}", *flags),
                    )
                    cells.append(" / ".join(f"{quick_median(way):.2f}" for way in ways))
            print_row([f"`{kind}`", *cells, f"{memory.largest:.0f}"])

        print_row(["`GET /report`, 20,000 values", "seconds", "kB"], header=True)
        for kind, model in SPECS.items():
            columns = model.example_columns(cases["20,000 noisy"]["x"].tolist())
            job = client.submit(columns, model(**fields_of(kind, ["x"])))
            size = len(job.report().encode()) / 1000
            print_row([f"`{kind}`", f"{median_seconds(job.report, 3):.2f}", f"{size:.0f}"])

        print_row(["`lagsift analyze`, 2,000 values", "seconds"], header=True)
        for name, url in {"With a running server": stack.url, "With none": ""}.items():
            print_row([name, f"{median_seconds(partial(by_cli, url, files[0]), repeats=3):.2f}"])
        page = partial(by_cli, stack.url, files[0], f"--report={folder}/report.html")
        print_row(["With a running server, and `--report`", f"{median_seconds(page, 3):.2f}"])
        os.environ["NUMBA_CACHE_DIR"] = folder
        first = median_seconds(partial(by_cli, "", files[0]), repeats=1)
        del os.environ["NUMBA_CACHE_DIR"]
        print_row(["With none, compiling the kernels", f"{first:.0f}"])


if __name__ == "__main__":
    main()
