"""Runs the parts of an analysis on threads, with progress and cancellation."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from lagsift.analyses.run import Analysis
from lagsift.analyses.schema import BaseResult
from lagsift.base.parallel import ParallelMap, T, U, checkpoint, stop_signal

_WORTH_THREADS = 0.006
"""Below this much work, threads lose more in waiting for the GIL than they gain."""


class Executor:
    """Threads for one job. Parts share them, and so do the chunks of one long part."""

    def __init__(self, threads: int, work: float = math.inf) -> None:
        self._threads = threads = threads if work > _WORTH_THREADS else 1
        self._cores = threading.Semaphore(threads)
        self._stop = threading.Event()
        self._parts, self._chunks = (
            ThreadPoolExecutor(threads, "lagsift", stop_signal.set, (self._stop,)) for _ in range(2)
        )
        self._done: dict[int, float] = {}
        """The share of the analysis that each part has done."""
        self._prepared: Callable[[], float] = float
        """And that which the preparation has."""

    def run(self, analysis: Analysis[Any, Any, Any]) -> BaseResult:
        """The whole analysis, after which the executor is spent."""
        try:
            self.prepare(analysis)
            return analysis.merge_numbered(self.run_shards(analysis, [0], 1))
        finally:
            self.close()

    def prepare(self, analysis: Analysis[Any, Any, Any], is_progress: bool = True) -> None:
        """Each worker of a job repeats this, and it is progress for only one of them."""
        share, started = analysis.preparation * is_progress, time.monotonic()
        expected = analysis.preparation * analysis.plan.work
        if share:
            self._prepared = lambda: share * math.tanh((time.monotonic() - started) / expected)
        if first := analysis.first_stage():
            self.prepare(first, is_progress=False)
            analysis.first_result = first.merge_numbered(self.run_shards(first, [0], 1, weight=0))
            del first  # Its arrays would stay beside those that are prepared next.
        self.call(partial(analysis.prepare, self._in_order))
        if share:
            self._prepared = lambda: share

    def call(self, work: Callable[[], T]) -> T:
        """On this thread, up to the first checkpoint after the executor is closed."""
        token = stop_signal.set(self._stop)
        try:
            checkpoint()
            return work()
        finally:
            stop_signal.reset(token)

    def run_shards(
        self, analysis: Analysis[Any, Any, T], shards: Iterable[int], count: int, weight: float = 1
    ) -> dict[int, T]:
        """The partial results, by the number of their part, of some out of `count` shards."""
        parts, costs = zip(*analysis.parts().items(), strict=True)
        # The longest go first, so that no thread or worker is left alone with one at the end.
        ranking, total = sorted(range(len(parts)), key=lambda number: -costs[number]), sum(costs)
        weight, futures = weight * (1 - analysis.preparation), {}
        for number in (number for shard in shards for number in ranking[shard::count]):
            run, size = partial(analysis.run_part, parts[number]), costs[number] / total
            seconds = size * analysis.plan.work
            futures[number] = self._parts.submit(self._timed, run, number, weight * size, seconds)
        return {number: future.result() for number, future in futures.items()}

    @property
    def progress(self) -> float:
        """The share of the whole analysis that this executor has done."""
        return self._prepared() + sum(self._done.copy().values())

    def close(self) -> None:
        """From any thread: the running chunks end, and the rest raise `Stopped`."""
        self._stop.set()
        self._parts.shutdown()
        self._chunks.shutdown()

    def _timed(
        self, work: Callable[[ParallelMap], T], number: int, weight: float, expected: float
    ) -> T:
        """Until the work ends, its progress is the time of its chunks against that expected."""
        spent: list[float] = []

        def parallel_map(function: Callable[[Any], U], chunks: Sequence[Any]) -> Iterator[U]:
            def timed(chunk: Any) -> U:
                started = time.thread_time()
                result = function(chunk)
                spent.append(time.thread_time() - started)
                return result

            for result in self._in_order(timed, chunks):
                self._done[number] = weight * math.tanh(sum(spent) / expected)
                yield result

        checkpoint()
        partial_result = work(parallel_map)
        self._done[number] = weight
        return partial_result

    def _in_order(self, function: Callable[[T], U], chunks: Sequence[T]) -> Iterator[U]:
        if len(chunks) == 1 or self._threads == 1:
            yield from (self._chunk(function, chunk) for chunk in chunks)
            return
        # Only a few at a time are under way, so that large results cannot pile up.
        running: deque[Future[U]] = deque()
        for chunk in chunks:
            running.append(self._chunks.submit(self._chunk, function, chunk))
            if len(running) > self._threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)

    def _chunk(self, function: Callable[[T], U], chunk: T) -> U:
        with self._cores:
            checkpoint()
            return function(chunk)
