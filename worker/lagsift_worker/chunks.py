"""How long work is cut up, so that it can be shared among threads and stopped."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")
U = TypeVar("U")

_CHUNK_SECONDS = 0.2


class ChunkMap(Protocol):
    """Like `map`, on the worker's threads; it reports progress and stops a canceled job.

    A running kernel cannot be interrupted, so a chunk should take well under a second.
    """

    def __call__(self, function: Callable[[T], U], chunks: Sequence[T], /) -> Iterator[U]: ...


def shares(seconds: float) -> list[slice]:
    """Interleaved slices that cut work of this length into equal chunks."""
    count = max(math.ceil(seconds / _CHUNK_SECONDS), 1)
    return [slice(first, None, count) for first in range(count)]
