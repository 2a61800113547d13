"""What Celery calls in the pool process, whether that is forked or spawned."""

import signal
from functools import cache, partial

from celery import current_app, shared_task, signals

from lagsift_store.logs import configure_logging
from lagsift_store.queue import RUN_JOB, wake_worker
from lagsift_worker.scheduler import Scheduler
from lagsift_worker.warm import warm

STOP_SIGNAL = signal.SIGUSR2
"""Asks the pool process to hand its jobs back. Celery's own shutdown would wait for their end."""


@cache
def _scheduler() -> Scheduler:
    app = current_app._get_current_object()  # type: ignore[attr-defined]
    settings, threads, alive = app.conf.lagsift_arguments
    configure_logging(settings)
    return Scheduler(settings, threads, alive, partial(wake_worker, app))


@shared_task(name=RUN_JOB)
def run_job(*_: object) -> None:
    _scheduler().take_turn()


@signals.worker_process_init.connect
def _start(**_: object) -> None:
    scheduler = _scheduler()
    signal.signal(STOP_SIGNAL, lambda *_: scheduler.stopping.set())
    warm()
    scheduler.start()


@signals.worker_process_shutdown.connect
def _stop(**_: object) -> None:
    _scheduler().stop()


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """Celery leaves logging alone if this signal has a receiver."""
