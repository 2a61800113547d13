"""The worker process: warm the kernels, then take jobs from the queue, one at a time."""

import ctypes
import gc
import multiprocessing
import uuid
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import SecurityWarning
from redis import RedisError

from lagsift_store.queue import RUN_JOB, celery_app, publish
from lagsift_store.settings import Settings
from lagsift_store.worker_store import WorkerStore
from lagsift_worker.attempt import WorkerContext
from lagsift_worker.tasks import JobRunner
from lagsift_worker.warm import warm

_BEAT_SECONDS = 2


def run_worker(settings: Settings, threads: int, alive: Path | None) -> int:
    """`alive` is a file to touch with each heartbeat that Redis has taken."""
    app, store, name = celery_app(settings), WorkerStore(settings), uuid.uuid4().hex
    warm()
    # What is loaded by now stays for good: spare the collector, and the pages shared by the fork.
    gc.freeze()

    # Set in the parent and read in the pool's child, which then hands its job back.
    stopping = multiprocessing.RawValue(ctypes.c_bool, False)
    signals.worker_shutting_down.connect(lambda **_: setattr(stopping, "value", True), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    runner = JobRunner(
        WorkerContext(store, settings, threads, lambda: stopping.value), partial(publish, app)
    )

    @app.task(name=RUN_JOB)
    def run_job(ref: str) -> None:
        runner.run(ref)

    def beat(seconds: float) -> None:
        with suppress(RedisError):
            store.beat(name, seconds)
            if alive:
                alive.touch()

    class Heartbeat(bootsteps.StartStopStep):
        """Beats from the consumer's own loop, so it stops when the worker cannot take jobs."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None

        def start(self, parent: Any) -> None:
            beat(3 * _BEAT_SECONDS)
            self.timer = parent.timer.call_repeatedly(_BEAT_SECONDS, beat, (3 * _BEAT_SECONDS,))

        def stop(self, parent: Any) -> None:
            if self.timer is not None:
                self.timer.cancel()
            beat(0)

    app.steps["consumer"].add(Heartbeat)
    # It warns root of pickled messages, which this worker refuses, and names a flag we lack.
    warnings.simplefilter("ignore", SecurityWarning)
    worker: Any = app.Worker(
        pool_cls="prefork",
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    return int(worker.exitcode or 0)
