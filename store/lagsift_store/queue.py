"""The Celery app. A message only wakes a worker: the store says which job is next."""

import logging
from typing import Any

import kombu.transport.redis as kombu_redis
from celery import Celery
from kombu import Queue
from kombu.exceptions import OperationalError
from redis import Connection, RedisError
from redis.connection import parse_url

from lagsift_store.settings import Settings

log = logging.getLogger(__name__)

QUEUE = "lagsift:queue"
RUN_JOB = "lagsift.run_job"


class _Channel(kombu_redis.Channel):  # type: ignore[misc]
    def _connparams(self, asynchronous: bool = False) -> dict[str, Any]:
        given = parse_url(self.connection.client.transport_options["url"])
        self.connection_class = given.pop("connection_class", Connection)
        made = super()._connparams(asynchronous)
        return {
            "db": 0,
            "socket_timeout": 10,
            "connection_class": made["connection_class"],
            **given,
        }


class Transport(kombu_redis.Transport):  # type: ignore[misc]
    """Reads the URL as the store does. Kombu's own dialect differs, and verifies no certificate."""

    Channel = _Channel


def celery_app(settings: Settings) -> Celery:
    app = Celery("lagsift", set_as_current=False)
    app.conf.update(
        broker_transport=f"{__name__}:Transport",
        # Only for Celery's messages. They outrank a CELERY_BROKER_URL that another program has set.
        broker_read_url="redis://LAGSIFT_REDIS_URL",
        broker_write_url="redis://LAGSIFT_REDIS_URL",
        task_default_queue=QUEUE,
        # Declaring a queue is a write, which a full Redis would refuse.
        task_queues=[Queue(QUEUE, routing_key=QUEUE, no_declare=True)],
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        # A busy worker holds no message that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        # Workers poll as well, so Celery need neither track messages nor retry publishing.
        broker_transport_options={"url": settings.redis, "ack_emulation": False},
        task_publish_retry=False,
        broker_connection_max_retries=None,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
    )
    return app


def wake_worker(app: Celery) -> None:
    """A failure here loses nothing: the job is on record, and an idle worker's poll finds it."""
    try:
        app.send_task(RUN_JOB, ignore_result=True)
    except (OperationalError, RedisError) as error:
        log.warning("Cannot wake a worker: %s", error)
