"""Tells what kind of thing a cell or a column of text holds, and gives columns their types."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from lagsift.reading.dates import is_clock, is_date
from lagsift.reading.numbers import MISSING, is_number, read_numbers
from lagsift.reading.table import Column, Kind, Reading, Row, Text

_LONGEST_DATUM = 80
_SAMPLE = 100
_ONES = str.maketrans("0123456789", "1111111111")
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-4])\.(00|1[3-9]|[2-5]\d)\.[0-5]\d")


def cell_kind(cell: str) -> Kind | None:
    """None for a blank, or for a word such as NA."""
    if cell in MISSING or len(cell) > _LONGEST_DATUM:
        return None if cell in MISSING else "text"
    kind = _kind(cell.translate(_ONES))  # Cells of one shape are judged once.
    return "clock" if kind == "date" and _DOTTED_CLOCK.fullmatch(cell) else kind


@lru_cache(maxsize=4096)
def _kind(cell: str) -> Kind:
    if is_number(cell):
        return "number"
    return "clock" if is_clock(cell) else "date" if is_date(cell) else "text"


def is_datum(cell: str) -> bool:
    return cell_kind(cell) not in (None, "text")


def has_data(row: Row) -> bool:
    return any(map(is_datum, row[:30]))


def column_kind(cells: Text) -> Kind:
    """The commonest kind among distinct cells, so that one word for a gap cannot outvote them."""
    sample = {cells[row].as_py() for row in range(0, len(cells), len(cells) // _SAMPLE + 1)}
    if len(sample) < 10:
        sample = set(cells.unique()[:_SAMPLE].to_pylist())
    kinds = Counter(map(cell_kind, sample))
    # 18.05.00 passes for a date, but no column of dates has many cells like 18.00.00.
    kinds["clock"] *= 3
    order: list[Kind] = ["number", "date", "clock", "text"]
    return max(order, key=kinds.__getitem__)


def typed(columns: Sequence[Column], reading: Reading, commas_likely: bool = False) -> list[Column]:
    """The columns, with each one of text given the kind that its cells have."""
    texts = [column for column in columns if column.kind == "text" and column.role != "group"]
    kinds = {column: column_kind(column.cells) for column in texts}
    numbers = read_numbers([c for c in texts if kinds[c] == "number"], reading, commas_likely)
    return [
        replace(c, kind=kinds[c], cells=numbers.get(c, c.cells), source=c.cells)
        if c in kinds
        else c
        for c in columns
    ]
