"""JSON: an inline series, or a table at any depth, or a record to a line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from lagsift.errors import Refused
from lagsift.reading.arrays import field_columns, inline_columns
from lagsift.reading.encode import fields_of
from lagsift.reading.table import Column, Reading, listed, parsing, require_filled, require_size
from lagsift.series.schema import InlineSeries

_Table = dict[Any, list[Any]]
_SHAPES = (
    'Send {"values": [...]}, {"columns": {name: [...]}, "time": [...], "group": [...]}, or a list '
    "of records or of [time, value] pairs, with finite numbers, and null for a missing one."
)


def read_json(text: bytes, reading: Reading) -> list[Column]:
    require_size(text.count(b","), 1)
    try:
        bare = re.match(rb"\s*+\[", text)
        inline = InlineSeries.model_validate_json(b'{"values":' + text + b"}" if bare else text)
        return inline_columns(inline, reading)
    except ValidationError as invalid:
        error = invalid.errors(include_input=False)[0]
    with parsing("JSON table", _SHAPES):
        found = dict(_tables(_parsed(text), "", 5))
    if not found:
        where = ascii(".".join(map(str, error["loc"][:3]))[:100] or "the body")
        raise Refused("invalid_series", f"In {where}: {error['msg']}. {_SHAPES}")
    heights = {path: len(next(iter(table.values()))) for path, table in found.items()}
    path, *rivals = (path for path in found if heights[path] == max(heights.values()))
    if reading.options.sheet in found:
        path, rivals = reading.options.sheet, []
    if rivals:
        remedy = f"Set `sheet` to one of {listed([path, *rivals])}."
        raise Refused("several_tables", f"The JSON holds several tables. {remedy}")
    if len(found) > 1:
        reading.note(
            "sheet",
            f"Of {listed(list(found))}, {path!r} is read. The option sheet chooses another.",
        )
    with parsing("JSON table", _SHAPES):
        return field_columns(fields_of(found[path]) or [], reading)


def _parsed(text: bytes) -> Any:
    records, breaks = re.subn(rb"([}\]])[ \t]*+([\r\n]\s*+)(?=[{\[])", rb"\1,\2", text)
    try:
        return from_json(b"[%s]" % records if breaks else text)
    except ValueError as error:
        raise Refused("invalid_series", f"The JSON is not valid: {error}. Correct it.") from error


def _tables(node: Any, path: str, depth: int) -> Iterator[tuple[str, _Table]]:
    """Each table under a node, with the keys that lead to it."""
    children = list(enumerate(node[:10])) if isinstance(node, list) else []
    if table := _from_object(node) if isinstance(node, dict) else _from_rows(node):
        yield path, table
    if isinstance(node, dict) and not (table and "timestamp" in table):
        children = list(node.items())[:100]
    for key, child in children if depth else ():
        yield from _tables(child, f"{path}.{key}".lstrip("."), depth - 1)


def _from_object(node: dict[str, Any]) -> _Table:
    """Lists of one length, a row under each time, or the forms that pandas writes."""
    cells = list(node.values())
    if len(cells) > 1 and all(re.match(r"\d", key) for key in node):
        rows = (cell if isinstance(cell, dict) else {"x": cell} for cell in cells)
        return _from_rows([{"timestamp": key} | row for key, row in zip(node, rows, strict=True)])
    if cells and all(isinstance(cell, dict) and cell.keys() == cells[0].keys() for cell in cells):
        require_size(len(cells[0]), len(cells))
        return _from_object(
            {key: {name: node[name][key] for name in node} for key in cells[0] if key[:1].isdigit()}
        )
    if node.keys() == {"columns", "index", "data"}:
        pairs = zip(node["index"], node["data"], strict=True)
        return _from_rows([["timestamp", *node["columns"]], *([key, *row] for key, row in pairs)])
    lists = {key: cell for key, cell in node.items() if isinstance(cell, list) and cell}
    flat = {key: cell for key, cell in lists.items() if not isinstance(cell[0], dict | list)}
    inline = node.keys() <= {"values", "time", "group"}
    return flat if len(flat) > 1 and len(set(map(len, flat.values()))) == 1 and not inline else {}


def _from_rows(rows: Any) -> _Table:
    if not isinstance(rows, list) or set(map(type, rows)) not in ({dict}, {list}):
        return {}
    if isinstance(top := rows[0], list):
        named = len(rows) > 1 and all(isinstance(c, str) and not c[:1].isdigit() for c in top)
        names = top if named else _bare_names(rows)
        rows = [dict(zip(names, row, strict=False)) for row in rows[named:]]
    rows = list(map(_flat, rows))
    keys = dict.fromkeys(key for row in rows for key in row)
    require_size(len(rows), len(keys))
    require_filled(len(rows) * len(keys), sum(map(len, rows)), "Give the records the same keys.")
    return {key: [row.get(key) for row in rows] for key in keys}


def _bare_names(rows: list[list[Any]]) -> list[str]:
    """Rows without names start with their time, if their first cells are in order."""
    names = [f"x{place + 1}" for place in range(max(map(len, rows)))]
    with suppress(TypeError, IndexError):
        if (firsts := [row[0] for row in rows[:100]]) in (sorted(firsts), sorted(firsts)[::-1]):
            counts = not isinstance(firsts[0], str) and firsts[0] < 1e8
            return ["time" if counts else "timestamp", *(names[1:] if names[2:] else ["x"])]
    return names


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """The plain cells of a record. Those of an inner record are named as `outer.inner`."""
    inner = ((key, cell) for key, cell in row.items() if isinstance(cell, dict))
    row = row | {f"{key}.{name}": cell for key, record in inner for name, cell in record.items()}
    return {key: cell for key, cell in row.items() if not isinstance(cell, dict | list)}
