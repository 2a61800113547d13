"""Compiles or loads every kernel before the first job, by running tiny jobs."""

from lagsift import DelaySelection, Entropy, LagSelection, PredictionError
from lagsift.systems import henon
from lagsift_core.plans.kinds import make_plan
from lagsift_core.series import Series
from lagsift_worker.analyses.crew import Crew
from lagsift_worker.analyses.kinds import analysis_for

_SPECS = [
    LagSelection(),
    PredictionError(epsilons=[1.0]),
    # So many terms need the wide lanes, as long series do.
    Entropy(of={"x": list(range(17))}, epsilons=[3.0]),
    DelaySelection(dimensions=[2], delays=[1, 2]),
]


def warm() -> None:
    # Numba compiles anew for read-only arrays, which is how stored series come.
    series = Series.from_bytes(Series.of({"x": henon(300)}).to_bytes())
    for spec in _SPECS:
        Crew(threads=1).run(analysis_for(spec.kind, make_plan(spec, series), series))
