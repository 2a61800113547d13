"""Text tables: from UTF-8 to lines, and from the lines of data to columns of cells."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from lagsift.base.arrays import Bools
from lagsift.errors import Refused
from lagsift.reading.arrow import strings, taken, to_numpy
from lagsift.reading.cells import cell_kind, has_data, typed
from lagsift.reading.layout import Shape, find_block, find_shape, several_tables
from lagsift.reading.lines import HALF_DAY, LONE, Line, find_delimiter, sample, split
from lagsift.reading.names import combined, header_rows, is_count, is_numbered_header, is_unplaced
from lagsift.reading.table import (
    Column,
    Reading,
    Row,
    Text,
    column_names,
    listed,
    parsing,
    require_filled,
    require_size,
)
from lagsift.reading.wide import stacked, transposed, unwrapped

SHEET = "\x1e"
"""The delimiter that a workbook's sheet is written out with."""
# Spreadsheet errors, such as #N/A and #DIV/0!, are cells and not comments.
_COMMENT = re.compile(rb"\n[ \t]*+(?:#(?![A-Z/0]++[!?]|N/A|NV\b)|%|//|```|sep=.(?=\r?\n))(.*)")
_TOP = {"skip_rows": 0, "wide": False}
_MAX_RAGGED_ROWS = 1_000_000


def read_text(text: bytes, reading: Reading, delimiter: str | None = None) -> list[Column]:
    """A pass over a large text costs a good part of parsing it, so most are made only at need."""
    options = reading.options
    if re.search(rb"\r[^\n]", text[: 2**16]):
        text = text.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if skipped := options.skip_rows:
        text = b"".join(text.split(b"\n", skipped)[skipped:])
    text, comments = (text, []) if delimiter else _without_comments(text)
    if not (lines := sample(text)):
        raise Refused("no_values", "The file has no rows to read. See `skip_rows` and `sheet`.")
    mark, aligned = (delimiter, False) if delimiter else find_delimiter(lines, options)
    if len(lines) == 1 and mark.encode() in text and options.wide is not False:
        column = text.replace(mark.encode(), b"\n")  # A lone row is a column.
        column = re.sub(rb"\s+", b"\n", column) if aligned else column
        return read_text(column, replace(reading, options=options.model_copy(update=_TOP)), LONE)
    for line in lines:
        line.cells = split(line.text, mark, aligned)
    shape = find_shape([line.cells for line in lines], mark, aligned)
    first, last, headers = _layout(text, lines, comments, shape, reading)
    span = slice(lines[first].start, text.find(b"\n", lines[last].end) + 1 or None)
    grid = _grid(text, span, shape, headers, reading)
    rows = _step_rows(grid, shape, headers, reading)
    grid = grid if rows.all() else [taken(cells, np.flatnonzero(rows)) for cells in grid]
    names = headers[0] if len(headers) == 1 and (options.header or first == 1) else []
    names = combined(headers, shape) or names
    columns = typed(_named(grid, names), reading, commas_likely=mark == ";")
    short = len(lines[last].cells) < shape.width
    counts = {int(n) for line in lines[:first] for n in re.findall(r"\b\d{1,9}\b", line.text)}
    if not delimiter and (wrapped := unwrapped(columns, short, counts, reading)):
        return wrapped
    # Spaces do not show which cells a row lacks, unless they are the months of a year to come.
    if aligned and short and not re.fullmatch(r"[12]\d{3}", lines[last].cells[0]):
        reading.note("rows_skipped", f"The last row is short: {lines[last].text[:80]!r}.")
        columns = [column.taken(np.arange(len(column.cells) - 1)) for column in columns]
    return transposed(columns, reading) or stacked(_without_totals(columns, reading), reading)


def _layout(
    text: bytes, lines: list[Line], comments: list[str], shape: Shape, reading: Reading
) -> tuple[int, int, list[Row]]:
    """The first and last line of the data, and the rows of the header."""
    stated = reading.options.header
    first, last = find_block(lines, shape)
    rows = [line.cells for line in lines[first : last + 1]]
    headers = [] if stated is False else header_rows(lines, first, comments, shape)
    if first < last and (stated or (stated is None and not first and is_numbered_header(rows))):
        first, headers = max(first, 1), [headers[0] if first == 1 and headers else lines[0].cells]
    elif stated is None and not headers and is_unplaced(lines[: first + 1], shape):
        raise _uneven(rows[0], len(lines[first - 1].cells), shape)

    def below() -> int:
        return text.count(b"\n", lines[first + 1].start, lines[last].end) + 1

    if stated is None and is_count(rows, below, any(map(any, headers))):
        reading.note("rows_skipped", f"The count {listed(rows[0])} is passed over. See `header`.")
        del lines[first]
        return _layout(text, lines, comments, shape, reading)
    outside = [*lines[: max(first - len(headers), 0)], *lines[last + 1 :]]
    if passed := listed([" ".join(filter(None, line.cells)) for line in outside], most=3):
        reading.note("rows_skipped", f"Passed over: {passed}. See `skip_rows` and `header`.")
    return first, last, headers


def _without_comments(text: bytes) -> tuple[bytes, list[str]]:
    """The text without its comment lines, and the last few of those at the top."""
    if b"#" not in text and b"%" not in text and not _COMMENT.search(b"\n" + text[: 2**16]):
        return text, []
    text = b"\n" + text
    top = re.match(rb"(?:\s*+[^-+.\d].*+)*+", text[: 2**19])
    comments = _COMMENT.findall(top[0] if top else b"")[-3:]
    return _COMMENT.sub(b"", text)[1:], [comment.decode().lstrip("#% ") for comment in comments]


def _grid(
    text: bytes, span: slice, shape: Shape, headers: list[Row], reading: Reading
) -> list[Text]:
    """Columns of cells. Arrow reads the rows of the usual width; the others are fitted to it."""
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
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
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, column_names=names, block_size=len(data) + 1),
            arrow_csv.ParseOptions(
                delimiter=mark,
                newlines_in_values=True,
                ignore_empty_lines=spacers,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        rows = {place: split(line, mark, shape.aligned) for place, line in ragged.items()}
    grid = [cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for cells in table]
    if b'"' in text and len(table) + len(ragged) < height:
        _require_closed_quotes(pa.concat_arrays([*grid, strings(ragged.values())]))
    if not text.isascii():
        grid = list(map(pc.utf8_trim_whitespace, grid))
    elif b" " in text or b"\t" in text or b'"' in text:
        grid = list(map(pc.ascii_trim_whitespace, grid))
    fitted = {
        place: _fitted(row, shape, headers, place == len(table) + len(rows) - 1)
        for place, row in rows.items()
    }
    return _with_ragged(grid, fitted, spacers) if rows else grid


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
        raise _uneven(row, width, shape)
    return row[:width]


def _uneven(row: Row, width: int, shape: Shape) -> Refused:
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
    kept = filled = np.any(list(map(_filled, grid)), axis=0)
    stride = 1 if filled.all() or filled.sum() < 3 else np.gcd.reduce(np.flatnonzero(filled))
    if (reading.options.blank_rows or ("skip" if stride in (2, 3) else "gap")) == "gap":
        kept = np.ones_like(filled)
    elif not reading.options.blank_rows:
        kept = np.arange(filled.size) % stride == 0
    if not filled.all() and "date" not in shape.measured.values():
        gaps = f"{np.sum(kept & ~filled):,} of {np.sum(~filled):,} empty rows"
        reading.note("blank_rows", f"{gaps} are gaps, unless there is a time. See `blank_rows`.")
    probe = grid[max(shape.measured)]
    worded = np.flatnonzero(to_numpy(pc.greater_equal(probe, strings("A")[0])))[:2000]
    cells = zip(*(taken(cells, worded).to_pylist() for cells in grid[:30]), strict=True)
    for place, row in zip(worded, map(list, cells), strict=True):
        if any(row == header[: len(row)] for header in headers):
            kept[place] = False
        elif shape.is_names(row) and len({cell for cell, _ in shape.said(row)}) > 1:
            raise several_tables(row)
    return np.asarray(kept)


def _filled(cells: Text) -> Bools:
    return to_numpy(pc.binary_length(cells)) > 0


def _named(grid: list[Text], header: Row) -> list[Column]:
    """Empty columns at the edges are margins, and take no part in the numbering."""
    header = [*header, *[""] * len(grid)][: len(grid)]
    used = [n for n, cells in enumerate(grid) if header[n] or _filled(cells).any()]
    first = min(used, default=0)
    names = column_names(header[first : max(used, default=-1) + 1])
    index = "index" if any(header) and not header[first] else None
    return [
        Column(names[n - first], "text", grid[n], index if n == first else None, bool(header[n]))
        for n in used
    ]


def _without_totals(table: list[Column], reading: Reading) -> list[Column]:
    """A last row that adds up the others is no step, even if it has no label."""
    last = [c.cells for c in table if c.kind == "number" and np.isfinite(c.cells[-1:]).any()]
    adds_up = (
        not (np.abs(cells[-301:-1]) >= abs(cells[-1]) / 3).any()
        and cells[-1] != 0
        and np.isclose(cells[-1], np.nansum(cells[:-1]), rtol=1e-4, atol=0)
        for cells in last
    )
    if not last or any(column.kind == "date" for column in table) or not all(adds_up):
        return table
    reading.note("totals", "The last row is the sum of the others, and is passed over.")
    end = np.flatnonzero(np.isfinite(last).any(axis=0))[-2] + 1
    return [column.taken(np.arange(end)) for column in table]
