"""Works out what separates the cells of a text table."""

import csv
import re
from itertools import pairwise
from statistics import mode

from lagsift.errors import Refused
from lagsift.reading.cells import cell_kind, is_datum
from lagsift.series.schema import ReadOptions

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
UNDELIMITED = "\x1f"
SAMPLE_BYTES = 2**17
SAMPLE_LINES = 200


def split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line or len(line) > csv.field_size_limit():
        cells = re.split(" +", line) if delimiter == " " else line.split(delimiter)
    else:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def has_data(cells: list[str]) -> bool:
    return any(map(is_datum, cells[:20]))


def find_delimiter(lines: list[str], options: ReadOptions) -> str:
    if options.delimiter:
        return DELIMITERS[options.delimiter]
    present = [mark for mark in DELIMITERS.values() if any(mark in line for line in lines)]
    best = max([*present, UNDELIMITED], key=lambda mark: _merit(lines, mark))
    return UNDELIMITED if best in ", " and _is_one_column(lines, best, options) else best


def is_aligned(lines: list[str]) -> bool:
    """Do runs of tabs only line the columns up? Then full rows end in different places."""
    rows = [split(line, "\t") for line in lines]
    rows = rows[next((max(n - 1, 0) for n, row in enumerate(rows) if has_data(row)), 0) :]
    filled = [[place for place, cell in enumerate(row) if cell] for row in rows]
    most = max(map(len, filled), default=0)
    full = [(len(row), at[-1:]) for row, at in zip(rows, filled, strict=True) if len(at) == most]
    return any(length != full[0][0] and last != full[0][1] for length, last in full)


def usual_width(rows: list[list[str]]) -> int:
    return mode([len(row) for row in reversed(rows) if has_data(row)] or [1])


def _merit(lines: list[str], delimiter: str) -> tuple[bool, float, bool]:
    """Does a header fit? What share of the digits fall in numbers and dates? Does it split?"""
    rows = [split(line, delimiter) for line in lines]
    width = usual_width(rows)
    headed = delimiter != " " and any(
        len(above) == len(row) == width > 1 and not has_data(above) and has_data(row)
        for above, row in pairwise(rows)
    )
    cells = [cell for row in rows[len(rows) // 2 :][-30:] for cell in row[:20]]
    digits = [sum(map(str.isdigit, cell)) for cell in cells]
    share = sum(n for n, cell in zip(digits, cells, strict=True) if is_datum(cell))
    share_of_all = round(share / max(sum(digits), 1), 1)
    if delimiter == " " and any(len(row) > 1 and "," in row[0][-1:] for row in rows[-3:]):
        share_of_all -= 0.05
    return headed, share_of_all, width > 1 or delimiter == UNDELIMITED


def _is_one_column(lines: list[str], delimiter: str, options: ReadOptions) -> bool:
    """Is each line, such as `3,14` or `1 234`, one number rather than several cells?"""
    cells = [line.strip() for line in lines]
    data = [cell for cell in cells if has_data(split(cell, delimiter))]
    rows = [split(cell, delimiter) for cell in data if cell_kind(cell) == "number"]
    others = [split(cell, delimiter) for cell in data if cell_kind(cell) != "number"]
    if len(others) >= len(rows) or any(all(map(is_datum, row)) for row in others):
        return False
    above = cells[: cells.index(data[0])]
    names = len(split(above[-1], delimiter)) if above else 0
    if names == usual_width(rows):
        return False
    leading_zero = any(re.match(r"0\d", cell) for row in rows for cell in row[1:])
    if leading_zero or len(set(map(len, rows))) > 1 or (options.decimal and delimiter == ","):
        return True
    firsts = [int(row[0]) for row in rows if row[0].isdecimal()]
    steps = [later - earlier for earlier, later in pairwise(firsts)]
    if len(steps) > 1 and mode(steps) > 0 and steps.count(mode(steps)) >= 0.9 * len(rows) - 1:
        return False
    if names or delimiter == " ":
        return names == 1 or delimiter == ","
    raise Refused(
        "ambiguous_decimal",
        f"A line such as {data[0]!r} may be one number or several columns. For one number set "
        "`decimal` to `,` or `.`; for columns set `delimiter=comma`.",
    )
