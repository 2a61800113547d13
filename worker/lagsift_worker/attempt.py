"""One worker's turn at one job: run the shards it is given, keep their lease, commit."""

import gzip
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
from lagsift.analyses.executor import Executor
from lagsift.analyses.plan import Plan
from lagsift.analyses.planning import load_plan, make_plan
from lagsift.analyses.registry import SPECS
from lagsift.analyses.run import Analysis, analysis_for
from lagsift.base.parallel import Stopped
from lagsift.client.schema import JobError
from lagsift.errors import Refused
from lagsift.series.series import Series
from lagsift_store.records import compress, id_of
from lagsift_store.settings import Settings
from lagsift_store.worker_store import Lease, WorkerStore

log = logging.getLogger(__name__)

T = TypeVar("T")

_RENEWAL_SECONDS = 0.5
_RETRY_SECONDS = 0.2
_RELEASE = f"{__version__} ".encode()
"""Marks partial results, since another release may cut a job into other parts."""


@dataclass(frozen=True)
class WorkerContext:
    store: WorkerStore
    settings: Settings
    threads: int
    stopping: Callable[[], bool]


class Attempt:
    """The work runs on other threads; the calling thread renews the lease."""

    def __init__(self, context: WorkerContext, lease: Lease) -> None:
        self._context, self._store, self._lease = context, context.store, lease
        self._fields = {"job": id_of(lease.ref), "kind": lease.kind}
        self._thread = ThreadPoolExecutor(1)
        self._executor = Executor(context.threads, lease.work)
        self._deposited = 0.0
        self._renewed = time.monotonic()

    def run(self, next_lease: Callable[[float], Lease | None]) -> None:
        """`next_lease` is told how long the preparation took, which another turn would repeat."""
        started = time.monotonic()
        outcome: bytes | JobError | None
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
        if outcome and (status := self._retry(partial(self._store.finish, self._lease, outcome))):
            ending = {"status": status, "seconds": round(time.monotonic() - started, 3)}
            log.info("Committed a job.", extra=self._fields | ending)
        return None

    def _work(self, next_lease: Callable[[float], Lease | None]) -> bytes | None:
        """The compressed result, if this worker comes to run the last of the shards."""
        started = time.monotonic()
        analysis = self._renewing(self._prepare)
        preparation, lease = time.monotonic() - started, self._lease
        while True:
            self._lease = lease
            run = partial(self._executor.run_shards, analysis, lease.shards, lease.shard_count)
            partials = self._renewing(run)
            if len(lease.shards) == lease.shard_count or self._gather(analysis, partials):
                return self._renewing(
                    partial(self._executor.call, partial(_merged, analysis, partials))
                )
            if self._context.stopping() or (following := next_lease(preparation)) is None:
                return None
            lease = following

    def _prepare(self) -> Analysis[Any, Any, Any]:
        if (job := self._retry(partial(self._store.load, self._lease))) is None:
            raise Stopped
        kind, series = self._lease.kind, Series.from_bytes(job.series)
        plan = load_plan(kind, job.plan) if job.plan else _plan_again(kind, job.spec, series)
        analysis = analysis_for(kind, plan, series)
        self._executor.prepare(analysis, is_progress=0 in self._lease.shards)
        return analysis

    def _gather(self, analysis: Analysis[Any, Any, Any], partials: dict[int, Any]) -> bool:
        """Deposit the partial results or, if they are the last, add all the others to them."""
        codec = _codec(analysis.partial_type)
        progress = self._executor.progress - self._deposited
        own = _RELEASE + compress(codec.dump_json(partials))
        others = self._retry(partial(self._store.deposit, self._lease, progress, own))
        if others is None:
            self._deposited += progress
            return False

        def rest() -> dict[int, Any]:
            if not all(stored.startswith(_RELEASE) for stored in others):
                return self._executor.run_shards(analysis, [0], 1)
            texts = (gzip.decompress(stored.removeprefix(_RELEASE)) for stored in others)
            return {n: part for text in texts for n, part in codec.validate_json(text).items()}

        partials |= self._renewing(rest)
        return True

    def _renewing(self, work: Callable[[], T]) -> T:
        """Do the work on another thread, and renew the lease until it is done."""
        running = self._thread.submit(work)
        period = min(_RENEWAL_SECONDS, self._context.settings.lease_seconds / 4)
        while not wait([running], max(self._renewed + period - time.monotonic(), 0)).done:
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

    def _retry(self, request: Callable[[], T]) -> T:
        """Hold on to the job for as long as Redis is away."""
        while True:
            try:
                return request()
            except RedisError as error:
                if self._context.stopping():
                    raise
                log.warning("Waiting for Redis: %s", error, extra=self._fields)
                time.sleep(_RETRY_SECONDS)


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


def _merged(analysis: Analysis[Any, Any, Any], partials: dict[int, Any]) -> bytes:
    return compress(analysis.merge_numbered(partials).model_dump_json().encode())


@cache
def _codec(partial_type: Any) -> TypeAdapter[dict[int, Any]]:
    return TypeAdapter(dict[int, partial_type])
