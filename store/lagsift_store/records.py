"""What the API store and the worker store share: the script, and the keys read without it."""

import gzip
from functools import partial
from importlib.resources import files
from typing import Any, Protocol

import redis
import redis.asyncio

from lagsift_store.settings import Settings

ENDED_CHANNEL = "lagsift:ended"
PIECE_BYTES = 2**20 - 64
"""Redis does one thing at a time, so a long series is written and read in pieces. With its header,
a piece must stay within 1 MiB: the allocator's next size is a quarter larger."""

_SCRIPT = "".join(
    files(__package__).joinpath("lua", f"{name}.lua").read_text()
    for name in ("layout", "storage", "jobs", "api", "worker")
)


class Operations(Protocol):
    def __call__(self, operation: str, /, *arguments: str | bytes | float) -> Any: ...


def operations(client: redis.Redis | redis.asyncio.Redis, settings: Settings) -> Operations:
    """Calls a function of the script. With an async client, the answer is awaitable."""
    script = partial(client.register_script(f"{_SCRIPT}return ops[ARGV[1]](unpack(ARGV, 5))"), [])
    times = [round(1000 * span) for span in (settings.lease_seconds, settings.retention_seconds)]
    quota = settings.max_stored_bytes or ("dynamic" if len(settings.keys) > 1 else "none")
    return lambda operation, *arguments: script([operation, *times, quota, *arguments])


def key(kind: str, ref: str) -> str:
    return f"lagsift:{kind}:{ref}"


def owner_of(ref: str) -> str:
    return ref.partition(":")[0]


def id_of(ref: str) -> str:
    return ref.partition(":")[2]


def piece_fields(count: int) -> list[str]:
    return [f"piece {number}" for number in range(count)]


def compress(text: bytes) -> bytes:
    """As gzip, so that a result can be sent as it is stored. JSON shrinks to under a half."""
    return gzip.compress(text, compresslevel=3, mtime=0)
