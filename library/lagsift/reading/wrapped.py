"""Tells one series that is wrapped several values to a line from a table of several columns."""

import re

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.reading.cells import cell_kind
from lagsift.reading.delimiter import SAMPLE_BYTES, SAMPLE_LINES, has_data, split
from lagsift.reading.first_row import is_numbered_header
from lagsift.reading.numbers import roughly
from lagsift.reading.order import counts_by_one, is_ramp
from lagsift.reading.table import Reading, Row

_NEARER = 0.75
"""A random walk wrapped three to a line gives 0.58, and columns of noise give 1."""


def unwrapped(
    text: bytes, delimiter: str, width: int, remarks: list[Row], reading: Reading
) -> bytes | None:
    """The text with a line for each value, if it is one series. Titles and footers stay whole."""
    options, mark = reading.options, delimiter.encode()
    named = {*(options.time or ()), *(options.group or ())} - {"none"}
    if options.wide is False or options.header or named:
        return None
    head = text[:SAMPLE_BYTES].splitlines(keepends=True)[:SAMPLE_LINES]
    rows = [split(line.decode(errors="ignore"), delimiter) for line in head]
    full = [place for place, row in enumerate(rows) if len(row) == width and _is_numbers(row)]
    above = [*remarks, *rows[: min(full, default=0)]]
    if not full or (options.header is None and any(len(row) == width for row in above)):
        return None  # It has no rows of numbers, or it names its columns.
    trailing = not any(rows[place][-1] for place in full)  # Each line ends in the delimiter.
    table = roughly([rows[place][: width - trailing] for place in full]).dropna().to_numpy()
    if min(table.shape) < 2 or b'"' in head[full[0]]:
        return None
    years = any(edge.min() >= 1000 and counts_by_one(edge) for edge in (table[:, 0], table[0]))
    untitled = options.header is None and not any(map(any, rows[: full[0]]))
    if years or (untitled and _may_be_header([rows[place] for place in full])):
        return None
    start, (end, short) = sum(map(len, head[: full[0]])), _last_line(text, delimiter, width)
    counts = {int(cell) for row in above for cell in row if re.fullmatch("[0-9]{1,9}", cell)}
    counted = bool(counts) and len(text[start:end].replace(mark, b" ").split()) in counts
    if not (options.wide or counted or _is_one_series(table, short, reading)):
        return None
    reading.note("wide", "The lines are taken as one series, read from left to right. See `wide`.")
    line_end = re.escape(mark) + rb"?[\r\n]+" if trailing else rb"[\r\n]+"
    return text[:start] + re.sub(line_end, b"\n", text[start:end]).replace(mark, b"\n") + text[end:]


def _last_line(text: bytes, delimiter: str, width: int) -> tuple[int, bool]:
    """Where the numbers end, and whether their last line falls short of a full one above it."""
    tail = text[-SAMPLE_BYTES:].splitlines(keepends=True)[-SAMPLE_LINES:]
    rows = [split(line.decode(errors="ignore"), delimiter) for line in tail]
    last = max((place for place, row in enumerate(rows) if _is_numbers(row)), default=len(rows) - 1)
    short = len(rows[last]) < width == len(rows[last - 1])
    return len(text) - sum(map(len, tail[last + 1 :])), short


def _may_be_header(rows: list[Row]) -> bool:
    try:
        return is_numbered_header(rows)
    except Refused:  # The search for the header sees more rows, and has the last word.
        return True


def _is_numbers(row: Row) -> bool:
    return has_data(row) and {cell_kind(cell) for cell in row[:20]} <= {"number", None}


def _is_one_series(table: Floats, short_last_line: bool, reading: Reading) -> bool:
    counts_evenly = np.ptp(np.diff(table[:, 0])) <= 1e-6 * np.ptp(table[:, 0])  # As a time does.
    if _runs_on(table) and (short_last_line or not counts_evenly):
        return True
    if is_ramp(table[:, 0]) or not _are_alike(table):
        return False
    if short_last_line:
        raise Refused(
            "ambiguous_layout",
            f"The {table.shape[1]} columns are unnamed and alike, and the last line is short, so "
            "the lines may be one series wrapped. To read them so, set `wide=true`; for separate "
            "columns set `wide=false`.",
        )
    reading.note("columns", "If the unnamed columns are one series wrapped, set `wide=true`.")
    return False


def _runs_on(table: Floats) -> bool:
    """Each value lies nearer the one read before it, on whichever line, than the one above it.

    Two columns do not show it: one that follows another, as in the Lorenz system, looks the same.
    """
    height, width = table.shape
    along = np.abs(np.diff(table.ravel())[width - 1 :]).reshape(-1, width).mean(axis=0)
    down = np.abs(np.diff(table, axis=0)).mean(axis=0)
    chance = 1 / np.sqrt(height)
    return width > 2 and bool(along.max() < (_NEARER - chance) * down.min())


def _are_alike(table: Floats) -> bool:
    """Each column lies near the one before it, if only as near as the months of a year do."""
    means, chance = table.mean(axis=0), 3 / np.sqrt(len(table))
    return bool(np.abs(means - np.roll(means, 1)).max() <= (1 + chance) * table.std())
