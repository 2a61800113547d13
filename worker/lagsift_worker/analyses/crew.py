"""Runs the parts of an analysis on threads, with progress and cancellation."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from lagsift.schemas.analysis import BaseResult
from lagsift_worker.analyses.base import Analysis
from lagsift_worker.chunks import T, U


class Stopped(Exception):
    """The crew was told to stop before the analysis was done."""


class Crew:
    """Threads for one job. Parts share them, and so do the chunks of one long part."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._cores = threading.Semaphore(threads)
        self._stop = threading.Event()
        self._parts, self._chunks = ThreadPoolExecutor(threads), ThreadPoolExecutor(threads)
        self._costs: dict[Any, float] = {}
        self._done: dict[Any, float] = {}

    @property
    def progress(self) -> float:
        costs = self._costs.copy()
        done = sum(cost * self._done.get(part, 0.0) for part, cost in costs.items())
        return done / (sum(costs.values()) or 1.0)

    def stop(self) -> None:
        """From any thread: make `run` raise `Stopped` once the running chunks end."""
        self._stop.set()

    def run(self, analysis: Analysis[Any, Any, Any]) -> BaseResult:
        with self._chunks, self._parts:
            try:
                return self._run(analysis, self._costs)
            finally:
                self.stop()

    def _run(self, analysis: Analysis[Any, Any, Any], costs: dict[Any, float]) -> BaseResult:
        if first := analysis.first_stage():
            analysis.first_result = self._run(first, {})
        analysis.prepare(self._in_order)
        self._done = {}
        costs.update(analysis.parts())
        # The longest go first, so that no thread is left alone with one at the end.
        futures = {
            part: self._parts.submit(self._part, analysis, part)
            for part in sorted(costs, key=costs.__getitem__, reverse=True)
        }
        return analysis.merge([futures[part].result() for part in costs])

    def _part(self, analysis: Analysis[Any, Any, T], part: object) -> T:
        self._check()
        finding = analysis.run_part(part, partial(self._each, part))
        self._done[part] = 1.0
        return finding

    def _each(self, part: object, function: Callable[[T], U], chunks: Sequence[T]) -> Iterator[U]:
        for done, result in enumerate(self._in_order(function, chunks), start=1):
            self._done[part] = max(self._done.get(part, 0.0), done / len(chunks))
            yield result

    def _in_order(self, function: Callable[[T], U], chunks: Sequence[T]) -> Iterator[U]:
        if len(chunks) == 1:
            yield self._chunk(function, chunks[0])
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
            self._check()
            return function(chunk)

    def _check(self) -> None:
        if self._stop.is_set():
            raise Stopped
