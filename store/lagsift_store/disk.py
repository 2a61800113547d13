"""Redis's append-only file, which keeps deleted data, and its room, until it is rewritten."""

import asyncio
import logging
import math
import shutil
import time
from typing import TYPE_CHECKING

from redis import RedisError

from lagsift.errors import APIError

if TYPE_CHECKING:
    from lagsift_store.api_store import ApiStore

log = logging.getLogger(__name__)

SPARE_BYTES = 4 * 2**20
"""What is kept free on the disk, to record the ends of jobs, and deletions."""


class Disk:
    def __init__(self, store: "ApiStore") -> None:
        self._store, self._folder = store, store.settings.data_dir
        self._period = store.settings.erase_seconds / 2
        self._refused_at = -math.inf

    def _free(self) -> float:
        return shutil.disk_usage(self._folder).free if self._folder else math.inf

    async def require_room(self, adding: int) -> None:
        """Room for the new data and for a rewrite of all, without which deleting frees nothing."""
        if not self._folder:
            return
        stats = await self._store.stats()
        if (
            lacking := stats["usage"] + stats["reserved"] + 2 * adding + SPARE_BYTES - self._free()
        ) > 0:
            self._refused_at = time.monotonic()
            raise APIError(
                "disk_full",
                f"The disk that holds the server's data folder is nearly full. Free "
                f"{math.ceil(lacking / 1e6):,} MB on it, or delete series and jobs.",
            )

    def is_full(self) -> bool:
        return self._free() < 2 * SPARE_BYTES

    async def erase_for_ever(self) -> None:
        """Twice in `erase_seconds`, and at once while the disk is short of room."""
        erased_at = -math.inf
        while True:
            await asyncio.sleep(min(self._period, 0.5))
            now = time.monotonic()
            pressed = now < self._refused_at + self._period or self.is_full()
            if pressed or now > erased_at + self._period:
                try:
                    await self.erase()
                    erased_at = now
                except RedisError as error:
                    log.warning("Cannot erase deleted data from the disk yet: %s", error)
                    await asyncio.sleep(self._period / 10)

    async def erase(self) -> None:
        """Rewrite the file, if anything has been deleted since the last time and there is room."""
        redis, stats = self._store.redis, await self._store.stats()
        fits = stats["usage"] - stats["reserved"] + SPARE_BYTES / 4 < self._free()
        if stats["deletions"] == stats["erased"] or not fits:
            return
        if (await redis.info("persistence"))["aof_enabled"]:
            await redis.bgrewriteaof()
            while True:
                state = await redis.info("persistence")
                if not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]):
                    break
                await asyncio.sleep(0.05)
            if state["aof_last_bgrewrite_status"] != "ok":
                raise RedisError("The rewrite failed. Redis's log says why; is its disk full?")
        await self._store.call("erased", stats["deletions"])
