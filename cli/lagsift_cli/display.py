"""Series and results as text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.base import Note, format_embedding
from lagsift.schemas.forecast import Coverage, Interval
from lagsift.schemas.series import SeriesInfo
from lagsift_cli.views import VIEWS

_WIDTH = 100
_VALUE_DIGITS = 6
_DIGITS = {"forecast": _VALUE_DIGITS, "±": 2, "p": 2}


def show_series(series: SeriesInfo) -> str:
    parts = [f"{series.length:,} steps of {', '.join(column.name for column in series.columns)}"]
    if series.time:
        parts.append(f"from {series.time.first} to {series.time.last}")
    if series.groups:
        parts.append(f"in {len(series.groups)} groups")
    return "\n".join([_paragraph(f"Read {', '.join(parts)}."), *_notes(series.notes)])


def show_result(result: BaseResult, seen: Sequence[Note]) -> str:
    """Without the notes that have been `seen`."""
    heading, tables = VIEWS[result.kind]
    fields = {name: _cell(value) for name, value in result.settings}
    blocks = [
        [_paragraph(heading.format(summary=getattr(result, "summary", ""), **fields))],
        *(_table(getattr(result, name), columns) for name, columns in tables.items()),
        _notes(note for note in result.notes if note not in seen),
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _table(rows: Sequence[BaseModel], headings: dict[str, str]) -> list[str]:
    """Numbers are aligned on the right, and everything else on the left."""
    columns = []
    for heading, values in _columns(rows, headings):
        cells = [heading, *(_cell(value, _DIGITS.get(heading, 4)) for value in values)]
        numeric = all(isinstance(value, int | float | None) for value in values)
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return ["  ".join(["", *line]).rstrip() for line in zip(*columns, strict=True)]


def _columns(
    rows: Sequence[BaseModel], headings: dict[str, str]
) -> Iterator[tuple[str, list[Any]]]:
    """Each interval gets a column of its own, and a column of nulls gets none."""
    for field, heading in headings.items():
        values = [getattr(row, field) for row in rows]
        if "{level}" in heading:
            for at_level in zip(*values, strict=True):
                yield heading.format(level=f"{at_level[0].level:g}%"), list(at_level)
        elif any(value is not None for value in values):
            yield heading, values


def _cell(value: Any, digits: int = 4) -> str:
    match value:
        case None:
            return "-"
        case int():
            return f"{value:,}"
        case float():
            return (
                f"{value:,.0f}"
                if 10 ** (digits - 1) <= abs(value) < 1e15
                else f"{value:#.{digits}g}"
            )
        case Interval():
            return f"{_cell(value.lower, _VALUE_DIGITS)} to {_cell(value.upper, _VALUE_DIGITS)}"
        case Coverage():
            return f"{value.covered:.0f}%"
        case dict():
            return _printable(format_embedding(value))
        case list():
            return ", ".join(map(_cell, value))
    return _printable(str(value))


def _notes(notes: Iterable[Note]) -> list[str]:
    return [_paragraph(f"Note: {note.message}") for note in notes]


def _paragraph(text: str) -> str:
    return textwrap.fill(_printable(text), _WIDTH)


def _printable(text: str) -> str:
    """A column's name must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
