"""Every analysis of one column with its defaults on ten million values, through the SDK."""

import argparse
import time

import psutil

from benchmarks.harness import (
    PeakMemory,
    children,
    long_autoregression,
    print_row,
    seconds_until,
    servers,
)
from benchmarks.interfaces import fields_of
from lagsift import Client, Job
from lagsift.analyses.registry import SPECS

CANCEL_AFTER = 1.0
"""Seconds of running. The job is then being prepared, in steps longer than its later chunks."""


def longest_standstill(job: Job) -> float:
    """Follows a job to its end, and gives the longest time for which its progress stood still."""
    longest, moved, progress = 0.0, time.monotonic(), 0.0
    while job.refresh().status in ("queued", "running"):
        time.sleep(0.1)
        longest = max(longest, time.monotonic() - moved)
        if job.progress != progress:
            moved, progress = time.monotonic(), job.progress
    job.result()
    return longest


def seconds_to_idle(job: Job, process: psutil.Process) -> float:
    seconds_until(lambda: job.refresh().status != "queued")
    time.sleep(CANCEL_AFTER)
    job.cancel()
    return seconds_until(lambda: process.cpu_percent(0.1) < 10)


def main() -> None:
    kinds = [kind for kind, spec in SPECS.items() if spec.fewest_columns == 1 and kind != "batch"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=kinds)
    parser.add_argument("--length", type=int, default=10_000_000)
    options = parser.parse_args()
    header = ["seconds", "peak MB", "longest standstill, s", "cancel, s"]
    print_row([f"{options.length:,} values", *header], header=True)
    with servers() as stack, Client(stack.url) as client:
        series = client.upload({"x": long_autoregression(options.length, seed=61)})
        (worker,) = children(stack, "worker")
        for kind in options.kinds:
            spec, started = SPECS[kind](**fields_of(kind, ["x"])), time.monotonic()
            with PeakMemory(worker) as memory:
                standstill = longest_standstill(client.submit(series, spec))
                seconds = time.monotonic() - started
            process = max(worker.children(), key=lambda child: child.cpu_times().user)
            cancel = seconds_to_idle(client.submit(series, spec), process)
            figures = (
                f"{seconds:.1f}",
                f"{memory.largest:,.0f}",
                f"{standstill:.1f}",
                f"{cancel:.1f}",
            )
            print_row([f"`{kind}`", *figures])


if __name__ == "__main__":
    main()
