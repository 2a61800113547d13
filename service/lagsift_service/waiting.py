"""Long polls. One subscription tells all waiting requests which jobs have ended."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from redis import RedisError

from lagsift.client.schema import JobInfo
from lagsift_store.account import Account
from lagsift_store.api_store import ApiStore
from lagsift_store.records import ENDED_CHANNEL


class Waiting:
    def __init__(self, store: ApiStore) -> None:
        self._store = store
        self._waiters: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    async def until_ended(self, account: Account, id: str, seconds: float) -> JobInfo:
        """The job, as soon as it has ended or the time is up."""
        ref, woken = account.ref(id), asyncio.Event()
        deadline = asyncio.get_running_loop().time() + seconds
        # Listening starts before looking, so that no end falls between the two.
        self._waiters[ref].add(woken)
        try:
            while not (job := await account.job(id)).ended:
                if asyncio.get_running_loop().time() >= deadline:
                    break
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        await woken.wait()
                woken.clear()
            return job
        finally:
            self._waiters[ref].discard(woken)
            if not self._waiters[ref]:
                del self._waiters[ref]

    async def listen_for_ever(self) -> None:
        while True:
            with suppress(RedisError):
                await self._listen()
            await asyncio.sleep(0.5)

    async def _listen(self) -> None:
        async with self._store.redis.pubsub() as subscription:
            await subscription.subscribe(ENDED_CHANNEL)
            while True:
                if (message := await subscription.get_message(timeout=10)) is None:
                    continue
                # Ends may have been missed before a subscription began, so then everyone looks.
                ended = message["type"] == "message"
                for ref in [message["data"].decode()] if ended else self._waiters:
                    for waiter in self._waiters.get(ref, ()):
                        waiter.set()
