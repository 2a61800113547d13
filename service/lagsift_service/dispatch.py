"""Gets jobs to the workers: once at submission, and again whenever one is lost."""

import asyncio
import logging
import time

from redis import RedisError

from lagsift_store.api_store import ApiStore
from lagsift_store.queue import celery_app, job_id, publish
from lagsift_store.settings import Settings

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, store: ApiStore, settings: Settings) -> None:
        self._store, self._lease = store, settings.lease_seconds
        self._celery = celery_app(settings)

    async def publish(self, ref: str) -> None:
        await asyncio.to_thread(publish, self._celery, ref)

    async def reap_for_ever(self) -> None:
        """After any break in Redis's service, healthy workers get a whole lease to renew theirs."""
        answering_since = last_answer = time.monotonic()
        while True:
            await asyncio.sleep(self._lease / 10)
            try:
                await self._store.redis.ping()
                now = time.monotonic()
                if now - last_answer > self._lease / 4:
                    answering_since = now
                last_answer = now
                if now - answering_since > self._lease:
                    await self._store.reap_leases()
                for ref in await self._store.unannounced():
                    log.info("Published a job again.", extra={"job": job_id(ref)})
                    await self.publish(ref)
            except RedisError as error:
                log.warning("Cannot look for lost jobs: %s", error)

    def close(self) -> None:
        self._celery.close()
