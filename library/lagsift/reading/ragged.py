"""Fits the rows of a text table that have more or fewer cells than the rest."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lagsift.base.arrays import Ints
from lagsift.errors import Refused
from lagsift.reading.cells import cell_kind, is_datum
from lagsift.reading.delimiter import SAMPLE_LINES, has_data
from lagsift.reading.table import Reading, Row, Text, require_size


def with_ragged(
    grid: list[Text], rows: dict[int, Row], aligned: bool, reading: Reading
) -> list[Text]:
    """The grid of the usual rows, with the others put back in their places."""
    usual = np.delete(np.arange(len(grid[0]) + len(rows)), list(rows))
    fitted = _fit_spaced(rows, grid, usual) if aligned else _fit_split(rows, grid, usual, reading)
    width = max(len(grid), *map(len, fitted))
    require_size(len(usual) + len(rows), width)
    grid += [pa.repeat("", len(usual))] * (width - len(grid))
    order = np.argsort(np.concatenate([usual, list(rows)]), kind="stable")
    return [
        pa.concat_arrays([cells, pa.array(["".join(row[n : n + 1]) for row in fitted])]).take(order)
        for n, cells in enumerate(grid)
    ]


def _fit_split(rows: dict[int, Row], grid: list[Text], usual: Ints, reading: Reading) -> list[Row]:
    """Short rows end in blanks. More numbers than names means that a delimiter split a number."""
    first, sample = _first_full_row(grid)
    top = usual[first] if len(usual) else 0
    names = rows.get(top - 1, [""] * len(grid))
    if has_data(names) or len(names) < 2 or reading.options.header is False:
        names = [""] * len(grid)
    if len(names) == len(grid) - 1 and sample[:1] == ["1"]:
        names.insert(0, "")  # R writes no name for its row numbers.
    for place, row in [(top, sample), *rows.items()]:
        if place >= top and is_datum("".join(row[:1])) and has_data(row[len(names) :]):
            raise _uneven(row, len(names))
    return [row[: max(len(names), len(grid))] for row in rows.values()]


def _fit_spaced(rows: dict[int, Row], grid: list[Text], usual: Ints) -> list[Row]:
    """Spaces do not show which cell a short row lacks, so one amid the data is refused."""
    width, (first, sample) = len(grid), _first_full_row(grid)
    full = usual[np.asarray(pc.not_equal(grid[-1], ""))]
    top, bottom = (usual[first], full[-1]) if len(full) else (0, 0)
    kinds = list(map(cell_kind, sample))

    def fit(place: int, row: Row) -> Row:
        if place == top - 1 and len(row) == width - 1 and not has_data(row):
            if kinds[:2] == ["date", "clock"]:
                return [row[0], "", *row[1:]]
            if re.fullmatch(r"1|[12]\d\d\d", sample[0]):  # Row numbers and years go unnamed.
                return ["", *row]
        words = 2 * sum(cell_kind(cell) == "text" for cell in row[:width]) >= len(row)
        if place > bottom and 1 < len(row) < width and re.fullmatch(r"[12]\d\d\d", row[0]):
            return row  # A year whose last months are still to come.
        if place < top or words or (place > bottom and len(row) < width):
            remark = " ".join(row)
            return [f"[{remark}]" if is_datum(remark) else remark]
        if not has_data(row[width:]) and (len(row) > width or "number" not in map(cell_kind, row)):
            return row[:width]
        raise _uneven(row, width)

    return [fit(place, row) for place, row in rows.items()]


def _first_full_row(grid: list[Text]) -> tuple[int, Row]:
    head = zip(*(cells[:SAMPLE_LINES].to_pylist() for cells in grid[:20]), strict=True)
    first = next((place for place, row in enumerate(head) if has_data(list(row))), 0)
    return first, [cells[first].as_py() for cells in grid if len(cells)]


def _uneven(row: Row, width: int) -> Refused:
    return Refused(
        "uneven_rows",
        f"The row {' | '.join(row)[:100]!r} has {len(row)} cells where the table has {width} "
        "columns, so its values cannot be placed. Write NA for a missing value and put quotes "
        "round a cell that holds the delimiter, or set `delimiter`, `skip_rows` or `header`.",
    )
