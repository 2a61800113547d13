"""Running an analysis in this process, and finding the data that is kept outside the project."""

from pathlib import Path

import pytest

from lagsift_core.plans.kinds import make_plan
from lagsift_core.series import Series
from lagsift_worker.analyses.crew import Crew
from lagsift_worker.analyses.kinds import analysis_for

ROOT = Path(__file__).parents[1]


def as_series(data, groups=()):
    if isinstance(data, Series):
        return data
    return Series.of(data if isinstance(data, dict) else {"x": data}, groups)


def plan(spec, data, groups=()):
    return make_plan(spec, as_series(data, groups))


def analyse(spec, data, groups=(), threads=2):
    series = as_series(data, groups)
    return Crew(threads).run(analysis_for(spec.kind, make_plan(spec, series), series))


def shared_file(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is not part of the project, and is not beside it")
    return path
