"""Compiles or loads every kernel before the first job, by running tiny jobs."""

import fcntl
import multiprocessing

from lagsift.analyses.registry import SPECS
from lagsift.base.jit import CACHE_ROOT, source_digest
from lagsift.errors import SetupError
from lagsift.local import run
from lagsift.series.series import Series
from lagsift.systems import henon

_COMPILED = CACHE_ROOT / f"compiled-{source_digest('*')}"


def warm() -> None:
    if not _COMPILED.exists():
        _compile()
    _run_tiny_jobs()


def _compile() -> None:
    """In a child, which takes the compiler's 200 MB with it when it ends."""
    try:
        CACHE_ROOT.mkdir(parents=True, exist_ok=True)
        # Workers that start together would write the same cache files; one compiles for all.
        with (CACHE_ROOT / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            child = multiprocessing.get_context("fork").Process(target=_run_tiny_jobs, daemon=True)
            child.start()
            child.join()
            if child.exitcode == 0:
                _COMPILED.touch()
    except PermissionError as error:
        raise SetupError(f"{error}. Point NUMBA_CACHE_DIR at a writable folder.") from None


def _run_tiny_jobs() -> None:
    for spec in SPECS.values():
        series = Series.of(spec.example_columns(henon(300).tolist()))
        for fields in spec.examples:
            run(series, spec(**fields), threads=1)
