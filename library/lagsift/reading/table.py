"""The typed columns that every format is read into, and the limits on them."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.schema import Note
from lagsift.errors import Refused
from lagsift.reading.words import without_controls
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
    source: Any = None
    """The text, integers or booleans that the floats were made of."""
    quoted: bool = False
    """Whether its format says that it is text, though it may spell numbers."""
    zone: str | None = None
    """The time zone of typed dates, which are then in UTC."""

    @cached_property
    def factorized(self) -> tuple[Ints, list[str]]:
        """Each row's place among the distinct labels, or -1 for a blank; and those labels."""
        cells = self.cells
        # Floats would merge long ids, and respell one such as "007".
        if self.kind == "number" and (self.quoted or (np.abs(cells) >= 2**53).any()):
            cells = cells if self.source is None else self.source
        if isinstance(cells, np.ndarray):
            places, firsts = factorize(cells)
            words = [re.sub(r"\.0$|^nan$|^NaT$", "", str(cell)) for cell in cells[firsts]]
        else:
            coded = cells.dictionary_encode()
            places = np.from_dlpack(coded.indices).astype(np.int64)
            words = [
                " ".join(without_controls(word).split()) for word in coded.dictionary.to_pylist()
            ]
        labels = {word: place for place, word in enumerate(dict.fromkeys(filter(None, words)))}
        return np.array([labels.get(word, -1) for word in words], np.int64)[places], list(labels)

    def taken(self, rows: Ints) -> "Column":
        return replace(self, cells=self.cells.take(rows), source=None)

    def distinct(self) -> int:
        typed = isinstance(self.cells, np.ndarray)
        return len(factorize(self.cells)[1] if typed else self.cells.unique())


@dataclass
class Reading:
    """The options of one reading, and the notes on whatever it assumes."""

    options: ReadOptions
    notes: list[Note] = field(default_factory=list)

    def note(self, code: str, message: str, option: str | None = None) -> None:
        """`option` is the one that overrides the assumption."""
        remedy = f" The option {option} changes that." if option else ""
        self.notes.append(Note(code=code, message=message + remedy))


def factorize(cells: Any) -> tuple[Ints, Ints]:
    """Numbers the distinct cells in order of appearance, and gives the first row of each."""
    runs = np.flatnonzero(np.append(len(cells) > 0, cells[1:] != cells[:-1]))
    _, firsts, places = np.unique(cells[runs], return_index=True, return_inverse=True)
    ranks = np.argsort(np.argsort(firsts))
    return np.repeat(ranks[places], np.diff(runs, append=len(cells))), runs[np.sort(firsts)]


def column_names(given: Sequence[str]) -> list[str]:
    """Distinct names: a blank one is `x`, or `x1`, `x2`, ... by place, and a repeat is numbered."""
    names: dict[str, None] = {}
    for place, name in enumerate(given, 1):
        require_within(f"Column {place}'s name has", len(name), MAX_NAME_LENGTH, "characters")
        name = without_controls(name) or (f"x{place}" if len(given) > 1 else "x")
        while name in names:
            name += f"_{place}"
        names[name] = None
    return list(names)


def chosen(option: str, given: Sequence[str], known: Sequence[str], what: str) -> list[str]:
    """The items of an option. Commas separate them, except in one that is known as it stands."""
    valid: Container[str] = set(known)
    parts = ([text] if text in valid else map(str.strip, text.split(",")) for text in given)
    items = list(dict.fromkeys(item for part in parts for item in part))
    if items == ["none"] and "none" not in valid and what == "column":
        return []
    if unknown := [item for item in items if item not in valid]:
        remedy = f"Set `{option}` to one of {listed(known)}."
        raise Refused(f"unknown_{what}", f"There is no {what} {unknown[0]!r}. {remedy}")
    return items


def stated_columns(columns: list[Column], role: str, option: list[str] | None) -> list[Column]:
    """The columns that an option gives a role, or else those that came with it."""
    by_name = {column.name: column for column in columns}
    if option is None:
        return [column for column in columns if column.role == role]
    return [by_name[name] for name in chosen(role, option, list(by_name), "column")]


def listed(items: Sequence[str | Column], most: int = 20) -> str:
    names = (item if isinstance(item, str) else item.name for item in items[:most])
    shown = ", ".join(repr(name[:80]) for name in names)
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def require_size(rows: int, columns: int) -> None:
    remedy = "Steps go down the rows; transpose the table, or send fewer columns."
    require_within("The table has", columns, MAX_COLUMNS, "columns", remedy)
    require_within("The table has", rows * columns, MAX_CELLS, "cells")


def require_filled(cells: int, filled: int, remedy: str) -> None:
    """Empty cells cost memory as full ones do, so a small file may not span a vast table."""
    limit = min(10**6 + 20 * filled, MAX_CELLS)
    require_within("The table is nearly empty, yet spans", cells, limit, "cells", remedy)


def require_expanded_size(size: int) -> None:
    require_within("The file expands to at least", size, MAX_EXPANDED_BYTES, "bytes")


def require_within(subject: str, size: int, limit: int, unit: str, remedy: str = "") -> None:
    if size > limit:
        cause = f"{subject} {size:,} {unit}, and the limit is {limit:,}."
        raise Refused("too_large", f"{cause} {remedy or f'Send fewer {unit}.'}")


@contextmanager
def parsing(what: str, remedy: str = "Save it again, or send it as CSV.") -> Iterator[None]:
    """Turns a library's failure on damaged input, of whatever class, into a refusal."""
    try:
        yield
    except (Refused, KeyboardInterrupt, SystemExit, ModuleNotFoundError):
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        cause = ascii(str(error)[:200])
        raise Refused("unreadable", f"The {what} cannot be read: {cause}. {remedy}") from error
