"""Every analysis with its defaults, from data to result, through each interface."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import httpx2
import numpy as np

import lagsift
from benchmarks.harness import median_seconds, print_row, servers
from lagsift.analyses.registry import SPECS
from lagsift.systems import autoregressive
from lagsift_worker.warm import warm

AR = {0: 0.3, -1: 0.2, -5: 0.3}
ANALYZE = [sys.executable, "-m", "lagsift_cli", "analyze"]


def inputs() -> dict[str, dict[str, np.ndarray]]:
    x, rng = autoregressive(20_000, AR, seed=51), np.random.default_rng(52)
    others = {f"u{number}": rng.standard_normal(x.size) for number in range(4)}
    return {
        "2,000 values": {"x": x[:2000]},
        "20,000 values": {"x": x},
        "20,000 by 5 columns": {"x": x} | others,
    }


def fields_of(kind: str, columns: list[str]) -> dict:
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


def save(file: Path, columns: dict[str, np.ndarray]) -> Path:
    table, names = np.column_stack(list(columns.values())), ",".join(columns)
    np.savetxt(file, table, fmt="%.17g", delimiter=",", header=names, comments="")
    return file


def through_each(http: httpx2.Client, file: Path, kind: str, columns: list[str]) -> str:
    fields = fields_of(kind, columns)
    flags = [f"--{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in fields.items()]
    ways = (
        partial(lagsift.run, file, SPECS[kind](**fields), threads=2),
        partial(by_http, http, file, kind, fields),
        partial(by_cli, str(http.base_url), file, f"--kind={kind}", *flags),
    )
    return " / ".join(f"{median_seconds(way, repeats=3, patience=0.3):.2f}" for way in ways)


def main() -> None:
    warm()
    with (
        servers() as stack,
        httpx2.Client(base_url=stack.url, timeout=90) as http,
        tempfile.TemporaryDirectory() as folder,
    ):
        cases = inputs()
        files = [save(Path(folder) / f"{n}.csv", own) for n, own in enumerate(cases.values())]
        print_row(["Seconds: library / HTTP / CLI", *cases], header=True)
        for kind, spec in SPECS.items():
            if kind != "batch":
                cells = (
                    through_each(http, file, kind, [*own])
                    if len(own) >= spec.fewest_columns
                    else ""
                    for file, own in zip(files, cases.values(), strict=True)
                )
                print_row([f"`{kind}`", *cells])
        alone = median_seconds(partial(by_cli, "", files[0]), repeats=1)
        print(f"\nWith no server, `lagsift analyze` takes {alone:.1f} s on 2,000 values.")


if __name__ == "__main__":
    main()
