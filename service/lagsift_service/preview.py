"""A stored series in few enough points to draw.

Each point keeps the least and the greatest value of its steps, so no spike is averaged away.
"""

import math
from typing import Annotated

import numpy as np
from pydantic import ConfigDict, Field

from lagsift.base.arrays import Floats
from lagsift.base.schema import Request, Response
from lagsift.errors import Refused
from lagsift.series.schema import Time
from lagsift.series.series import Series

_MOST_COLUMNS = 20


class PreviewOptions(Request):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a query model built late.

    columns: Annotated[list[str], Field(max_length=_MOST_COLUMNS)] = Field(default_factory=list)
    """By default, the first 20 value columns."""
    group: str | None = None
    """The label of the group to show. By default, the first."""
    points: Annotated[int, Field(ge=2, le=5000)] = 1000
    """The most points to give."""


class ColumnPreview(Response):
    """For each point, the least and the greatest value; null where all its steps are gaps."""

    name: str
    low: list[float | None]
    high: list[float | None]


class Preview(Response):
    """One group of a series, downsampled."""

    group: str | None
    times: list[Time]
    """The time of each point's first step or, with no time axis, its row, counted from 1."""
    columns: list[ColumnPreview]
    blank_at_end: dict[str, int]
    """How many final steps have no value, for every column that can be a `known_input`."""


def preview(series: Series, options: PreviewOptions) -> Preview:
    labels = series.group_labels
    if options.group is not None and options.group not in labels:
        raise Refused(
            "unknown_group",
            f"There is no group {options.group[:80]!r}. Choose from {list(labels[:20])}.",
        )
    number = 0 if options.group is None else labels.index(options.group)
    first, end = series.group_bounds[number : number + 2]
    starts = np.arange(0, end - first, math.ceil((end - first) / options.points))

    def extremes(name: str) -> ColumnPreview:
        values = series.column(name)[first:end]
        low, high = (_with_nulls(pick.reduceat(values, starts)) for pick in (np.fmin, np.fmax))
        return ColumnPreview(name=name, low=low, high=high)

    line = series.timeline
    return Preview(
        group=labels[number] if labels else None,
        times=line.written(np.full_like(starts, number), starts) if line else (starts + 1).tolist(),
        columns=list(map(extremes, options.columns or series.names[:_MOST_COLUMNS])),
        blank_at_end={
            name: _blank_at_end(series.column(name)[first:end])
            for name in (*series.names, *series.category_codes)
        },
    )


def _with_nulls(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def _blank_at_end(values: Floats) -> int:
    present = ~np.isnan(values[::-1])
    return int(present.argmax() if present.any() else present.size)
