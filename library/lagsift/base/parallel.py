"""How long work is cut up, so that it can be shared among threads and stopped."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")
U = TypeVar("U")

_CHUNK_SECONDS = 0.2


stop_signal: ContextVar[threading.Event] = ContextVar("stop_signal")
"""That of the job for which this thread works."""


class Stopped(Exception):
    """The job was told to stop before it was done."""


def checkpoint() -> None:
    """Ends a canceled job here. It goes between the steps of long work that is not in chunks."""
    if (signal := stop_signal.get(None)) and signal.is_set():
        raise Stopped


class ParallelMap(Protocol):
    """Like `map`, on an executor's threads; it reports progress and stops a canceled job.

    A running kernel cannot be interrupted, so a chunk should take well under a second.
    """

    def __call__(self, function: Callable[[T], U], chunks: Sequence[T], /) -> Iterator[U]: ...


def chunk_count(seconds: float) -> int:
    """Into how many chunks to cut work of this length."""
    return max(math.ceil(seconds / _CHUNK_SECONDS), 1)
