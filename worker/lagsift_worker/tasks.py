"""The Celery task: whose turn it is, among the jobs that wait for a worker."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from redis import RedisError

from lagsift_store.queue import job_id
from lagsift_store.worker_store import Lease, StoredJob
from lagsift_worker.attempt import Attempt, WorkerContext

log = logging.getLogger(__name__)

_LEASE_WORK_SECONDS = 1.0
_TURN_SECONDS = 2.0
_PATIENCE_SECONDS = 0.05


class JobRunner:
    def __init__(self, context: WorkerContext, publish: Callable[[str], None]) -> None:
        self._context, self._store, self._publish = context, context.store, publish

    def run(self, ref: str, delivered: bool = True) -> None:
        """A message may come twice, or after a cancel. Then there is nothing to claim."""
        try:
            lease = self._claim(ref, delivered)
            if lease is None or (job := self._store.load(lease)) is None:
                return
            if lease.wants_help:
                self._publish(ref)
            started = time.monotonic()
            with self._letting_quick_jobs_by(job) if delivered else nullcontext():
                Attempt(self._context, lease, job).run(
                    lambda preparation: self._go_on(ref, started, preparation)
                )
        except RedisError as error:
            # Whatever was held runs out, and the reaper hands it on.
            log.warning("Lost touch with Redis: %s", error, extra={"job": job_id(ref)})

    def _claim(self, ref: str, delivered: bool) -> Lease | None:
        return self._store.claim(ref, _LEASE_WORK_SECONDS * self._context.threads, delivered)

    def _go_on(self, ref: str, started: float, preparation: float) -> Lease | None:
        """Long jobs take turns, each long enough to be worth preparing for."""
        if (
            time.monotonic() - started > _TURN_SECONDS + 10 * preparation
            and self._store.others_wait()
        ):
            self._publish(ref)
            return None
        return self._claim(ref, delivered=False)

    @contextmanager
    def _letting_quick_jobs_by(self, job: StoredJob) -> Iterator[None]:
        """Beside a long job, a second thread runs the small ones that no idle worker takes."""
        done = threading.Event()

        def run_quick_jobs() -> None:
            # A job may be far longer than its estimate.
            done.wait(_TURN_SECONDS / 4 if job.quick else 0)
            while not done.wait(_PATIENCE_SECONDS):
                with suppress(RedisError):
                    while not (done.is_set() or self._context.stopping()) and (
                        ref := self._store.waiting_quick_job(_PATIENCE_SECONDS)
                    ):
                        self.run(ref, delivered=False)

        beside = threading.Thread(target=run_quick_jobs)
        beside.start()
        try:
            yield
        finally:
            done.set()
            beside.join()
