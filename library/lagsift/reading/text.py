"""Text tables: from UTF-8 to a grid of cells."""

import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from lagsift.base.arrays import Bools
from lagsift.errors import Refused
from lagsift.reading.delimiter import (
    SAMPLE_BYTES,
    SAMPLE_LINES,
    UNDELIMITED,
    find_delimiter,
    is_aligned,
    split,
    usual_width,
)
from lagsift.reading.layout import read_grid
from lagsift.reading.ragged import with_ragged
from lagsift.reading.table import Column, Reading, Text, parsing, require_size
from lagsift.reading.wrapped import unwrapped

# Spreadsheet errors, such as #N/A and #DIV/0!, are cells and not comments.
_COMMENT = re.compile(rb"\n[ \t]*(?:#(?![A-Z/0]+[!?]|N/A|NV\b)|%|//|```|sep=.(?=\r?\n))([^\n]*)")
_ODD_LINE_END = re.compile(rb"\r[^\n]")
_ROW = re.compile(r'(?:(?<![^\s,;|])"[^"]{0,200}"|[^"\r\n]+|")+')  # A quoted name may be wrapped.
_MAX_RAGGED_ROWS = 1_000_000


def read_text(text: bytes, reading: Reading) -> list[Column]:
    """A pass over a large text costs a good part of parsing it, so most are made only at need."""
    options = reading.options
    text, comments = _without_comments(_plain_lines(text, options.skip_rows))
    lines = _sample(text)
    delimiter = find_delimiter(lines, options)
    aligned = delimiter == " " or (delimiter == "\t" and is_aligned(lines))
    if aligned:
        text = _single_spaced(text, delimiter)
    elif b' "' in text[:SAMPLE_BYTES]:
        text = text.replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode())
    width = usual_width([split(line, delimiter) for line in (_sample(text) if aligned else lines)])
    remarks = [split(comment.strip("#% "), delimiter) for comment in comments]
    if options.wide is not False and len(lines) < 2 and b"\n" not in text.strip():
        text, width = text.replace(delimiter.encode(), b"\n") + b"\n", 1  # One line is one column.
    elif width > 1 and (column := unwrapped(text, delimiter, width, remarks, reading)):
        text, delimiter, width, aligned = column, UNDELIMITED, 1, False
    if width == 1 and b'"' in text:
        text = text.replace(b'\n""', b"\nNA")  # How a lone column marks a gap, even at its end.
    grid = _grid(text, delimiter, width, aligned, reading)
    if delimiter == " ":  # Names of several words stand further apart than the words do.
        remarks += [re.split(r"\s\s+|\t", line.strip()) for line in lines[:20]]

    def empty_lines() -> Bools:
        blank = b" \t\r".replace(delimiter.encode(), b"")
        return np.array([not line.strip(blank) for line in text.removesuffix(b"\n").split(b"\n")])

    # In a lone column an empty line is how a blank cell is saved. In others it holds no cells.
    return read_grid(grid, reading, remarks, delimiter == ";", empty_lines if width > 1 else None)


def _plain_lines(text: bytes, skip_rows: int | None) -> bytes:
    text = text.rstrip(b"\0\x1a")
    if b"\0" in text:
        raise Refused("unreadable", "The file is binary. Send text, JSON, .npy, .xlsx or Parquet.")
    if _ODD_LINE_END.search(text, 0, SAMPLE_BYTES):
        text = text.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return b"".join(text.split(b"\n", skip_rows)[skip_rows:]) if skip_rows else text


def _without_comments(text: bytes) -> tuple[bytes, list[str]]:
    """The text without its comment lines, and the last few of those at the top."""
    if b"#" not in text and b"%" not in text and not _COMMENT.search(b"\n" + text[:SAMPLE_BYTES]):
        return text, []
    text = b"\n" + text
    top = re.match(rb"(?:\s*[#%/].*)*+", text)
    comments = _COMMENT.findall(top[0] if top else b"")[-3:]
    return _COMMENT.sub(b"", text)[1:], [comment.decode() for comment in comments]


def _sample(text: bytes) -> list[str]:
    """Lines from the top, of which rows of empty cells say nothing."""
    rows = _ROW.finditer(text[:SAMPLE_BYTES].decode(errors="ignore"))
    lines = (row[0].replace("\r", "").replace("\n", " ") for row in rows)
    return list(islice((line for line in lines if line.strip(" \t,;|")), SAMPLE_LINES))


def _single_spaced(text: bytes, mark: str) -> bytes:
    letters = np.frombuffer(b"\n" + text.replace(b"\t", mark.encode()) + b"\n", np.uint8)
    for neighbours in (slice(None, -2), slice(2, None)):  # Marks after a blank, then before one.
        spare = (letters[1:-1] == ord(mark)) & (letters[neighbours] <= max(ord(mark), ord("\r")))
        letters = letters[~np.pad(spare, 1)] if spare.any() else letters
    return bytes(letters[1:])


def _grid(text: bytes, delimiter: str, width: int, aligned: bool, reading: Reading) -> list[Text]:
    """Columns of cells. Arrow reads the rows of the usual width; the others are fitted to it."""
    ragged: dict[int, str] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip" if len(ragged) <= _MAX_RAGGED_ROWS else "error"

    lines = int(np.count_nonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n"))) + 1
    require_size(lines, width)
    names = list(map(str, range(width)))
    with parsing("text table", "Give its rows one length, or set `delimiter`."):
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, column_names=names, block_size=len(text) + 1),
            csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        rows = {place: split(line, delimiter) for place, line in ragged.items()}
    grid = [cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for cells in table]
    if b'"' in text and len(table) + len(ragged) < lines:
        _require_closed_quotes(pa.concat_arrays([*grid, pa.array(ragged.values(), pa.string())]))
    if not text.isascii():
        grid = list(map(pc.utf8_trim_whitespace, grid))
    elif b" " in text or b"\t" in text or b'"' in text:
        grid = list(map(pc.ascii_trim_whitespace, grid))
    return with_ragged(grid, rows, aligned, reading) if rows else grid


def _require_closed_quotes(cells: Text) -> None:
    """A stray quotation mark makes one cell of the rows after it, which would be lost unseen."""
    if swallowed := cells.filter(pc.match_substring_regex(cells, r"\n[-+\d][^\pL\n]*(\n|$)")):
        raise Refused(
            "unclosed_quote",
            f"A quotation mark near {swallowed[0].as_py()[:40]!r} is not closed on its line, "
            "so the rows after it run together. Remove it or close it.",
        )
