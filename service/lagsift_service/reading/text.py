"""Text tables: from bytes to a grid of cells."""

import math
import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv

from lagsift_core.arrays import Bools, Ints
from lagsift_core.errors import Refusal
from lagsift_service.reading.cells import cell_kind, is_datum
from lagsift_service.reading.delimiter import (
    SAMPLE_BYTES,
    SAMPLE_LINES,
    UNDELIMITED,
    find_delimiter,
    has_data,
    is_aligned,
    split,
    usual_width,
)
from lagsift_service.reading.layout import read_grid
from lagsift_service.reading.table import Column, Reading, Text, parsing, require_size
from lagsift_service.reading.wrapped import unwrapped

# A table has too few letters to tell code pages apart, so the less common ones must be asked for.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# Spreadsheet errors, such as #N/A and #DIV/0!, are cells and not comments.
_COMMENT = re.compile(rb"\n[ \t]*(?:#(?![A-Z/0]+[!?]|N/A|NV\b)|%|//|```|sep=.(?=\r?\n))([^\n]*)")
_ODD_LINE_END = re.compile(rb"\r[^\n]")
_ROW = re.compile(r'(?:(?<![^\s,;|])"[^"]{0,200}"|[^"\r\n]+|")+')  # A quoted name may be wrapped.
_MAX_RAGGED_ROWS = 1_000_000


def decode(body: bytes, reading: Reading) -> bytes:
    """The text, in UTF-8."""
    encoding = reading.options.encoding
    match = from_bytes(
        body,
        cp_isolation=[encoding] if encoding else _ENCODINGS,
        threshold=math.inf if encoding else 0.5,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise Refusal(
            "unreadable",
            "The file is not text in a known encoding, nor JSON, .npy, .xlsx or Parquet. "
            "Save it as UTF-8, or set `encoding`, such as `cp1251` or `shift_jis`.",
        )
    if match.encoding == "cp1252" and not encoding:
        reading.note("encoding", "The text is taken to be Windows-1252. See `encoding`.")
    with parsing("text", "Save it as UTF-8, or set `encoding`."):
        return body if match.encoding == "ascii" else str(match).lstrip("\ufeff").encode()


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
        raise Refusal("unreadable", "The file is binary. Send text, JSON, .npy, .xlsx or Parquet.")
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
    if not rows:
        return grid
    usual = np.delete(np.arange(len(table) + len(rows)), list(rows))
    fitted = _fit_spaced(rows, grid, usual) if aligned else _fit_split(rows, grid, usual, reading)
    width = max(width, *map(len, fitted))
    require_size(len(usual) + len(rows), width)
    grid += [pa.repeat("", len(usual))] * (width - len(grid))
    order = np.argsort(np.concatenate([usual, list(rows)]), kind="stable")
    return [
        pa.concat_arrays([cells, pa.array(["".join(row[n : n + 1]) for row in fitted])]).take(order)
        for n, cells in enumerate(grid)
    ]


def _require_closed_quotes(cells: Text) -> None:
    """A stray quotation mark makes one cell of the rows after it, which would be lost unseen."""
    if swallowed := cells.filter(pc.match_substring_regex(cells, r"\n[-+\d][^\pL\n]*(\n|$)")):
        raise Refusal(
            "unclosed_quote",
            f"A quotation mark near {swallowed[0].as_py()[:40]!r} is not closed on its line, "
            "so the rows after it run together. Remove it or close it.",
        )


def _fit_split(
    rows: dict[int, list[str]], grid: list[Text], usual: Ints, reading: Reading
) -> list[list[str]]:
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


def _fit_spaced(rows: dict[int, list[str]], grid: list[Text], usual: Ints) -> list[list[str]]:
    """Spaces do not show which cell a short row lacks, so one amid the data is refused."""
    width, (first, sample) = len(grid), _first_full_row(grid)
    full = usual[np.asarray(pc.not_equal(grid[-1], ""))]
    top, bottom = (usual[first], full[-1]) if len(full) else (0, 0)
    kinds = list(map(cell_kind, sample))

    def fit(place: int, row: list[str]) -> list[str]:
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


def _first_full_row(grid: list[Text]) -> tuple[int, list[str]]:
    head = zip(*(cells[:SAMPLE_LINES].to_pylist() for cells in grid[:20]), strict=True)
    first = next((place for place, row in enumerate(head) if has_data(list(row))), 0)
    return first, [cells[first].as_py() for cells in grid if len(cells)]


def _uneven(row: list[str], width: int) -> Refusal:
    return Refusal(
        "uneven_rows",
        f"The row {' | '.join(row)[:100]!r} has {len(row)} cells where the table has {width} "
        "columns, so its values cannot be placed. Write NA for a missing value and put quotes "
        "round a cell that holds the delimiter, or set `delimiter`, `skip_rows` or `header`.",
    )
