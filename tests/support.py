"""Running an analysis in this process, and finding the data that is kept outside the project."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lagsift
from lagsift.analyses.planning import make_plan
from lagsift.series.series import Series
from lagsift.series.timeline import Timeline

ROOT = Path(__file__).parents[1]


def as_series(data, groups=()):
    if isinstance(data, Series):
        return data
    return Series.of(data if isinstance(data, dict) else {"x": data}, groups)


def on_one_clock(data, lengths, starts):
    """Daily groups that start on these days, and the day of each step."""
    line, labels = Timeline("day", 1, tuple(map(float, starts))), map(str, range(len(lengths)))
    days = np.concatenate([start + np.arange(n) for start, n in zip(starts, lengths, strict=True)])
    return replace(as_series(data, lengths), timeline=line, group_labels=tuple(labels)), days


def plan(spec, data, groups=()):
    return make_plan(spec, as_series(data, groups))


def analyse(spec, data, groups=(), threads=2):
    return lagsift.run(as_series(data, groups), spec, threads=threads)


def shared_file(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is not part of the project, and is not beside it")
    return path
