"""The lines at both ends of a text, and what separates their cells."""

import csv
import re
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import mode

from lagsift.errors import Refused
from lagsift.reading.cells import cell_kind, has_data, is_datum
from lagsift.reading.table import Row
from lagsift.series.schema import ReadOptions

LONE = "\x1f"
"""The delimiter of a lone column."""
HALF_DAY = r" (?<=:\d\d )([AP]M)\b"
"""The space in 6:30 PM parts no cells."""
_DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_LINE = re.compile(rb'(?:(?<![^\s,;|])"[^"]{0,200}"|[^"\r\n]++|")++')  # A name may be wrapped.
_BLANK = b" \t\r\n,;|\x1e"
_FILLED = re.compile(b"[^%s]" % _BLANK)
_SAMPLE_BYTES, _HEAD_LINES, _TAIL_LINES = 2**19, 300, 300


@dataclass(eq=False)
class Line:
    """A line that is not blank, and where it lies in the text."""

    start: int
    end: int
    text: str
    apart: bool
    """Whether a blank line stands above it."""
    after_unseen: bool
    """Whether lines above it are left out of the sample."""
    cells: Row = field(default_factory=list)


def sample(text: bytes) -> list[Line]:
    """The first lines and the last, among which titles and footers must lie."""
    lines: list[Line] = []
    last = re.compile(b"(?s:.*)[^%s]" % _BLANK).match(text)
    ending = text[max(last.end() - _SAMPLE_BYTES, 0) : last.end()] if last else b""
    tail = last.end() - len(ending) + len(ending.rsplit(b"\n", _TAIL_LINES)[0]) if last else 0
    at, unseen = 0, False
    while filled := _FILLED.search(text, at):
        start = max(text.rfind(b"\n", at, filled.start()) + 1, at)
        end = match.end() if (match := _LINE.match(text, start)) else filled.end()
        words = text[start : min(end, start + _SAMPLE_BYTES)].decode(errors="ignore")
        apart = text.count(b"\n", at, start) > 1
        lines.append(Line(start, end, words.replace("\r", "").replace("\n", " "), apart, unseen))
        enough = len(lines) == _HEAD_LINES or end - lines[0].start > _SAMPLE_BYTES
        unseen = enough and end < tail
        at = tail if unseen else end
    return lines


def split(line: str, delimiter: str, aligned: bool = False) -> Row:
    if delimiter == " ":
        line = re.sub(HALF_DAY, r"\1", line.replace("\t", " ").strip())
    if '"' not in line or len(line) > csv.field_size_limit():
        cells = line.split(delimiter)
    else:
        cells = next(
            csv.reader([line.replace("\n", " ")], delimiter=delimiter, skipinitialspace=True)
        )
    return [cell.strip() for cell in cells if cell or not (aligned or delimiter == " ")]


def find_delimiter(lines: list[Line], options: ReadOptions) -> tuple[str, bool]:
    """The delimiter, and whether runs of it only line the columns up."""
    texts = [line.text for line in (lines[:40] + lines[40::20])]
    if options.delimiter:
        best = _DELIMITERS[options.delimiter]
    else:
        present = [mark for mark in _DELIMITERS.values() if any(mark in line for line in texts)]
        best = max([*present, LONE], key=lambda mark: _merit(texts, mark)) if present else LONE
        best = LONE if best in ", " and _is_one_column(lines[:200], best, options) else best
    return best, best == " " or (best == "\t" and _is_aligned(texts))


def _usual_width(rows: list[Row]) -> int:
    return mode([len(row) for row in reversed(rows) if has_data(row)] or [1])


def _merit(lines: list[str], delimiter: str) -> tuple[bool, float, bool]:
    """Does a header fit? What share of the digits fall in numbers and dates? Does it split?"""
    rows = [split(line, delimiter) for line in lines]
    width = _usual_width(rows)
    body = rows[len(rows) // 2 :: len(rows) // 40 + 1]
    headed = delimiter != " " and any(
        len(above) == len(row) == width > 1 and not has_data(above) and has_data(row)
        for above, row in pairwise(rows)
    )
    digits = [(len(re.findall(r"\d", cell)), cell) for row in body for cell in row[:20]]
    read = sum(count for count, cell in digits if is_datum(cell))
    share = round(read / max(sum(count for count, _ in digits), 1), 1)
    padded = delimiter == " " and any(len(row) > 1 and row[0].endswith(",") for row in body)
    headed &= 2 * sum(len(row) == width for row in body) >= len(body)
    return headed, share - 0.05 * padded, width > 1 or delimiter == LONE


def _is_aligned(lines: list[str]) -> bool:
    """Do runs of tabs only line the columns up? Then full rows end in different places."""
    rows = [split(line, "\t") for line in lines]
    most = mode([sum(map(bool, row)) for row in reversed(rows) if has_data(row)] or [0])
    full = [row for row in rows if sum(map(bool, row)) == most]
    ends = {(len(row), max(n for n, cell in enumerate(row) if cell)) for row in full if any(row)}
    lengths, lasts = {length for length, _ in ends}, {last for _, last in ends}
    return len(lengths) > 1 and len(lasts) > 1 and all(sum(map(bool, row)) <= most for row in rows)


def _is_one_column(lines: list[Line], delimiter: str, options: ReadOptions) -> bool:
    """Is each line, such as `3,14` or `1 234`, one number rather than several cells?"""
    cells = [line.text.strip() for line in lines]
    data = [cell for cell in cells if has_data(split(cell, delimiter))]
    rows = [split(cell, delimiter) for cell in data if cell_kind(cell) == "number"]
    others = [split(cell, delimiter) for cell in data if cell_kind(cell) != "number"]
    if len(others) >= len(rows) or any(all(map(is_datum, row)) for row in others):
        return False
    above = cells[: cells.index(data[0])]
    names = len(split(above[-1], delimiter)) if above else 0
    if names == _usual_width(rows):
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
