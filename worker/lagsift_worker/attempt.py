"""One worker's turn at one job: run the shards it is given, keep their lease, commit."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from redis import RedisError

from lagsift import __version__
from lagsift.analyses.executor import Executor, Stopped
from lagsift.analyses.plan import Plan
from lagsift.analyses.planning import load_plan, make_plan
from lagsift.analyses.registry import SPECS
from lagsift.analyses.run import Analysis, analysis_for
from lagsift.analyses.schema import BaseResult
from lagsift.client.schema import JobError
from lagsift.errors import Refused
from lagsift.series.series import Series
from lagsift_store.queue import job_id
from lagsift_store.settings import Settings
from lagsift_store.worker_store import Lease, StoredJob, WorkerStore

log = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 0.5
_RELEASE = f"{__version__} ".encode()
"""Marks partials, since another release may cut a job into other parts."""


@dataclass(frozen=True)
class WorkerContext:
    store: WorkerStore
    settings: Settings
    threads: int
    stopping: Callable[[], bool]


class Attempt:
    """The work runs on other threads; the calling thread talks to Redis."""

    def __init__(self, context: WorkerContext, lease: Lease, job: StoredJob) -> None:
        self._context, self._store = context, context.store
        self._lease, self._job = lease, job
        self._fields = {"job": job_id(lease.ref), "kind": lease.kind}
        self._thread = ThreadPoolExecutor(1)
        self._executor = Executor(context.threads, job.work)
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
        if outcome and self._retrying(partial(self._store.finish, self._lease, outcome)):
            status = "failed" if isinstance(outcome, JobError) else "succeeded"
            ending = {"status": status, "seconds": round(time.monotonic() - started, 3)}
            log.info("Committed a job.", extra=self._fields | ending)
        return None

    def _work(self, next_lease: Callable[[float], Lease | None]) -> BaseResult | None:
        """The result, if this worker comes to run the last of the shards."""
        started = time.monotonic()
        analysis = self._watch(self._prepare)
        preparation, lease = time.monotonic() - started, self._lease
        while True:
            self._lease = lease
            run = partial(self._executor.run_shards, analysis, lease.shards, lease.shard_count)
            partials = self._watch(run)
            if len(lease.shards) == lease.shard_count or self._gather(analysis, partials):
                return self._watch(partial(analysis.merge_numbered, partials))
            if self._context.stopping() or (following := next_lease(preparation)) is None:
                return None
            lease = following

    def _prepare(self) -> Analysis[Any, Any, Any]:
        kind, series = self._lease.kind, Series.from_bytes(self._job.series)
        stored = self._job.plan
        plan = load_plan(kind, stored) if stored else _plan_again(kind, self._job.spec, series)
        analysis = analysis_for(kind, plan, series)
        self._executor.prepare(analysis)
        return analysis

    def _gather(self, analysis: Analysis[Any, Any, Any], partials: dict[int, Any]) -> bool:
        """Hand the partials in or, if they are the last, add all the others to them."""
        codec = _codec(analysis.partial_type)
        progress = self._executor.progress - self._deposited
        own = _RELEASE + codec.dump_json(partials)
        others = self._retrying(partial(self._store.deposit, self._lease, progress, own))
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
        tick = min(_TICK, self._context.settings.lease_seconds / 4)
        while not wait([running], max(self._renewed + tick - time.monotonic(), 0)).done:
            self._renew()
        return running.result()

    def _renew(self) -> None:
        self._renewed = time.monotonic()
        if self._context.stopping():
            raise Stopped
        try:
            ran = self._store.renew(self._lease, self._executor.progress - self._deposited)
        except RedisError as error:
            # Work goes on: the reaper waits a whole lease once Redis is back.
            log.warning("Cannot renew a lease: %s", error, extra=self._fields)
            return
        if ran is None:
            raise Stopped
        if ran > (limit := self._context.settings.max_run_seconds):
            raise Refused(
                "timed_out",
                f"The job ran past the limit (LAGSIFT_MAX_RUN_SECONDS) of {limit:g} seconds. "
                "Ask for less, or give the workers more threads.",
            )

    def _retrying(self, write: Callable[[], T]) -> T:
        """Hold on to finished work for as long as Redis is away."""
        while True:
            try:
                return write()
            except RedisError as error:
                if self._context.stopping():
                    raise
                log.warning("Cannot store a finding yet: %s", error, extra=self._fields)
                time.sleep(_TICK)


def _plan_again(kind: str, stored_spec: bytes, series: Series) -> Plan[Any]:
    """Plans and settings change from release to release, and specs stay valid."""
    try:
        spec = SPECS[kind].model_validate_json(stored_spec)
    except (KeyError, ValidationError):
        raise Refused(
            "invalid_request",
            f"Another release accepted this job, and {__version__} does not take its spec. "
            "Submit it again, to learn what to change.",
        ) from None
    return make_plan(spec, series)


@cache
def _codec(partial_type: Any) -> TypeAdapter[dict[int, Any]]:
    return TypeAdapter(dict[int, partial_type])
