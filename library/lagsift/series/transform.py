"""Logarithms and differences of a series."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from lagsift.errors import Refused
from lagsift.series.series import Series

Transform = Literal["difference", "log", "log_difference"]


def takes_logarithm(transform: Transform | None) -> bool:
    return transform in ("log", "log_difference")


def takes_difference(transform: Transform | None) -> bool:
    return transform in ("difference", "log_difference")


def transformed(series: Series, transform: Transform | None, used: Collection[str]) -> Series:
    """The columns `used`, transformed. Steps stay in place: a group's first difference is a gap."""
    if transform is None or not used:
        return series
    values = np.array([series.column(name) for name in used])
    if takes_logarithm(transform):
        for name, column in zip(used, values, strict=True):
            if np.any(column <= 0):
                raise Refused(
                    "not_positive",
                    f"Column {name!r} goes down to {np.nanmin(column):g}, which has no logarithm. "
                    "Use `transform` = `difference`, or add a constant to the column.",
                )
        values = np.log(values)
    if takes_difference(transform):
        values = np.diff(values, prepend=np.nan)
        values[:, series.group_bounds[series.group_bounds < series.length]] = np.nan
    return replace(series, names=tuple(used), values=values)
