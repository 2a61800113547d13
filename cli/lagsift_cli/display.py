"""Series and results as text for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.base import Note, format_embedding
from lagsift.schemas.series import SeriesInfo

_WIDTH = 100

# For each kind: a heading, the table to show, and its columns with their headings.
_VIEWS = {
    "lag_selection": (
        "{summary}",
        "evidence",
        {
            "column": "column",
            "offset": "offset",
            "information": "nats lost without it",
            "standard_error": "±",
            "p_value": "p",
            "changes": "changes the",
        },
    ),
    "prediction_error": (
        "The RMS error in predicting {target} from its analogues within ε, with J*(ε) and with the "
        "best standard embedding. Coverage is the share of rows that have an analogue.",
        "rows",
        {
            "epsilon": "ε",
            "rmse": "error",
            "coverage": "coverage",
            "rank": "rank",
            "embedding": "J*",
            "standard_rmse": "error",
            "standard_embedding": "best standard",
        },
    ),
    "optimal_embedding": (
        "J*(ε): the past values that best predict {target} at each resolution ε. Offset 0 is the "
        "latest value, and the target lies {lead} after it. Entropies are in nats.",
        "rows",
        {
            "epsilon": "ε",
            "conditional_entropy": "entropy",
            "standard_error": "±",
            "redundancy": "redundancy",
            "pairs": "pairs",
            "embedding": "J*",
        },
    ),
    "markov_order": (
        "How many consecutive past values of {target} are worth keeping at each resolution ε. "
        "Entropies are in nats.",
        "rows",
        {"epsilon": "ε", "order": "order", "conditional_entropy": "entropy", "pairs": "pairs"},
    ),
    "delay_selection": (
        "The delay whose vector says the most about {target}, for each dimension, beside the "
        "classical answers.",
        "best",
        {
            "dimension": "dimension",
            "delay": "delay",
            "first_minimum": "first minimum",
            "autocorrelation_zero": "autocorrelation zero",
            "verdict": "verdict",
            "within_error": "within error of the best",
        },
    ),
    "entropy": (
        "The entropy of {of} given {given} at each resolution ε, in nats.",
        "rows",
        {
            "epsilon": "ε",
            "conditional_entropy": "entropy",
            "standard_error": "±",
            "joint_entropy": "joint entropy",
            "pairs": "pairs",
        },
    ),
}


def show_series(series: SeriesInfo) -> str:
    parts = [f"{series.length:,} steps of {', '.join(column.name for column in series.columns)}"]
    if series.time:
        parts.append(f"from {series.time.first} to {series.time.last}")
    if series.groups:
        parts.append(f"in {len(series.groups)} groups")
    return "\n".join([_paragraph(f"Read {', '.join(parts)}."), *_notes(series.notes)])


def show_result(result: BaseResult, seen: Sequence[Note]) -> str:
    heading, table, columns = _VIEWS[result.kind]
    fields = {name: _cell(value) for name, value in result.settings}
    rows = [[getattr(row, name) for name in columns] for row in getattr(result, table)]
    blocks = [
        [_paragraph(heading.format(summary=getattr(result, "summary", ""), **fields))],
        _table(list(columns.values()), rows) if rows else [],
        _notes(note for note in result.notes if note not in seen),
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _table(header: list[str], rows: list[list[Any]]) -> list[str]:
    """Numbers are aligned on the right, and everything else on the left."""
    columns = []
    for name, *values in zip(header, *rows, strict=True):
        cells = [name, *map(_cell, values)]
        numeric = all(isinstance(value, int | float | None) for value in values)
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return ["  ".join(["", *line]).rstrip() for line in zip(*columns, strict=True)]


def _cell(value: Any) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:#.4g}"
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
