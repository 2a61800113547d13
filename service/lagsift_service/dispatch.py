"""Gets jobs to the workers: once at submission, and again whenever one is lost."""

import asyncio
import logging
import time

from kombu.exceptions import OperationalError
from redis import RedisError

from lagsift_core.queue import RUN_JOB, celery_app
from lagsift_core.settings import Settings
from lagsift_core.store.front import Store

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._lease = store, settings.lease_seconds
        self._celery = celery_app(settings)

    async def publish(self, ref: str) -> None:
        """A failure here loses nothing: the job is on record, and the reaper will find it."""
        try:
            await asyncio.to_thread(self._celery.send_task, RUN_JOB, [ref], ignore_result=True)
        except (OperationalError, RedisError) as error:
            log.warning("Cannot publish a job yet: %s", error)

    async def reap_for_ever(self) -> None:
        """After any break in Redis's service, healthy workers get a whole lease to renew theirs."""
        answering_since = last_answer = time.monotonic()
        while True:
            await asyncio.sleep(self._lease / 10)
            try:
                await self._store.redis.ping()
                now = time.monotonic()
                if now - last_answer > self._lease / 2:
                    answering_since = now
                last_answer = now
                if now - answering_since > self._lease:
                    for ref in await self._store.reap():
                        log.warning("%s: queued again", ref.rpartition(":")[2])
                        await self.publish(ref)
            except RedisError as error:
                log.warning("Cannot look for lost jobs: %s", error)

    def close(self) -> None:
        self._celery.close()
