"""Compiles or loads every kernel before the first job, by running tiny jobs."""

import fcntl
import logging
import multiprocessing

from lagsift import DelaySelection, Entropy, Forecast, LagSelection, PredictionError
from lagsift.systems import henon
from lagsift_core.errors import SetupError
from lagsift_core.plans.kinds import make_plan
from lagsift_core.series import Series
from lagsift_worker.analyses.crew import Crew
from lagsift_worker.analyses.kinds import analysis_for
from lagsift_worker.kernels.jit import CACHE_DIRECTORY

log = logging.getLogger(__name__)

_COMPILED = CACHE_DIRECTORY / "compiled"
_SPECS = [
    LagSelection(),
    Forecast(horizon=2),
    PredictionError(epsilons=[1.0]),
    # So many terms need the wide lanes, as long series do.
    Entropy(of={"x": list(range(17))}, epsilons=[3.0]),
    DelaySelection(dimensions=[2], delays=[1, 2]),
]


def warm() -> None:
    if not _COMPILED.exists():
        _compile()
    _run_tiny_jobs()


def _compile() -> None:
    """In a child, which takes the compiler's 200 MB with it when it ends."""
    log.warning("Compiling the kernels for this machine. This is done once, in under a minute.")
    try:
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        # Workers that start together would write the same cache files; one compiles for all.
        with (CACHE_DIRECTORY / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            child = multiprocessing.get_context("fork").Process(target=_run_tiny_jobs, daemon=True)
            child.start()
            child.join()
            if child.exitcode == 0:
                _COMPILED.touch()
    except PermissionError as error:
        raise SetupError(f"{error}. Point NUMBA_CACHE_DIR at a writable folder.") from None


def _run_tiny_jobs() -> None:
    # Numba compiles anew for read-only arrays, which is how stored series come.
    series = Series.from_bytes(Series.of({"x": henon(300)}).to_bytes())
    for spec in _SPECS:
        Crew(threads=1).run(analysis_for(spec.kind, make_plan(spec, series), series))
