"""The Celery app. It only routes and runs the work: the record in the store is the truth."""

from celery import Celery

from lagsift_core.settings import Settings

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
