"""Turns a user's data into bytes, for the reader in this process or on a server.

Whatever is not already a file goes as .npy. Named columns make a structured array, in which a
field's title, `ROLE:ZONE:NAME`, says whether it is a `value` or an `index`, and its time zone.
pandas and polars are recognised by their attributes, since neither need be installed.
"""

import io
import os
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift.base.text import printable

_BLANKS = {"None", "nan", "NaN", "NaT", "<NA>", "--"}
_ZONE = re.compile(r"(?:UTC)?([-+]\d\d:\d\d)|\w[-+/\w]*")


class Field(NamedTuple):
    name: str
    cells: NDArray[Any]
    role: str = ""
    zone: str = ""
    """If there is one, the cells are times in UTC."""


def encode(data: Any) -> bytes:
    """The request body for a list, array, dict of columns, pandas or polars object, or file."""
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser().read_bytes()
    fields = fields_of(data)
    array = _numbers(data) if fields is None else _structured(fields)
    body = io.BytesIO()
    # Only version 3 of the format takes any name, and only structured arrays have names.
    np.lib.format.write_array(body, array, (1, 0) if fields is None else (3, 0), allow_pickle=False)
    return body.getvalue()


def default_options(data: Any) -> dict[str, str]:
    """The reading options that the bytes cannot carry: a path gives the series its name."""
    return {"name": printable(Path(data).name)} if isinstance(data, str | os.PathLike) else {}


def fields_of(data: Any) -> list[Field] | None:
    """The columns of data that has names or an index; None for a bare list or array."""
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _named((name, data[name]) for name in data.dtype.names)
    if hasattr(data, "get_columns"):
        return _named((column.name, column) for column in data.get_columns())
    if hasattr(data, "to_frame"):
        name = data.name if isinstance(data.name, str) and data.name else "x"
        return [*_index(data), Field(name, _numbers(data), "value")]
    if hasattr(data, "items"):
        return [*_index(data), *_named(data.items())]
    return None


def _named(columns: Iterable[tuple[Any, Any]]) -> list[Field]:
    return [_field(str(name), column) for name, column in columns]


def _field(name: str, column: Any, role: str = "") -> Field:
    dtype = getattr(column, "dtype", None)
    zone = getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)
    if known := _ZONE.fullmatch(str(zone or "")):
        return Field(name, np.asarray(column, "M8[us]"), role, known[1] or known[0])
    return Field(name, _cells(column), role)


def _index(data: Any) -> list[Field]:
    """The levels of a pandas index, unless it only counts the rows, and not years."""
    index: Any = getattr(data, "index", None)
    counts = getattr(index, "step", None) == 1 and not 1700 <= index.start < index.stop <= 2101
    if index is None or (index.name is None and counts):
        return []
    taken = {str(name) for name in getattr(data, "columns", [getattr(data, "name", None)])}
    fields = []
    for level, name in enumerate(index.names):
        if name is None or str(name) in taken:
            name = f"level_{level}" if index.nlevels > 1 or "index" in taken else "index"
        fields.append(_field(str(name), index.get_level_values(level), "index"))
    return fields


def _cells(column: Any) -> NDArray[Any]:
    """Numbers, booleans, times, or objects that are all `str`."""
    if str(getattr(column, "dtype", None)).startswith("period"):
        column = column.array.to_timestamp()
    cells: NDArray[Any] = np.asanyarray(column)
    if cells.dtype.kind in "biu" and not np.ma.isMaskedArray(cells):
        return cells
    if cells.dtype.kind in "biuf":
        return np.ma.filled(cells.astype(np.float64, copy=False), np.nan)
    if cells.dtype.kind in "mM":
        return np.ma.filled(cells, cells.dtype.type("NaT"))
    flat = cells.ravel().tolist()
    if all(isinstance(cell, Real | Decimal | np.bool_) or _is_blank(cell) for cell in flat):
        numbers = [np.nan if _is_blank(cell) else float(cell) for cell in flat]
        return np.reshape(numbers, cells.shape)
    if any(issubclass(kind, Mapping | list | set | complex) for kind in set(map(type, flat))):
        raise TypeError("Cannot send complex numbers or nested cells. Send columns of numbers.")
    texts = [cell if type(cell) is str else _text(cell) for cell in flat]
    return np.array(texts, object).reshape(cells.shape)


def _is_blank(cell: Any) -> bool:
    return not isinstance(cell, str | int | float) and str(cell) in _BLANKS


def _text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return "" if _is_blank(cell) or cell != cell else str(cell)


def _numbers(data: Any) -> NDArray[Any]:
    try:
        cells = _cells(data)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"Cannot send this as rows of numbers of one length: {error}") from error
    if not cells.ndim:
        raise TypeError(
            f"Cannot send a {type(data).__name__}. Pass a list, an array, a dict of columns, "
            "a pandas or polars object, or the path of a file."
        )
    if cells.dtype.kind not in "biuf":
        raise TypeError(
            "The values must be numbers, with None for a missing one. To send times or labels "
            "beside them, pass a dict of columns or a data frame."
        )
    if cells.ndim > 2:
        raise ValueError(f"Cannot send shape {cells.shape}. Pass steps, or steps by columns.")
    return cells


def _structured(fields: list[Field]) -> NDArray[Any]:
    shapes = {field.name: field.cells.shape for field in fields}
    if len(shapes) < len(fields) or "" in shapes:
        names = [field.name for field in fields]
        raise ValueError(f"Give each column a name of its own. The names are {names}.")
    if len(set(shapes.values())) != 1 or fields[0].cells.ndim != 1:
        raise ValueError(f"Send one or more flat columns of one length. The shapes are {shapes}.")
    titled = {}
    for name, cells, role, zone in fields:
        text = np.array(list(map(str.encode, cells))) if cells.dtype == object else cells
        titled[f"{role}:{zone}:{name}", name] = text
    array = np.empty(len(fields[0].cells), [(key, cells.dtype) for key, cells in titled.items()])
    for (_, name), cells in titled.items():
        array[name] = cells
    return array
