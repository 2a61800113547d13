"""A first row of nothing but numbers: is it data, a header, or the count of the rows below?"""

import re

import numpy as np

from lagsift.base.arrays import Bools
from lagsift.errors import Refused
from lagsift.reading.cells import cell_kind
from lagsift.reading.numbers import roughly
from lagsift.reading.table import Row, listed

_FEWEST_ROWS = 5
"""Fewer show nothing of what the data are like."""


def is_numbered_header(rows: list[Row]) -> bool:
    """Such as the 0, 1, 2 that pandas writes, or wavelengths of 400, 500, 600."""
    first = rows[0]
    names = first if first[0] else first[1:]
    if not all(re.fullmatch("[0-9]{1,9}", name) for name in names):
        return False
    counting, several = names == list(map(str, range(len(names)))), len(names) > 2
    if not first[0] or len(rows) <= _FEWEST_ROWS:
        return counting and (several or not first[0])
    steps = set(np.diff(list(map(int, names))))
    rising = several and len(steps) == 1 and min(steps) > 0
    if not (counting or rising) or _starts_smooth_curve(rows):
        return False
    unlike = _is_unlike_the_rest(rows)
    if counting and unlike != several:  # The row's length and its looks disagree.
        raise _ambiguous(first, "the numbers that pandas writes over columns", "set it to true")
    return unlike


def is_count(rows: list[Row], filled_below: Bools, named: bool) -> bool:
    """It states how many rows follow, and perhaps how many columns they have."""
    if len(rows) <= _FEWEST_ROWS or len(stated := list(filter(None, rows[0]))) > 2:
        return False
    count, *columns = roughly([stated]).iloc[0]
    names, width = cell_kind(rows[1][0]) == "text", sum(map(any, zip(*rows, strict=True)))
    heights = np.count_nonzero(filled_below) - names, filled_below.size - names
    if count not in heights or columns not in ([], [width]) or _starts_smooth_curve(rows):
        return False
    if names or len(stated) < width or _is_unlike_the_rest(rows):
        return True
    if not named:
        raise _ambiguous(stated, "the count of the rows below it", "pass over it with `skip_rows`")
    return False


def _starts_smooth_curve(rows: list[Row]) -> bool:
    """Some column bends little for its range, and hardly more at its start than later."""
    table = roughly(rows)
    bends, spread = table.diff().diff().abs(), table[1:].max() - table[1:].min()
    at_start, later = bends.iloc[2], bends[3:].max()
    return bool(((at_start <= 3 * later + 1e-9) & (later < 0.05 * spread)).any())


def _is_unlike_the_rest(rows: list[Row]) -> bool:
    """The first row lies far from the others, or alone is written without decimals."""
    table = roughly(rows)
    first, rest = table.iloc[0], table[1:]
    far = ((first - rest.median()).abs() > rest.max() - rest.min()).all()
    whole = [any(cell.lstrip("-").isdigit() for cell in row) for row in rows]
    return bool(far or (whole[0] and not any(whole[1:])))


def _ambiguous(row: Row, what: str, remedy: str) -> Refused:
    return Refused(
        "ambiguous_header",
        f"The first row, {listed(row, most=5)}, may be data or {what}. If it is data, set "
        f"`header` to false; if not, {remedy}.",
    )
