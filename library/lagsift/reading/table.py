"""What every format is first read into, and the limits on it."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import pyarrow.compute as pc

from lagsift.base.schema import Note
from lagsift.errors import Refused
from lagsift.series.schema import ReadOptions

MAX_CELLS = 25_000_000
MAX_COLUMNS = 2_000
MAX_EXPANDED_BYTES = 2**29
MAX_MAGNITUDE = 1e150
MAX_NAME_LENGTH = 500

Text: TypeAlias = Any
"""A pyarrow array of trimmed strings, in which a blank cell is empty."""

Row: TypeAlias = list[str]
Kind = Literal["number", "date", "clock", "text"]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    cells: Any
    """Floats for numbers, datetime64 for dates that came typed, and otherwise `Text`."""
    role: str | None = None
    """What the sender said it is for: `value`, `time`, `group` or `index`."""
    named: bool = True

    def distinct(self) -> int:
        return len(pc.unique(self.cells))


@dataclass
class Reading:
    """The options of one reading, and the notes on whatever it assumes."""

    options: ReadOptions
    notes: list[Note] = field(default_factory=list)

    def note(self, code: str, message: str) -> None:
        self.notes.append(Note(code=code, message=message))


def column_names(given: Sequence[str]) -> list[str]:
    """Distinct names: a blank one is `x`, or `x1`, `x2`, ... by place, and a repeat is numbered."""
    names: dict[str, None] = {}
    for place, name in enumerate(given, 1):
        if len(name) > MAX_NAME_LENGTH:
            raise too_large(f"Column {place}'s name has", len(name), MAX_NAME_LENGTH, "characters")
        name = name.encode(errors="replace").decode() or (f"x{place}" if len(given) > 1 else "x")
        while name in names:
            name += f"_{place}"
        names[name] = None
    return list(names)


def items_of(option: Sequence[str], known: Container[str]) -> list[str]:
    """Commas separate items, except in one that is known as it stands."""
    return [
        item
        for text in option
        for item in ([text] if text in known else map(str.strip, text.split(",")))
    ]


def chosen(columns: Sequence[Column], option: str, names: Sequence[str]) -> list[Column]:
    """The columns that an option lists."""
    by_name = {column.name: column for column in columns}
    wanted = items_of(names, by_name)
    if wanted == ["none"] and "none" not in by_name:
        return []
    if unknown := [name for name in wanted if name not in by_name]:
        raise Refused(
            "unknown_column",
            f"There is no column {unknown[0]!r}. Set `{option}` to one of {listed(list(by_name))}.",
        )
    return [by_name[name] for name in dict.fromkeys(wanted)]


def listed(items: Sequence[str], most: int = 20) -> str:
    shown = ", ".join(repr(item[:80]) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def named(columns: Sequence[Column]) -> str:
    return listed([column.name for column in columns])


def require_size(rows: int, columns: int, remedy: str = "") -> None:
    if columns > MAX_COLUMNS:
        remedy = "Steps go down the rows; transpose the table, or send fewer columns."
        raise too_large("The table has", columns, MAX_COLUMNS, "columns", remedy)
    if rows * columns > MAX_CELLS:
        raise too_large("The table has", rows * columns, MAX_CELLS, "cells", remedy)


def require_expanded_size(size: int) -> None:
    if size > MAX_EXPANDED_BYTES:
        raise too_large("The file expands to", size, MAX_EXPANDED_BYTES, "bytes")


def too_large(subject: str, size: int, limit: int, unit: str, remedy: str = "") -> Refused:
    remedy = remedy or f"Send fewer {unit}."
    return Refused("too_large", f"{subject} {size:,} {unit}, and the limit is {limit:,}. {remedy}")


@contextmanager
def parsing(what: str, remedy: str = "Save it again, or send it as CSV.") -> Iterator[None]:
    """Turns a library's failure on damaged input, of whatever class, into a refusal."""
    try:
        yield
    except (Refused, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        cause = ascii(str(error)[:200])
        raise Refused("unreadable", f"The {what} cannot be read: {cause}. {remedy}") from error
