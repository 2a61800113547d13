"""Series and results as text for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.base import Note
from lagsift.schemas.series import SeriesInfo
from lagsift.show.summaries import summarise, summarise_series
from lagsift.show.tables import Table, columns_table, printable, tables_of

_WIDTH = 100
_MOST_COLUMNS = 30


def series_text(series: SeriesInfo) -> str:
    columns = _table(columns_table(series)) if 1 < len(series.columns) <= _MOST_COLUMNS else []
    return _joined([[_paragraph(summarise_series(series)), *_notes(series.notes)], columns])


def result_text(result: BaseResult, seen: Sequence[Note] = ()) -> str:
    """Without the notes that have been `seen`."""
    blocks = [
        [_paragraph(summarise(result))],
        *map(_table, tables_of(result)),
        _notes(note for note in result.notes if note not in seen),
    ]
    return _joined(blocks)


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
    return [f"  {table.caption}:", *lines]


def _notes(notes: Iterable[Note]) -> list[str]:
    return [_paragraph(f"Note: {note.message}") for note in notes]


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)
