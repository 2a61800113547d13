"""How a column of numbers or moments runs. Gaps in it are passed over."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Bools, Floats, Ints

Stamps: TypeAlias = NDArray[Any]
"""Floats or moments, with NaN or NaT where there is none."""

FEW_DUPLICATES = 0.1
"""The share of rows that may repeat a time, as a change of clocks makes some do."""


def present(stamps: Stamps) -> Stamps:
    gaps = np.isnan(stamps)
    return stamps[~gaps] if gaps.any() else stamps


def share(marks: Bools) -> float:
    return int(np.count_nonzero(marks)) / max(marks.size, 1)


def duplicates(stamps: Stamps) -> float:
    """The share that repeat an earlier one."""
    if (stamps[1:] > stamps[:-1]).all():
        return 0.0
    ordered = np.sort(present(stamps), kind="stable")
    return share(ordered[1:] == ordered[:-1])


def repeats(stamps: Stamps) -> bool:
    return duplicates(stamps) > FEW_DUPLICATES


def is_ordered(stamps: Stamps) -> bool:
    """Nearly every move is in one direction, as with a time that restarts now and then."""
    known = present(stamps)
    rises = np.count_nonzero(known[1:] > known[:-1])
    falls = np.count_nonzero(known[1:] < known[:-1])
    return bool(max(rises, falls) > 5 * min(rises, falls))


def counts_by_one(numbers: Floats) -> bool:
    return bool((np.abs(np.diff(numbers)) == 1).all())


def is_ramp(numbers: Floats, shortest: int = 5) -> bool:
    """Nearly every move is the same."""
    moves = np.diff(present(numbers))
    usual = np.median(moves) if moves.size >= shortest - 1 else 0
    return bool(usual) and share(np.abs(moves - usual) <= 0.3 * abs(usual)) >= 0.8


def usual_gap(gaps: Floats | Ints) -> float:
    return float(gaps[0] if np.ptp(gaps) == 0 else np.quantile(gaps, 0.5, method="lower"))
