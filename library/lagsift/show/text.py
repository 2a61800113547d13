"""Series and results as text for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from lagsift.base.schema import Note
from lagsift.base.text import printable
from lagsift.series.schema import SeriesDescription
from lagsift.show.tables import Table, table_of
from lagsift.show.view import Section

_WIDTH = 100
_MOST_COLUMNS = 30


def series_text(series: SeriesDescription) -> str:
    """With enough of each column to tell unnamed ones apart."""
    fields = {field: field for field in ("name", "count", "mean", "first", "last")}
    table = table_of("columns", "The value columns.", series.columns, fields)
    columns = _table(table) if 1 < len(series.columns) <= _MOST_COLUMNS else []
    return _joined([[_paragraph(series.summary), *_notes(series.notes)], columns])


def section_text(section: Section, seen: Sequence[Note] | None = None) -> str:
    """`seen` are the notes that were printed already, after the series' own text."""
    notes = _notes(note for note in section.notes if note not in (seen or ()))
    if seen is None and section.series:
        notes.insert(0, _paragraph(section.series.summary))
    return _joined([[_paragraph(section.answer)], *map(_table, section.tables), notes])


def _joined(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _table(table: Table) -> list[str]:
    """Numbers are aligned on the right, and everything else on the left."""
    columns = []
    for heading, cells, numeric in table.columns:
        width = max(map(len, [heading, *cells]))
        align = str.rjust if numeric else str.ljust
        columns.append([align(cell, width) for cell in (heading, *cells)])
    lines = ["  ".join(["", *line]).rstrip() for line in zip(*columns, strict=True)]
    return [textwrap.indent(_paragraph(table.caption), "  "), *lines]


def _notes(notes: Iterable[Note]) -> list[str]:
    return [_paragraph(f"Note: {note.message}") for note in notes]


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)
