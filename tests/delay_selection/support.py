"""Running the analysis in this process."""

from pathlib import Path

import numpy as np
import pytest

from lagsift.schemas.delay_selection import DelaySelection
from lagsift_core.plans.delay_selection import plan_delay_selection
from lagsift_core.series import Series
from lagsift_worker.analyses.crew import Crew
from lagsift_worker.analyses.delay_selection import DelaySelectionAnalysis

_LASER = Path(__file__).parents[3] / "shared/data/files/santafe_A_laser_full.txt"


def analyse(values, group_lengths=(), threads=1, **spec):
    series = Series.of({"x": values}, group_lengths)
    plan = plan_delay_selection(DelaySelection(**spec), series)
    return Crew(threads).run(DelaySelectionAnalysis(plan, series))


def field(result, name, dimension=None):
    rows = [row for row in result.rows if dimension in (None, row.dimension)]
    return np.array([getattr(row, name) for row in rows])


def estimates(result):
    """Rows by the two criteria."""
    return np.array([(row.input_information, row.target_information) for row in result.rows])


def codes(result):
    return [note.code for note in result.notes]


def laser():
    if not _LASER.exists():
        pytest.skip("The Santa Fe laser data is not in ../shared.")
    return np.loadtxt(_LASER)[:1000]
