"""Loads every kernel before the first job, by running tiny jobs."""

import fcntl
import subprocess
import sys
from contextlib import suppress
from functools import cache

from lagsift.analyses.optimal_embedding.schema import OptimalEmbedding
from lagsift.analyses.registry import SPECS
from lagsift.base.jit import CACHE_ROOT, NotCompiled, loading_only
from lagsift.errors import SetupError
from lagsift.local import run
from lagsift.series.series import Series
from lagsift.systems import henon


@cache
def warm() -> None:
    with suppress(NotCompiled), loading_only():
        return _run_tiny_jobs()
    _compile()
    return _run_tiny_jobs()


def _compile() -> None:
    """In a child, which takes the compiler's 200 MB with it when it ends."""
    try:
        CACHE_ROOT.mkdir(parents=True, exist_ok=True)
        # Of workers that start together, one compiles for all.
        with (CACHE_ROOT / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            subprocess.run([sys.executable, "-P", "-m", __name__], check=False)
    except OSError as error:
        raise SetupError(f"{error}. Point NUMBA_CACHE_DIR at a writable folder.") from None


def _run_tiny_jobs() -> None:
    for spec in SPECS.values():
        series = Series.of(spec.example_columns(henon(300).tolist()))
        for fields in spec.examples:
            run(series, spec(**fields), threads=1)
    # Ranks past 16 bits have kernels of their own.
    run(Series.of({"x": henon(2**16)}), OptimalEmbedding(history=1, epsilons=[1e-3]), threads=1)


if __name__ == "__main__":
    _run_tiny_jobs()
