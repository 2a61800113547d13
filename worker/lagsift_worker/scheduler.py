"""What a worker's pool process runs when: one job in its turn, and small jobs beside it."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from redis import RedisError

from lagsift_store.records import id_of, owner_of
from lagsift_store.settings import Settings
from lagsift_store.worker_store import Lease, WorkerStore
from lagsift_worker.attempt import Attempt, WorkerContext

log = logging.getLogger(__name__)

_LEASE_WORK_SECONDS = 1.0
_TURN_SECONDS = 2.0
_PATIENCE_SECONDS = 0.05
_POLL_SECONDS = 0.25
_BEAT_SECONDS = 2.0
_QUICK_THREADS = 3


class Scheduler:
    def __init__(
        self, settings: Settings, threads: int, alive: Path | None, wake_worker: Callable[[], None]
    ) -> None:
        self.stopping = threading.Event()
        self._store = WorkerStore(settings, _LEASE_WORK_SECONDS * threads)
        self._context = WorkerContext(self._store, settings, threads, self.stopping.is_set)
        self._alive, self._wake_worker = alive, wake_worker
        self._turn = threading.Lock()
        self._current: tuple[Lease, float] | None = None
        """The job whose turn it is, and when that began."""
        self._claiming_quick = threading.Lock()
        self._quick_owners: set[str] = set()
        loops = [self._poll, *[self._run_quick_jobs] * _QUICK_THREADS]
        self._threads = [threading.Thread(target=loop, daemon=True) for loop in loops]

    def start(self) -> None:
        for thread in threading.Thread(target=self._beat, daemon=True), *self._threads:
            thread.start()

    def stop(self) -> None:
        """Returns when every job has been handed back."""
        self.stopping.set()
        for thread in self._threads:
            thread.join()
        with suppress(RedisError):
            self._store.beat(0)

    def take_turn(self) -> bool:
        """Work on the next job, if there is one."""
        with self._turn, suppress(RedisError):
            if not self.stopping.is_set() and (lease := self._store.claim_next()):
                self._current = lease, time.monotonic()
                self._run(lease)
                self._current = None
                return True
        return False

    def _poll(self) -> None:
        """For jobs whose message was lost, or could not be sent because Redis was full."""
        while not self.stopping.wait(_POLL_SECONDS):
            with suppress(RedisError):
                while self.take_turn() and not self._store.has_messages():
                    pass

    def _run_quick_jobs(self) -> None:
        while lease := self._next_quick_job():
            self._run(lease)
            self._quick_owners.remove(owner_of(lease.ref))

    def _next_quick_job(self) -> Lease | None:
        """At most one of each owner runs at a time, so that no owner takes all the threads."""
        with self._claiming_quick:
            while not self.stopping.is_set():
                with suppress(RedisError):
                    if lease := self._claim_quick():
                        self._quick_owners.add(owner_of(lease.ref))
                        return lease
                self.stopping.wait(_PATIENCE_SECONDS)
        return None

    def _claim_quick(self) -> Lease | None:
        if not (current := self._current) or current[0].isolated:
            return None
        (lease, started), busy = current, self._quick_owners.copy()
        # A small job will soon make way for its owner's next, unless it outruns its estimate.
        if lease.quick and time.monotonic() - started < _TURN_SECONDS / 4:
            busy.add(owner_of(lease.ref))
        return self._store.claim_quick(_PATIENCE_SECONDS, busy)

    def _run(self, lease: Lease) -> None:
        started = time.monotonic()

        def next_lease(preparation: float) -> Lease | None:
            """Long jobs take turns, each long enough to be worth preparing for."""
            spent = time.monotonic() - started > _TURN_SECONDS + 10 * preparation
            if spent and self._store.others_wait(lease):
                self._wake_worker()
                return None
            return self._store.claim_more(lease)

        try:
            if lease.wants_help:
                self._wake_worker()
            Attempt(self._context, lease).run(next_lease)
        except Exception as error:
            # Whatever was held runs out, and the reaper hands it on.
            unexpected, job = not isinstance(error, RedisError), {"job": id_of(lease.ref)}
            log.warning("Had to drop a job: %s", error, exc_info=unexpected, extra=job)

    def _beat(self) -> None:
        """It stays connected while it stops: that is no death, and must not count against jobs."""
        parent = os.getppid()
        while True:
            with suppress(RedisError, OSError):
                for _ in self._store.stay_connected(_BEAT_SECONDS):
                    if os.getppid() != parent:
                        os._exit(1)  # Only Linux ends a pool process whose parent was killed.
                    if not self.stopping.is_set():
                        self._store.beat(3 * _BEAT_SECONDS)
                        if self._alive:
                            self._alive.touch()
            time.sleep(_PATIENCE_SECONDS * 4)
