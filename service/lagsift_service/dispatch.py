"""Wakes workers: at submission, and whenever the reaper has handed on a lost lease."""

import asyncio
import logging
import time

from redis import RedisError

from lagsift_store.api_store import ApiStore
from lagsift_store.queue import celery_app, wake_worker

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, store: ApiStore) -> None:
        self._store, self._lease = store, store.settings.lease_seconds
        self._celery = celery_app(store.settings)

    async def wake_worker(self) -> None:
        await asyncio.to_thread(wake_worker, self._celery)

    async def reap_for_ever(self) -> None:
        """After any break in Redis's service, healthy workers get a whole lease to renew theirs."""
        answering_since = last_answer = time.monotonic()
        while True:
            try:
                await self._store.redis.ping()
                now = time.monotonic()
                if now - last_answer > self._lease / 4:
                    answering_since = now
                last_answer = now
                for _ in range(await self._store.reap(now - answering_since > self._lease)):
                    log.info("A worker lost a lease.")
                    await self.wake_worker()
            except RedisError as error:
                log.warning("Cannot look for lost leases: %s", error)
                await asyncio.sleep(0.5)
            await asyncio.sleep(min(self._lease / 10, 0.2))

    def close(self) -> None:
        self._celery.close()
