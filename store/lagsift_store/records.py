"""What both sides of the store share: the script, and the keys that are read without it."""

from functools import partial
from importlib.resources import files
from typing import Any, Protocol

import redis
import redis.asyncio

from lagsift_store.settings import Settings

ENDED_CHANNEL = "lagsift:ended"
PIECE_BYTES = 2**20
"""Redis does one thing at a time, so a long series is written and read in pieces."""

_SCRIPT = files(__package__).joinpath("records.lua").read_text()


class Operations(Protocol):
    def __call__(self, operation: str, /, *arguments: str | bytes | float) -> Any: ...


def operations(client: redis.Redis | redis.asyncio.Redis, settings: Settings) -> Operations:
    """Calls a function of the script. With an async client, the answer is awaitable."""
    script = partial(client.register_script(_SCRIPT), [])
    times = [round(1000 * span) for span in (settings.lease_seconds, settings.retention_seconds)]
    return lambda operation, *arguments: script([operation, *times, *arguments])


def key(kind: str, ref: str) -> str:
    return f"lagsift:{kind}:{ref}"


def piece_fields(count: int) -> list[str]:
    return [f"piece {number}" for number in range(count)]
