"""How every kernel is compiled and cached."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., object])


def _cache_directory() -> Path:
    """Named after all the kernels' source: Numba misses an edit to a callee in another file."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("lagsift")
    return Path(root) / f"kernels-{hashlib.sha256(sources).hexdigest()[:12]}"


CACHE_DIRECTORY = _cache_directory()
numba.config.CACHE_DIR = str(CACHE_DIRECTORY)


def kernel(function: F) -> F:
    """Compile to machine code that releases the GIL, so that a thread pool runs it in parallel."""
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


def inline(function: F) -> F:
    """A piece of a kernel, compiled into its caller so that its values stay in registers."""
    return cast(F, numba.njit(forceinline=True, error_model="numpy")(function))
