"""How every kernel is compiled and cached, without touching Numba's own settings.

Kernels live in a `kernels` module or folder. An analysis' kernels may call the shared ones.
"""

import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

import numba
import platformdirs
from numba.core import caching

F = TypeVar("F", bound=Callable[..., object])

log = logging.getLogger(__name__)

CACHE_ROOT = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("lagsift"))
_PACKAGE = Path(__file__).parents[1]
_loading_only = threading.Event()


def kernel(function: F) -> F:
    """Compile to machine code that releases the GIL, so that a thread pool runs it in parallel."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    # `cache=True` would take its folder from a setting that the caller's own kernels share.
    dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def inline(function: F) -> F:
    """A piece of a kernel, compiled into its caller so that its values stay in registers."""
    return cast(F, numba.njit(forceinline=True, error_model="numpy")(function))


class NotCompiled(Exception):
    """A kernel is not in the cache, for this source, processor, Python and Numba."""


@contextmanager
def loading_only() -> Iterator[None]:
    """Meanwhile, on every thread, a kernel that would have to be compiled raises `NotCompiled`."""
    _loading_only.set()
    try:
        yield
    finally:
        _loading_only.clear()


@cache
def _source_digest(analysis: str) -> str:
    """Of the shared kernels and those of the analysis; Numba checks only one file."""
    own = f"analyses/{analysis}/kernels"
    patterns = "*/kernels/*.py", f"{own}/*.py", f"{own}.py"
    files = sorted(file for pattern in patterns for file in _PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(map(Path.read_bytes, [Path(__file__), *files]))).hexdigest()[:12]


class _Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    @classmethod
    def from_function(cls, function: Callable[..., object], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        top, folder, *_ = Path(self._py_file).relative_to(_PACKAGE).parts
        digest = _source_digest(folder if top == "analyses" else "none")
        # Two versions of Numba would overwrite each other's index.
        return str(CACHE_ROOT / f"kernels-{digest}-{numba.__version__}" / top)


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes: ClassVar = [_Locator]


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def load_overload(self, signature: Any, context: Any) -> Any:
        loaded = (
            super().load_overload(signature, context) if Path(self.cache_path).is_dir() else None
        )
        if loaded is None:
            if _loading_only.is_set():
                raise NotCompiled
            _say_once("Compiling the kernels that this needs. That is done only once.")
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock

        try:
            # Two processes that save at once could file one signature's code under the other's.
            with FileLock(CACHE_ROOT / "kernels.lock"):
                super().save_overload(signature, compiled)
        except OSError:
            _say_once(f"Cannot keep kernels in {CACHE_ROOT}. Point NUMBA_CACHE_DIR elsewhere.")


_say_once = cache(log.warning)
