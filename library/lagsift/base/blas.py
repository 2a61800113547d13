"""Keeps BLAS to one thread while an analysis runs.

An analysis has threads of its own, which a second pool under each would fight for the cores. With
one thread, sums are also added in one order, so a result does not depend on the caller's settings.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module

from threadpoolctl import OpenBLASController, ThreadpoolController

_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so calls that overlap share it, and the last one lifts it."""
    global _users
    with _lock:
        if not _users:
            _take_control()
            _limit.enter_context(_libraries().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _take_control()
                _limit.close()


def _take_control() -> None:
    """threadpoolctl ignores every thread but the one that set the last limit."""
    OpenBLASController.clear_controlling_thread(force=True)


@cache
def _libraries() -> ThreadpoolController:
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which must be loaded to be found.
    return ThreadpoolController().select(user_api="blas")
