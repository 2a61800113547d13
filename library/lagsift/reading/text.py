"""Text tables: from UTF-8 to typed columns."""

import re
from dataclasses import replace

import numpy as np

from lagsift.errors import Refused
from lagsift.reading.cells import typed
from lagsift.reading.grid import is_filled, read_grid, uneven
from lagsift.reading.layout import Shape, find_block, find_shape
from lagsift.reading.lines import LONE, Line, find_delimiter, sample, split
from lagsift.reading.names import combined, header_rows, is_count, is_numbered_header, is_unplaced
from lagsift.reading.table import (
    Column,
    Reading,
    Row,
    Text,
    column_names,
    listed,
)
from lagsift.reading.wide import stacked, transposed, unwrapped

SHEET = "\x1e"
"""The delimiter that a workbook's sheet is written out with."""
# Spreadsheet errors, such as #N/A and #DIV/0!, are cells and not comments.
_COMMENT = re.compile(rb"\n[ \t]*+(?:#(?![A-Z/0]++[!?]|N/A|NV\b)|%|//|```|sep=.(?=\r?\n))(.*)")
_TOP = {"skip_rows": 0, "wide": False}


def read_text(text: bytes, reading: Reading, delimiter: str | None = None) -> list[Column]:
    """A pass over a large text costs a good part of parsing it, so most are made only at need."""
    options = reading.options
    if re.search(rb"\r[^\n]", text[: 2**16]):
        text = text.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if skipped := options.skip_rows:
        text = b"".join(text.split(b"\n", skipped)[skipped:])
    text, comments = (text, []) if delimiter else _without_comments(text)
    if not (lines := sample(text)):
        raise Refused(
            "no_values", "The file has no rows to read. Lower `skip_rows`, or set `sheet`."
        )
    mark, aligned = (delimiter, False) if delimiter else find_delimiter(lines, options)
    if len(lines) == 1 and mark.encode() in text and options.wide is not False:
        column = text.replace(mark.encode(), b"\n")  # A lone row is a column.
        column = re.sub(rb"\s+", b"\n", column) if aligned else column
        return read_text(column, replace(reading, options=options.model_copy(update=_TOP)), LONE)
    for line in lines:
        line.cells = split(line.text, mark, aligned)
    shape = find_shape([line.cells for line in lines], mark, aligned)
    first, last, headers, names = _layout(text, lines, comments, shape, reading)
    span = slice(lines[first].start, text.find(b"\n", lines[last].end) + 1 or None)
    grid = read_grid(text, span, shape, headers, reading)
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
) -> tuple[int, int, list[Row], Row]:
    """The first and last line of the data, the rows of the header, and the names."""
    stated = reading.options.header
    first, last = find_block(lines, shape)
    rows = [line.cells for line in lines[first : last + 1]]
    headers = [] if stated is False else header_rows(lines, first, comments, shape)
    names = combined(headers, shape)
    if first < last and (stated or (stated is None and not first and is_numbered_header(rows))):
        names = headers[0] if first == 1 and headers else lines[0].cells
        first, headers = max(first, 1), [names]
    elif stated is None and not headers and is_unplaced(lines[: first + 1], shape):
        raise uneven(rows[0], len(lines[first - 1].cells), shape)

    def below() -> int:
        return text.count(b"\n", lines[first + 1].start, lines[last].end) + 1

    if stated is None and is_count(rows, below, any(names)):
        reading.note(
            "rows_skipped", f"The count {listed(rows[0])} is passed over.", option="skip_rows"
        )
        del lines[first]
        return _layout(text, lines, comments, shape, reading)
    outside = [*lines[: max(first - len(headers), 0)], *lines[last + 1 :]]
    if passed := listed([" ".join(filter(None, line.cells)) for line in outside], most=3):
        reading.note(
            "rows_skipped",
            f"Passed over: {passed}. The option skip_rows says where the table starts.",
        )
    return first, last, headers, names


def _without_comments(text: bytes) -> tuple[bytes, list[str]]:
    """The text without its comment lines, and the last few of those at the top."""
    if b"#" not in text and b"%" not in text and not _COMMENT.search(b"\n" + text[: 2**16]):
        return text, []
    text = b"\n" + text
    top = re.match(rb"(?:\s*+[^-+.\d].*+)*+", text[: 2**19])
    comments = _COMMENT.findall(top[0] if top else b"")[-3:]
    return _COMMENT.sub(b"", text)[1:], [comment.decode().lstrip("#% ") for comment in comments]


def _named(grid: list[Text], header: Row) -> list[Column]:
    """Empty columns at the edges are margins, and take no part in the numbering."""
    header = [*header, *[""] * len(grid)][: len(grid)]
    used = [n for n, cells in enumerate(grid) if header[n] or is_filled(cells).any()]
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
