"""The Celery task: whose turn it is, among the jobs that wait for a worker."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from redis import RedisError

from lagsift.analyses.plan import Plan
from lagsift.analyses.planning import load_plan
from lagsift_store.queue import job_id
from lagsift_store.worker_store import Lease
from lagsift_worker.attempt import Attempt, Workplace

log = logging.getLogger(__name__)

_LEASE_WORK_SECONDS = 1.0
_TURN_SECONDS = 2.0
_PATIENCE_SECONDS = 0.05


class JobRunner:
    def __init__(self, place: Workplace, publish: Callable[[str], None]) -> None:
        self._place, self._store, self._publish = place, place.store, publish

    def run(self, ref: str, delivered: bool = True) -> None:
        """A message may come twice, or after a cancel. Then there is nothing to claim."""
        try:
            lease = self._claim(ref, delivered)
            if lease is None or (stored := self._store.plan_and_series(lease)) is None:
                return
            if lease.wants_help:
                self._publish(ref)
            plan, started = load_plan(lease.kind, stored[0]), time.monotonic()
            with self._letting_quick_jobs_by(plan) if delivered else nullcontext():
                Attempt(self._place, lease, plan, stored[1]).run(
                    lambda preparation: self._go_on(ref, started, preparation)
                )
        except RedisError as error:
            # Whatever was held runs out, and the reaper hands it on.
            log.warning("Lost touch with Redis: %s", error, extra={"job": job_id(ref)})

    def _claim(self, ref: str, delivered: bool) -> Lease | None:
        return self._store.claim(ref, _LEASE_WORK_SECONDS * self._place.threads, delivered)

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
    def _letting_quick_jobs_by(self, plan: Plan[Any]) -> Iterator[None]:
        """Beside a long job, a second thread runs the small ones that no idle worker takes."""
        done = threading.Event()

        def run_quick_jobs() -> None:
            # A job may be far longer than its estimate.
            done.wait(_TURN_SECONDS / 4 if plan.quick else 0)
            while not done.wait(_PATIENCE_SECONDS):
                with suppress(RedisError):
                    while not (done.is_set() or self._place.stopping()) and (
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
