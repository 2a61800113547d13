"""Tells what kind of thing a cell or a column of text holds, and gives columns their types."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from lagsift.reading.dates import is_clock, is_date
from lagsift.reading.numbers import MISSING, is_number, read_numbers
from lagsift.reading.table import Column, Kind, Reading, Text

LONGEST_DATUM = 80
_SAMPLE = 100


def cell_kind(cell: str) -> Kind | None:
    """None for a blank, or for a word such as NA."""
    return None if cell in MISSING else "text" if len(cell) > LONGEST_DATUM else _kind(cell)


def is_datum(cell: str) -> bool:
    return cell_kind(cell) not in (None, "text")


def column_kind(cells: Text) -> Kind | None:
    """The commonest kind among distinct cells, so that one word for a gap cannot outvote them."""
    sample = cells.take(np.linspace(0, len(cells) - 1, min(len(cells), _SAMPLE), dtype=np.int64))
    if len(pc.unique(sample)) < 10:
        sample = pc.unique(cells)[:_SAMPLE]
    kinds = Counter(map(cell_kind, set(sample.to_pylist())))
    if not kinds.keys() - {None}:
        return None
    # 18.05.00 passes for a date, but no column of dates has many cells like 18.00.00.
    kinds["clock"] *= 3
    order: list[Kind] = ["number", "date", "clock", "text"]
    return max(order, key=kinds.__getitem__)


def typed(columns: Sequence[Column], reading: Reading, commas_likely: bool = False) -> list[Column]:
    """The columns, with each one of text given the kind that its cells have."""
    kinds = {
        column.name: column_kind(column.cells) or "number"
        for column in columns
        if column.kind == "text" and column.role != "group"
    }
    numeric = {c.name: c.cells for c in columns if kinds.get(c.name) == "number"}
    numbers = read_numbers(numeric, reading, commas_likely)
    return [
        replace(c, kind=kinds[c.name], cells=numbers.get(c.name, c.cells)) if c.name in kinds else c
        for c in columns
    ]


@lru_cache(maxsize=4096)
def _kind(cell: str) -> Kind:
    if is_number(cell):
        return "number"
    return "clock" if is_clock(cell) else "date" if is_date(cell) else "text"
