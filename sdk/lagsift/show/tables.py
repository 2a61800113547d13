"""The tables of a result, with each cell written out."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.forecast import Coverage, Interval
from lagsift.schemas.series import SeriesInfo
from lagsift.show.views import VIEWS

_VALUE_DIGITS = 6
_DIGITS = {"forecast": _VALUE_DIGITS, "±": 2, "p": 2}
_MOST_ITEMS = 30


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool


class Table(NamedTuple):
    caption: str
    columns: list[Column]


def tables_of(result: BaseResult) -> Iterator[Table]:
    for name, (caption, headings) in VIEWS[result.kind].tables.items():
        if rows := getattr(result, name):
            yield _table(caption, rows, headings)


def columns_table(series: SeriesInfo) -> Table:
    """Enough to tell unnamed columns apart."""
    headings = {field: field for field in ("name", "count", "mean", "first", "last")}
    return _table("The value columns", series.columns, headings)


def _table(caption: str, rows: Sequence[BaseModel], headings: dict[str, str]) -> Table:
    return Table(caption, [_column(*named) for named in _named_values(rows, headings)])


def _named_values(
    rows: Sequence[BaseModel], headings: dict[str, str]
) -> Iterator[tuple[str, Sequence[Any]]]:
    """Each interval gets a column of its own, and a column of nulls gets none."""
    for field, heading in headings.items():
        values = [getattr(row, field) for row in rows]
        if "{level}" in heading:
            for at_level in zip(*values, strict=True):
                yield heading.format(level=f"{at_level[0].level:g}%"), at_level
        elif any(value is not None for value in values):
            yield heading, values


def _column(heading: str, values: Sequence[Any]) -> Column:
    cells = [cell(value, _DIGITS.get(heading, 4)) for value in values]
    return Column(heading, cells, all(isinstance(value, int | float | None) for value in values))


def cell(value: Any, digits: int = 4) -> str:
    match value:
        case None:
            return "-"
        case int():
            return f"{value:,}"
        case float():
            whole = 10 ** (digits - 1) <= abs(value) < 1e15
            return f"{value:,.0f}" if whole else f"{value:#.{digits}g}"
        case Interval():
            return f"{cell(value.lower, _VALUE_DIGITS)} to {cell(value.upper, _VALUE_DIGITS)}"
        case Coverage():
            return f"{value.covered:.0f}%"
        case dict():
            return " ".join(f"{cell(name)}[{cell(own)}]" for name, own in value.items()) or "{}"
        case list() if len(value) > _MOST_ITEMS:
            return f"{cell(value[:2])}, … {cell(value[-1])} ({len(value):,} in all)"
        case list():
            return ", ".join(str(item) if isinstance(item, int) else cell(item) for item in value)
    return printable(str(value))


def printable(text: str) -> str:
    """A column's name must not be able to steer a terminal, or to break a drawing."""
    return "".join(character if character.isprintable() else " " for character in text)
