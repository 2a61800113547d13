"""The Celery app. It only routes and runs the work: the record in the store is the truth."""

import logging

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from lagsift_store.settings import Settings

log = logging.getLogger(__name__)

QUEUE = "lagsift:queue"
RUN_JOB = "lagsift.run_job"


def celery_app(settings: Settings) -> Celery:
    app = Celery("lagsift", set_as_current=False)
    url = settings.redis
    if url.startswith("unix://"):
        url = url.replace("unix://", "redis+socket://", 1).replace("?db=", "?virtual_host=")
    app.conf.update(
        # These two outrank a CELERY_BROKER_URL that some other program has set.
        broker_read_url=url,
        broker_write_url=url,
        task_default_queue=QUEUE,
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        # A busy worker holds no message that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        # The reaper redelivers, so Celery need neither track messages nor retry publishing.
        broker_transport_options={"ack_emulation": False, "socket_timeout": 10},
        task_publish_retry=False,
        broker_connection_max_retries=None,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
    )
    return app


def publish(app: Celery, ref: str) -> None:
    """A failure here loses nothing: the job is on record, and the reaper will find it."""
    try:
        app.send_task(RUN_JOB, [ref], ignore_result=True)
    except (OperationalError, RedisError) as error:
        log.warning("Cannot publish a job yet: %s", error, extra={"job": job_id(ref)})


def job_id(ref: str) -> str:
    return ref.rpartition(":")[2]
