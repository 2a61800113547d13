"""Steps of a series as a pandas frame."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lagsift.base.arrays import Floats, Ints
from lagsift.series.series import Series


def indexed_frame(series: Series, steps: Ints, columns: Mapping[str, Floats]) -> pd.DataFrame:
    """The index is each step's time, or else its place in the series, after any group."""
    groups = series.group_bounds.searchsorted(steps, side="right") - 1
    index = pd.Index(steps, name="index")
    if line := series.timeline:
        times = line.times_at(groups, steps - series.group_bounds[groups])
        index = pd.Index(pd.to_datetime(times, utc=True) if line.utc else times, name="time")
    if series.group_labels:
        labels = pd.Index(np.array(series.group_labels)[groups], name="group")
        index = pd.MultiIndex.from_arrays([labels, index])
    return pd.DataFrame(columns, index=index)
