"""Bounds on what the API does at once, set so that no owner can use them up for the others."""

import asyncio
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar, TypeVarTuple

from anyio import CapacityLimiter, to_process

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Bulkhead:
    """A limit on concurrent work of one kind: `each` for one owner, and `total` for all."""

    def __init__(self, each: int, total: int) -> None:
        self._each: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(each)
        )
        self._total = asyncio.Semaphore(total)

    @asynccontextmanager
    async def slot(self, owner: str) -> AsyncIterator[None]:
        async with self._each[owner], self._total:
            yield


async def in_process(work: Callable[[*Arguments], T], *given: *Arguments) -> T:
    """For the holder of a slot, so with no limit of its own."""
    return await to_process.run_sync(work, *given, limiter=CapacityLimiter(math.inf))


@dataclass(eq=False)
class Upload:
    owner: str
    size: int = 0


class UploadBudget:
    """Backpressure on the bodies in memory: past a budget, only the oldest upload is read on.

    An owner so holds at most 1.25 times the largest body, and all owners three times.
    """

    def __init__(self, largest_body: int) -> None:
        self._each, self._total = largest_body // 4, 2 * largest_body
        self._uploads: list[Upload] = []
        self._ended = asyncio.Event()

    @asynccontextmanager
    async def upload(self, owner: str) -> AsyncIterator[Upload]:
        self._uploads.append(upload := Upload(owner))
        try:
            yield upload
        finally:
            self._uploads.remove(upload)
            self._ended.set()
            self._ended = asyncio.Event()

    async def wait_for_room(self, upload: Upload) -> None:
        def fits(among: list[Upload], budget: int) -> bool:
            return upload is among[0] or sum(other.size for other in among) < budget

        while not (
            fits([other for other in self._uploads if other.owner == upload.owner], self._each)
            and fits(self._uploads, self._total)
        ):
            await self._ended.wait()
