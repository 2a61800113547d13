"""The tables of a result, with each cell written out."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from lagsift.base.text import printable

_SMALLEST_P = 1e-10  # No test's approximations hold further into the tail.
_MOST_ITEMS = 30
_MOST_ROWS = 1000
_NUMBER = re.compile(r"[-+< \d,.e%]*")

Columns = Mapping[str, str | Callable[[Any], Any]]
"""Under each heading, a field of the rows or a function of a row."""


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool


class Table(NamedTuple):
    name: str
    """The table of the result that it shows, and that its CSV holds."""
    caption: str
    columns: list[Column]


def table_of(name: str, caption: str, rows: Sequence[Any], columns: Columns) -> Table:
    """A column of nulls is left out, so a table without rows has no columns."""
    if len(rows) > _MOST_ROWS:
        caption += f" Here are the first {_MOST_ROWS:,} of {len(rows):,} rows."
    written = []
    for heading, source in columns.items():
        values = [
            getattr(row, source) if isinstance(source, str) else source(row)
            for row in rows[:_MOST_ROWS]
        ]
        if any(value is not None for value in values):
            cells = [*map(_FORMATS.get(source, cell), values)]
            written.append(Column(printable(heading), cells, all(map(_NUMBER.fullmatch, cells))))
    return Table(name, printable(caption), written)


def cell(value: Any, digits: int = 4) -> str:
    match value:
        case None:
            return "-"
        case int():
            return f"{value:,}"
        case float():
            whole = 10 ** (digits - 1) <= abs(value) < 1e15
            return f"{value:,.0f}" if whole else f"{value:#.{digits}g}"
        case dict():
            return " ".join(f"{cell(name)}[{cell(own)}]" for name, own in value.items()) or "{}"
        case list() if len(value) > _MOST_ITEMS:
            return f"{cell(value[:2])}, … {cell(value[-1])} ({len(value):,} in all)"
        case list():
            return ", ".join(str(item) if isinstance(item, int) else cell(item) for item in value)
    return printable(str(value))


def written_p(p_value: float) -> str:
    return f"< {_SMALLEST_P:g}" if p_value < _SMALLEST_P else cell(p_value, digits=2)


_FORMATS: dict[object, Callable[[Any], str]] = {
    "epsilon": "{:.4g}".format,
    "standard_error": partial(cell, digits=2),
    "p_value": written_p,
    "single_p_value": written_p,
    "q_value": written_p,
}
