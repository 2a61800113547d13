"""The API's side of the store: what concerns all owners. `account.py` has what concerns one."""

import math
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import redis
from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff

from lagsift.client.schema import JobError
from lagsift.errors import APIError
from lagsift_store.disk import Disk
from lagsift_store.records import PIECE_BYTES, key, operations, piece_fields
from lagsift_store.settings import Settings

_STAGING_SECONDS = 30
"""How long the pieces of an upload outlive an API process that dies while it writes them."""
_WORKER_LOST = JobError(
    code="worker_lost",
    detail="Eight workers in turn died or fell silent on this job. The usual cause is too little "
    "memory: ask for less, or give the workers more.",
)
_DELETE = "Delete series and jobs that you no longer need"
_REFUSALS = {
    b"many": (
        "too_many_jobs",
        "You have {max_unfinished_jobs:,} unfinished jobs, which is the limit "
        "(LAGSIFT_MAX_UNFINISHED_JOBS). Wait for some to end, or cancel them.",
    ),
    b"reserved": (
        "too_many_jobs",
        "Your room in the store is reserved for your unfinished jobs and uploads. Wait for some to "
        "end, or cancel them.",
    ),
    b"quota": (
        "quota_exceeded",
        "This would take your key past its share of the store (LAGSIFT_MAX_STORED_BYTES). "
        f"{_DELETE}, or ask for less.",
    ),
    b"oversized": (
        "too_large",
        "This needs more room than the whole store has. Send fewer values, ask for a smaller "
        "result, or raise Redis's `maxmemory`.",
    ),
    b"full": ("store_full", f"The store is nearly full. {_DELETE}, or wait for some to expire."),
    b"lapsed": ("unavailable", "The store was away for too long during the upload. Send it again."),
}


class ApiStore:
    def __init__(self, settings: Settings) -> None:
        # Past its 100 connections, this pool makes a request wait where the default fails it.
        pool = BlockingConnectionPool.from_url(
            settings.redis,
            max_connections=100,
            socket_timeout=30,
            # A quick restart of Redis goes unnoticed. An operation that is repeated adds nothing.
            retry=Retry(ConstantBackoff(0.1), 4, (redis.ConnectionError,)),
        )
        self.redis = Redis.from_pool(pool)
        self.call = operations(self.redis, settings)
        self.settings = settings
        self.disk = Disk(self)

    async def stats(self) -> Counter[str]:
        """Counts of workers, jobs and bytes, and the running totals."""
        flat = await self.call("stats")
        pairs = zip(flat[::2], flat[1::2], strict=True)
        return Counter({name.decode(): int(value) for name, value in pairs})

    async def reap(self, silent_too: bool) -> int:
        """Hand on the shards of lost workers, or fail their jobs. Gives the number of leases."""
        lost, outdated = await self.call("reap", _WORKER_LOST.model_dump_json(), int(silent_too))
        if outdated:
            for kind in "job", "series", "values":
                async for ref in self.refs(kind):
                    await self.call("migrate", kind, ref)
            await self.call("migrated")
        return int(lost)

    async def refs(self, kind: str) -> AsyncIterator[str]:
        """Of all records of a kind. One may come twice."""
        async for name in self.redis.scan_iter(key(kind, "*"), count=1000):
            yield name.decode().removeprefix(key(kind, ""))

    async def field(self, kind: str, ref: str, name: str) -> bytes | None:
        return cast(bytes | None, await self.redis.hget(key(kind, ref), name))

    async def values(self, ref: str) -> list[bytes] | None:
        """The pieces of a series, unless it goes while they are read."""
        count = int(await self.field("values", ref, "pieces") or 0)
        pieces = [await self.field("values", ref, field) for field in piece_fields(count)]
        return cast(list[bytes], pieces) if pieces and all(pieces) else None

    async def admit(self, operation: str, *arguments: str | bytes | float) -> Any:
        """Call an operation that stores new data, and raise its refusal."""
        answer = await self.call(operation, *arguments)
        if isinstance(answer, bytes) and answer in _REFUSALS:
            code, detail = _REFUSALS[answer]
            raise APIError(code, detail.format_map(vars(self.settings)))
        return answer

    @asynccontextmanager
    async def staged(
        self, ref: str, data: bytes, more: int = 0
    ) -> AsyncIterator[tuple[int, bytes]]:
        """The number of pieces and the first, for an operation that commits them and `more` bytes.

        The other pieces are written by then, and are removed at once unless it does commit them.
        """
        await self.disk.require_room(len(data) + more)
        count = math.ceil(len(data) / PIECE_BYTES)
        if count <= 1:
            yield count, data
            return
        await self.admit("stage", ref, len(data) + more, 1000 * _STAGING_SECONDS)
        try:
            for number, field in enumerate(piece_fields(count)[1:], start=1):
                end = (number + 1) * PIECE_BYTES
                writes = self.redis.pipeline()
                writes.hset(key("values", ref), field, data[end - PIECE_BYTES : end])
                writes.expire(key("values", ref), _STAGING_SECONDS)
                await writes.execute()
                await self.call("staged", ref, max(len(data) - end, 0))
            yield count, data[:PIECE_BYTES]
        finally:
            with suppress(RedisError):
                await self.call("unstage", ref)
