"""Finds the table in a grid of cells: its header, and its data between titles and footers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from lagsift.base.arrays import Bools
from lagsift.errors import Refused
from lagsift.reading.cells import typed
from lagsift.reading.first_row import is_count
from lagsift.reading.grid import Grid
from lagsift.reading.header import find_top, merit_as_names
from lagsift.reading.table import Column, Reading, Row, Text, column_names, listed
from lagsift.reading.wide import stacked, upright

_MARGIN = 300
"""How many rows at each end may be titles or footers."""
_SUMMARY = re.compile(
    r"(grand )?(total|sum|summe|gesamt|mean|average|mittelwert|moyenne)s?:?", re.IGNORECASE
)


def read_grid(
    columns: list[Text],
    reading: Reading,
    remarks: Sequence[Row] = (),
    commas_likely: bool = False,
    empty_lines: Callable[[], Bools] | None = None,
) -> list[Column]:
    """One of the `remarks` above the table may be its header. `empty_lines` are not steps."""
    columns = upright(columns, reading)
    filled = np.array([np.asarray(pc.binary_length(cells)) > 0 for cells in columns])
    occupied = np.asarray(filled.any(axis=0))
    places = np.flatnonzero(occupied)
    grid, stated = Grid.of(columns, places), reading.options.header
    dated = "date" in grid.measured.values()
    head, tail = grid.rows(places[:_MARGIN]), grid.rows(places[-_MARGIN:])
    start, header = find_top(grid, head, stated)
    end = max(_bottom(grid, tail), start)
    rest = [row for place, row in head.items() if start <= place < end]
    if stated is None and is_count(rest, occupied[start + 1 : end], bool(header)):
        start, header = find_top(grid, {n: row for n, row in head.items() if n != start}, stated)
    _require_one_table(grid, occupied[:end], start, header)
    passed = [row for n, row in (head | tail).items() if not start <= n < end and row != header]
    if passed:
        lines = listed([" ".join(filter(None, row)) for row in passed], most=3)
        reading.note("rows_skipped", f"Passed over: {lines}. See `skip_rows` and `header`.")
    used = [n for n, cells in enumerate(filled) if cells[start:end].any() or any(header[n : n + 1])]
    if not header and stated is not False and len(used) > 1:
        fitting = [row for row in remarks if len(row) == len(columns) and grid.has_names(row)]
        header = max(fitting, key=merit_as_names, default=[])
    rows = None
    if not occupied[start:end].all():
        # Counted from the end, since a name in the header may take up several lines.
        spacers = empty_lines()[-occupied.size :][start:end] if empty_lines else np.False_
        rows = _steps(occupied[start:end], spacers, dated, reading)
    # Empty columns at the edges are margins, and take no part in the numbering.
    span = range(used[0], used[-1] + 1) if used else range(0)
    given = {place: " ".join(header[place].split()) if header else "" for place in span}
    names = dict(zip(span, column_names(list(given.values())), strict=True))
    table = [
        Column(
            names[place],
            "text",
            columns[place][start:end] if rows is None else columns[place][start:end].filter(rows),
            role="index" if header and place == used[0] and not given[place] else None,
            named=bool(given[place]),
        )
        for place in used
    ]
    table = typed(table, reading, commas_likely)
    return stacked(table if dated else _without_totals(table, reading), reading)


def _without_totals(table: list[Column], reading: Reading) -> list[Column]:
    """A last row that adds up the others is no step, even if it has no label."""
    last = [c.cells for c in table if c.kind == "number" and np.isfinite(c.cells[-1:]).any()]
    if not last or not all(
        not (np.abs(cells[:-1][-_MARGIN:]) >= abs(cells[-1]) / 3).any()
        and cells[-1] != 0
        and np.isclose(cells[-1], np.nansum(cells[:-1]), rtol=1e-4, atol=0)
        for cells in last
    ):
        return table
    reading.note("totals", "The last row is the sum of the others, and is passed over.")
    end = np.flatnonzero(np.isfinite(last).any(axis=0))[-2] + 1
    return [replace(column, cells=column.cells[:end]) for column in table]


def _bottom(grid: Grid, tail: dict[int, Row]) -> int:
    """The row after the last of the data."""
    for place, row in reversed(tail.items()):
        cells = [cell for cell in row if cell] or [""]
        stray = len(cells) == 1 < len(grid.measured) and place - 1 not in tail and len(tail) > 1
        if grid.is_data(row) and not stray and not _SUMMARY.fullmatch(cells[0]):
            return place + 1
    return min(tail, default=0)


def _require_one_table(grid: Grid, occupied: Bools, start: int, header: Row) -> None:
    """Other names after a blank row start another table, which must not pass for more rows."""
    resumed = start + 1 + np.flatnonzero(~occupied[start:-1] & occupied[start + 1 :])[:_MARGIN]
    nearby = np.unique(resumed[:, None] + np.arange(3))
    for row in grid.rows(nearby[nearby < occupied.size]).values():
        if grid.has_names(row) and row != header:
            raise Refused(
                "several_tables",
                f"A second table seems to start at {listed(row, most=5)}. Send one table, or pass "
                "over the first with `skip_rows`.",
            )


def _steps(filled: Bools, spacers: Bools | np.bool_, dated: bool, reading: Reading) -> Bools:
    """The rows that are steps. Blank rows after every row are only double or triple spacing."""
    if option := reading.options.blank_rows:
        return filled | (option == "gap")
    kept = filled | ~spacers
    stride = np.gcd.reduce(np.flatnonzero(filled[kept]))
    if stride in (2, 3) and filled.sum() > 2:
        kept &= (np.cumsum(kept) - 1) % stride == 0
    counts = {"passed over": np.sum(~kept), "gaps, unless there is a time": np.sum(kept & ~filled)}
    fates = " and ".join(f"{count:,} are {fate}" for fate, count in counts.items() if count)
    if not dated:
        reading.note("blank_rows", f"Of the empty rows, {fates}. See `blank_rows`.")
    return kept
