"""The worker: Celery's consumer, and one pool process that runs the jobs."""

import gc
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning

from lagsift_store.queue import celery_app
from lagsift_store.settings import Settings
from lagsift_worker import tasks
from lagsift_worker.warm import warm


def run_worker(settings: Settings, threads: int, alive: Path | None) -> int:
    """`alive` is a file to touch with each heartbeat that Redis has taken."""
    warm()
    # What is loaded by now stays for good: spare the collector, and the pages shared by a fork.
    gc.freeze()
    app = celery_app(settings)
    # A pool process that is spawned, as on macOS, inherits nothing but this configuration.
    app.conf.update(
        imports=[tasks.__name__],
        lagsift_arguments=(settings, threads, alive),
        worker_proc_alive_timeout=120,
    )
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

    def stop_pool(**_: object) -> None:
        # The pool may not have started yet, or its process may have just died.
        with suppress(AttributeError, ProcessLookupError):
            for pid in worker.pool.info["processes"]:
                os.kill(pid, tasks.STOP_SIGNAL)

    signals.worker_shutting_down.connect(stop_pool)
    worker.start()
    return int(worker.exitcode or 0)
