"""One attempt at one job: claim it, keep its lease while it runs, and commit the outcome."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from redis import RedisError

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.jobs import JobError
from lagsift_core.errors import Refusal
from lagsift_core.plans.kinds import load_plan
from lagsift_core.series import Series
from lagsift_core.settings import Settings
from lagsift_core.store.back import Lease, WorkStore
from lagsift_worker.analyses.crew import Crew, Stopped
from lagsift_worker.analyses.kinds import analysis_for

log = logging.getLogger(__name__)

_TICK = 0.5
_WORTH_SHARING = 0.003
"""Below this much work, threads lose more in taking turns at Python than they gain."""


class JobRunner:
    def __init__(
        self, store: WorkStore, settings: Settings, threads: int, stopping: Callable[[], bool]
    ) -> None:
        self._store, self._settings = store, settings
        self._threads, self._stopping = threads, stopping

    def run(self, ref: str) -> None:
        lease = self._store.claim(ref)
        if lease is None or (data := self._store.series_data(lease)) is None:
            return
        id, started = ref.rpartition(":")[2], time.monotonic()
        outcome: BaseResult | JobError
        try:
            outcome = self._work(lease, data)
        except Stopped:
            self._store.release(lease)
            log.info("%s: stopped", id)
            return
        except Refusal as refusal:
            outcome = JobError(code=refusal.code, detail=refusal.detail)
        except MemoryError:
            outcome = JobError(code="out_of_memory", detail="The worker ran out of memory.")
        except Exception:
            log.exception("%s: failed", id)
            detail = "A fault in lagsift. The worker's log has the details, under this job's id."
            outcome = JobError(code="internal_error", detail=detail)
        if self._commit(lease, outcome):
            log.info("%s: %s ended after %.3f s", id, lease.kind, time.monotonic() - started)

    def _work(self, lease: Lease, data: bytes) -> BaseResult:
        plan, series = load_plan(lease.kind, lease.plan), Series.from_bytes(data)
        crew = Crew(self._threads if plan.work > _WORTH_SHARING else 1)
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(lambda: crew.run(analysis_for(lease.kind, plan, series)))
            try:
                return self._watch(running, crew, lease)
            finally:
                crew.stop()

    def _watch(self, running: Future[BaseResult], crew: Crew, lease: Lease) -> BaseResult:
        limit = self._settings.max_run_seconds
        deadline = time.monotonic() + limit
        while not wait([running], min(_TICK, self._settings.lease_seconds / 4)).done:
            if time.monotonic() > deadline:
                raise Refusal(
                    "timed_out",
                    f"The job ran past the limit (LAGSIFT_MAX_RUN_SECONDS) of {limit:g} seconds. "
                    "Ask for less, or give the workers more threads.",
                )
            try:
                if self._stopping() or not self._store.renew(lease, crew.progress):
                    raise Stopped
            except RedisError as error:
                # Work goes on: the reaper waits a whole lease once Redis is back.
                log.warning("Cannot renew a lease: %s", error)
        return running.result()

    def _commit(self, lease: Lease, outcome: BaseResult | JobError) -> bool:
        """Hold on to the outcome for as long as Redis is away."""
        while True:
            try:
                return self._store.finish(lease, outcome)
            except RedisError as error:
                if self._stopping():
                    raise
                log.warning("Cannot commit a result yet: %s", error)
                time.sleep(_TICK)
