"""One worker's turn at one job: run the shares it is given, keep their lease, commit."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import TypeAdapter
from redis import RedisError

from lagsift import __version__
from lagsift.analyses.executor import Executor, Stopped
from lagsift.analyses.plan import Plan
from lagsift.analyses.run import Analysis, analysis_for
from lagsift.analyses.schema import BaseResult
from lagsift.client.schema import JobError
from lagsift.errors import Refused
from lagsift.series.series import Series
from lagsift_store.queue import job_id
from lagsift_store.settings import Settings
from lagsift_store.worker_store import Lease, WorkStore

log = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 0.5
_RELEASE = f"{__version__} ".encode()
"""Marks findings, since another release may cut a job into other parts."""


@dataclass(frozen=True)
class Workplace:
    store: WorkStore
    settings: Settings
    threads: int
    stopping: Callable[[], bool]


class Attempt:
    """The work runs on other threads; the calling thread talks to Redis."""

    def __init__(self, place: Workplace, lease: Lease, plan: Plan[Any], data: bytes) -> None:
        self._place, self._store = place, place.store
        self._lease, self._plan, self._data = lease, plan, data
        self._fields = {"job": job_id(lease.ref), "kind": lease.kind}
        self._thread = ThreadPoolExecutor(1)
        self._executor = Executor(place.threads, plan.work)
        self._deposited = 0.0
        self._renewed = time.monotonic()

    def run(self, next_lease: Callable[[float], Lease | None]) -> None:
        """`next_lease` is told how long the preparation took, which another turn would repeat."""
        started = time.monotonic()
        outcome: BaseResult | JobError | None
        try:
            outcome = self._work(next_lease)
        except Stopped:
            log.info("Stopped work on a job.", extra=self._fields)
            return self._store.release(self._lease)
        except Refused as refusal:
            outcome = JobError(code=refusal.code, detail=refusal.detail)
        except MemoryError:
            detail = "The worker ran out of memory. Ask for less, or give it more."
            outcome = JobError(code="out_of_memory", detail=detail)
        except RedisError:
            raise
        except Exception:
            log.exception("A job hit a fault.", extra=self._fields)
            detail = "A fault in lagsift. The worker's log has the details, under this job's id."
            outcome = JobError(code="internal_error", detail=detail)
        finally:
            self._executor.close()
            self._thread.shutdown()
        if outcome and self._insist(partial(self._store.finish, self._lease, outcome)):
            status = "failed" if isinstance(outcome, JobError) else "succeeded"
            ending = {"status": status, "seconds": round(time.monotonic() - started, 3)}
            log.info("Committed a job.", extra=self._fields | ending)
        return None

    def _work(self, next_lease: Callable[[float], Lease | None]) -> BaseResult | None:
        """The result, if this worker comes to run the last of the shares."""
        started = time.monotonic()
        analysis = self._watch(self._prepare)
        preparation, lease = time.monotonic() - started, self._lease
        while True:
            self._lease = lease
            run = partial(self._executor.run_shards, analysis, lease.shares, lease.share_count)
            partials = self._watch(run)
            if len(lease.shares) == lease.share_count or self._gather(analysis, partials):
                return self._watch(partial(analysis.merge_numbered, partials))
            if self._place.stopping() or (following := next_lease(preparation)) is None:
                return None
            lease = following

    def _prepare(self) -> Analysis[Any, Any, Any]:
        analysis = analysis_for(self._lease.kind, self._plan, Series.from_bytes(self._data))
        self._executor.prepare(analysis)
        return analysis

    def _gather(self, analysis: Analysis[Any, Any, Any], partials: dict[int, Any]) -> bool:
        """Hand the findings in or, if they are the last, add all the others to them."""
        codec = _codec(analysis.partial_type)
        progress = self._executor.progress - self._deposited
        own = _RELEASE + codec.dump_json(partials)
        others = self._insist(partial(self._store.deposit, self._lease, progress, own))
        if others is None:
            self._deposited += progress
            return False
        if all(stored.startswith(_RELEASE) for stored in others):
            for stored in others:
                partials |= codec.validate_json(stored.removeprefix(_RELEASE))
        else:
            partials |= self._watch(partial(self._executor.run_shards, analysis, [0], 1))
        return True

    def _watch(self, work: Callable[[], T]) -> T:
        running = self._thread.submit(work)
        tick = min(_TICK, self._place.settings.lease_seconds / 4)
        while not wait([running], max(self._renewed + tick - time.monotonic(), 0)).done:
            self._renew()
        return running.result()

    def _renew(self) -> None:
        self._renewed = time.monotonic()
        if self._place.stopping():
            raise Stopped
        try:
            ran = self._store.renew(self._lease, self._executor.progress - self._deposited)
        except RedisError as error:
            # Work goes on: the reaper waits a whole lease once Redis is back.
            log.warning("Cannot renew a lease: %s", error, extra=self._fields)
            return
        if ran is None:
            raise Stopped
        if ran > (limit := self._place.settings.max_run_seconds):
            raise Refused(
                "timed_out",
                f"The job ran past the limit (LAGSIFT_MAX_RUN_SECONDS) of {limit:g} seconds. "
                "Ask for less, or give the workers more threads.",
            )

    def _insist(self, write: Callable[[], T]) -> T:
        """Hold on to finished work for as long as Redis is away."""
        while True:
            try:
                return write()
            except RedisError as error:
                if self._place.stopping():
                    raise
                log.warning("Cannot store a finding yet: %s", error, extra=self._fields)
                time.sleep(_TICK)


@cache
def _codec(partial_type: Any) -> TypeAdapter[dict[int, Any]]:
    return TypeAdapter(dict[int, partial_type])
