"""Reading a request's body, within limits on its size, on its time, and on memory."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import Request

from lagsift.errors import Refused
from lagsift_service.limits import Upload, UploadBudget
from lagsift_store.settings import Settings

_SMALL_BODY = 2**18
"""So much is read at once in any case, so that a small request never waits for an upload."""
_LEAST_BYTES_A_SECOND = 10_000


@asynccontextmanager
async def received(
    request: Request, owner: str, budget: UploadBudget, settings: Settings
) -> AsyncIterator[bytes]:
    """The body, which counts against the budget until the block ends."""
    # FastAPI's own limit answers in plain text, with no remedy.
    _require_within(int(request.headers.get("content-length", 0)), settings.max_body_bytes)
    async with AsyncExitStack() as held:
        chunks, size = [], 0
        upload: Upload | None = None
        async for chunk in _steadily(request.stream(), settings.stall_seconds):
            chunks.append(chunk)
            _require_within(size := size + len(chunk), settings.max_body_bytes)
            if size > _SMALL_BODY:
                upload = upload or await held.enter_async_context(budget.upload(owner))
                upload.size = size
                await budget.wait_for_room(upload)
        body = await asyncio.to_thread(b"".join, chunks) if upload else b"".join(chunks)
        chunks.clear()
        yield body


async def _steadily(chunks: AsyncIterator[bytes], stall_seconds: float) -> AsyncIterator[bytes]:
    """Each byte earns more time, up to `stall_seconds`, so that a trickle runs out of it too."""
    allowance = stall_seconds
    while True:
        started = time.monotonic()
        try:
            chunk = await asyncio.wait_for(anext(chunks, b""), allowance)
        except TimeoutError:
            raise Refused(
                "stalled",
                f"The body stopped arriving, or came at under {_LEAST_BYTES_A_SECOND:,} bytes a "
                f"second, for {stall_seconds:g} seconds (LAGSIFT_STALL_SECONDS). Send it again.",
            ) from None
        if not chunk:
            return
        earned = len(chunk) / _LEAST_BYTES_A_SECOND
        allowance = min(allowance + earned - (time.monotonic() - started), stall_seconds)
        yield chunk


def _require_within(size: int, limit: int) -> None:
    if size > limit:
        raise Refused(
            "too_large",
            f"The body is larger than the limit (LAGSIFT_MAX_BODY_BYTES) of {limit:,} bytes. "
            "Send fewer rows or columns, or a compact format such as .npy or Parquet.",
        )
