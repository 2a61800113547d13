"""How long work is cut up, so that it can be shared among threads and stopped."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")
U = TypeVar("U")

_CHUNK_SECONDS = 0.2


class ParallelMap(Protocol):
    """Like `map`, on an executor's threads; it reports progress and stops a canceled job.

    A running kernel cannot be interrupted, so a chunk should take well under a second.
    """

    def __call__(self, function: Callable[[T], U], chunks: Sequence[T], /) -> Iterator[U]: ...


def chunk_count(seconds: float) -> int:
    """Into how many chunks to cut work of this length."""
    return max(math.ceil(seconds / _CHUNK_SECONDS), 1)
