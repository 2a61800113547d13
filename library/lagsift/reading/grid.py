"""From the lines of data to columns of cells, by Arrow's CSV parser."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from lagsift.base.arrays import Bools
from lagsift.errors import Refused
from lagsift.reading.arrow import strings, taken, to_numpy
from lagsift.reading.cells import cell_kind, has_data
from lagsift.reading.layout import Shape, several_tables
from lagsift.reading.lines import HALF_DAY, split
from lagsift.reading.table import Reading, Row, Text, parsing, require_filled, require_size

_MAX_RAGGED_ROWS = 1_000_000


def read_grid(
    text: bytes, span: slice, shape: Shape, headers: list[Row], reading: Reading
) -> list[Text]:
    """Columns of cells. Arrow reads the rows of the usual width; the others are fitted to it."""
    ragged: dict[int, str] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip" if len(ragged) <= _MAX_RAGGED_ROWS else "error"

    mark, width = shape.delimiter, shape.width
    data = memoryview(text)[span]
    if shape.aligned:
        data = memoryview(_single_spaced(bytes(data), mark))
    elif b' "' in text[: 2**16]:
        data = memoryview(bytes(data).replace(f'{mark} "'.encode(), f'{mark}"'.encode()))
    height = int(np.count_nonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))) + 1
    require_size(height, width)
    require_filled(height * width, len(data), "Remove the empty lines and the short rows.")
    # In a lone column an empty line is how a blank cell is saved. In others it holds no cells.
    spacers = width > 1 and reading.options.blank_rows != "gap"
    names = list(map(str, range(width)))
    with parsing("text table", "Give its rows one length, or set `delimiter`."):
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, column_names=names, block_size=len(data) + 1),
            csv.ParseOptions(
                delimiter=mark,
                newlines_in_values=True,
                ignore_empty_lines=spacers,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        rows = {place: split(line, mark, shape.aligned) for place, line in ragged.items()}
    grid = [cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for cells in table]
    if b'"' in text and len(table) + len(ragged) < height:
        _require_closed_quotes(pa.concat_arrays([*grid, strings(ragged.values())]))
    grid = list(map(_trimmed, grid))
    fitted = {
        place: _fitted(row, shape, headers, place == len(table) + len(rows) - 1)
        for place, row in rows.items()
    }
    grid = _with_ragged(grid, fitted, spacers) if rows else grid
    kept = _step_rows(grid, shape, headers, reading)
    return grid if kept.all() else [taken(cells, np.flatnonzero(kept)) for cells in grid]


def _trimmed(cells: Text) -> Text:
    letters = cells.buffers()[2].to_pybytes()
    if not letters.isascii():
        return pc.utf8_trim_whitespace(cells)
    padded = any(blank in letters for blank in (b" ", b"\t", b"\n"))
    return pc.ascii_trim_whitespace(cells) if padded else cells


def _single_spaced(text: bytes, mark: str) -> bytes:
    text = re.sub(HALF_DAY.encode(), rb"\1", text) if mark == " " and b"M" in text else text
    letters = np.frombuffer(b"\n" + text.rstrip().replace(b"\t", mark.encode()) + b"\n", np.uint8)
    for neighbours in (slice(None, -2), slice(2, None)):  # Marks after a blank, then before one.
        spare = (letters[1:-1] == ord(mark)) & (letters[neighbours] <= max(ord(mark), ord("\r")))
        letters = letters[~np.pad(spare, 1)] if spare.any() else letters
    return bytes(letters[1:])


def _require_closed_quotes(cells: Text) -> None:
    """A stray quotation mark makes one cell of the rows after it, which would be lost unseen."""
    if swallowed := cells.filter(pc.match_substring_regex(cells, r"\n[-+\d][^\pL\n]*(\n|$)")):
        raise Refused(
            "unclosed_quote",
            f"A quotation mark near {swallowed[0].as_py()[:40]!r} is not closed on its line, "
            "so the rows after it run together. Remove it or close it.",
        )


def _fitted(row: Row, shape: Shape, headers: list[Row], last: bool) -> Row:
    """A row of another width. Delimiters show which cells it lacks, but spaces do not."""
    width = shape.width if shape.aligned else max([shape.width, *map(len, headers)])
    if not shape.is_data(row) and not shape.is_names(row) and (shape.aligned or len(row) < 2):
        return []  # A remark.
    short = shape.aligned and len(row) < width and "number" in map(cell_kind, row)
    if has_data(row[width:]) or (short and not last):
        raise uneven(row, width, shape)
    return row[:width]


def uneven(row: Row, width: int, shape: Shape) -> Refused:
    remedy = "Put quotes round a cell that holds the delimiter, or set `delimiter` or `header`."
    if shape.aligned:
        remedy = "A fixed-width layout is not read: write NA in blank cells, or save it as CSV."
    return Refused(
        "uneven_rows",
        f"The row {' | '.join(row)[:100]!r} has {len(row)} cells where the table has {width} "
        f"columns, so its values cannot be placed. {remedy}",
    )


def _with_ragged(grid: list[Text], rows: dict[int, Row], spacers: bool) -> list[Text]:
    """The grid of the usual rows, with the others put back in their places."""
    usual = np.delete(np.arange(len(grid[0]) + len(rows)), list(rows))
    rows = {place: row for place, row in rows.items() if any(row) or not spacers}
    width = max([len(grid), *map(len, rows.values())])
    require_size(len(usual) + len(rows), width)
    grid += [strings([""] * len(usual))] * (width - len(grid))
    order = np.argsort(np.concatenate([usual, list(rows)]), kind="stable")
    extra = (strings("".join(row[n : n + 1]) for row in rows.values()) for n in range(width))
    return [taken(pa.concat_arrays(pair), order) for pair in zip(grid, extra, strict=True)]


def _step_rows(grid: list[Text], shape: Shape, headers: list[Row], reading: Reading) -> Bools:
    """The rows that are steps: not a repeat of the header, nor blank by way of double spacing."""
    filled, option = np.any(list(map(is_filled, grid)), axis=0), reading.options.blank_rows
    kept = filled | (option != "skip")
    if not option and 2 < filled.sum() < filled.size:
        stride = np.gcd.reduce(np.flatnonzero(filled))
        kept &= (stride > 3) | (np.arange(filled.size) % stride == 0)
    if not filled.all() and "date" not in shape.measured.values():
        gaps = f"{np.sum(kept & ~filled):,} of {np.sum(~filled):,} empty rows"
        reading.note("blank_rows", f"{gaps} are gaps, unless there is a time.", option="blank_rows")
    probe = grid[max(shape.measured)]
    worded = np.flatnonzero(to_numpy(pc.greater_equal(probe, strings("A")[0])))[:2000]
    cells = zip(*(taken(cells, worded).to_pylist() for cells in grid[:30]), strict=True)
    for place, row in zip(worded, map(list, cells), strict=True):
        if any(row == header[: len(row)] for header in headers):
            kept[place] = False
        elif shape.is_names(row) and len({cell for cell, _ in shape.measured_cells(row)}) > 1:
            raise several_tables(row)
    return np.asarray(kept)


def is_filled(cells: Text) -> Bools:
    return to_numpy(pc.binary_length(cells)) > 0
