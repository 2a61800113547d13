"""What the benchmarks share: the real stack, timing, and tables."""

import math
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import httpx2
import numpy as np
import psutil
from scipy.signal import lfilter

from lagsift import Client
from lagsift_cli.stack import Stack, running_stack
from lagsift_service.listener import listen
from lagsift_store.settings import Settings


@contextmanager
def servers(threads: int = 2, workers: int = 1, apis: int = 1, **settings: str) -> Iterator[Stack]:
    """Redis, the API and warm workers, as `lagsift serve` runs them: every write is synced."""
    environment = {"LAGSIFT_LOG_LEVEL": "WARNING", "LAGSIFT_API_KEYS": ""}
    environment |= {f"LAGSIFT_{name.upper()}": value for name, value in settings.items()}
    with (
        tempfile.TemporaryDirectory() as folder,
        running_stack(
            listen(Settings(), "127.0.0.1", 0),
            data_dir=Path(folder),
            threads=threads,
            workers=workers,
            apis=apis,
            environment=environment,
        ) as running,
    ):
        running.wait_until_ready()
        yield running


@contextmanager
def stack(threads: int = 2) -> Iterator[Client]:
    with servers(threads) as running, Client(running.url) as client:
        yield client


def children(stack: Stack, role: str) -> list[psutil.Process]:
    return [psutil.Process(c.process.pid) for c in stack.supervisor.children if c.name == role]


class PeakMemory:
    """The resident megabytes of a worker's largest process, and of all its processes added up."""

    def __init__(self, worker: psutil.Process) -> None:
        self.largest = self.together = 0.0
        self._processes, self._done = [worker, *worker.children()], threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._done.wait(0.05):
            sizes = [process.memory_info().rss / 1e6 for process in self._processes]
            self.largest, self.together = max(self.largest, *sizes), max(self.together, sum(sizes))


def long_autoregression(length: int, seed: int = 0) -> np.ndarray:
    """With weights of 0.4 at offsets 0 and -2. It is quick to make, at any length."""
    return lfilter([1], [1, -0.4, 0, -0.4], np.random.default_rng(seed).standard_normal(length))


def seconds_until(condition: Callable[[], object]) -> float:
    started = time.monotonic()
    while not condition():
        time.sleep(0.01)
    return time.monotonic() - started


def metric(http: httpx2.Client, name: str) -> int:
    lines = http.get("/metrics").text.splitlines()
    return next(
        int(float(line.split()[-1])) for line in lines if line.startswith(f"lagsift_{name} ")
    )


def median_seconds(
    action: Callable[[], object], repeats: int = 5, patience: float = math.inf
) -> float:
    """No run starts once `patience` seconds have been spent."""
    seconds: list[float] = []
    while len(seconds) < repeats and sum(seconds) < patience:
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def print_row(cells: Sequence[object], header: bool = False) -> None:
    """One line of a Markdown table."""
    if header:
        print()
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|", " | ".join("---" for _ in cells), "|")
