"""A table as CSV, in which users' text stays text."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # They could steer a terminal.


def csv_text(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in (header, *rows))
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run a column name that looks like a formula.
        text = _CONTROLS.sub(" ", value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    if isinstance(value, dict | list | bool):
        return _CONTROLS.sub(" ", json.dumps(value, ensure_ascii=False, separators=(",", ":")))
    return value
