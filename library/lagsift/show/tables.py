"""The tables of a result, with each cell written out."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from lagsift.base.text import printable

_SMALLEST_P = 1e-10  # No test's approximations hold further into the tail.
_MOST_ITEMS = 30


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool


class Table(NamedTuple):
    caption: str
    columns: list[Column]


def table_of(
    caption: str,
    rows: Sequence[BaseModel],
    headings: Mapping[str, str],
    formats: Mapping[str, Callable[[Any], str]],
) -> Table:
    """Each interval level gets a column of its own, and a column of nulls gets none."""
    columns = []
    for field, heading in headings.items():
        values = [getattr(row, field) for row in rows]
        write = formats.get(field) or _FORMATS.get(field, cell)
        if "{level}" in heading:
            columns += [
                Column(heading.format(level=f"{own[0].level:g}%"), [*map(write, own)], False)
                for own in zip(*values, strict=True)
            ]
        elif any(value is not None for value in values):
            numeric = all(isinstance(value, int | float | None) for value in values)
            columns.append(Column(heading, [*map(write, values)], numeric))
    return Table(caption, columns)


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


_FORMATS: dict[str, Callable[[Any], str]] = {
    "standard_error": partial(cell, digits=2),
    "p_value": written_p,
    "q_value": written_p,
}


def rounded(value: float, digits: int = 3) -> str:
    """To so many digits, but with 52,300 rather than 5.23e+04."""
    return f"{float(f'{value:.{digits}g}'):,.15g}"
