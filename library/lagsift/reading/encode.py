"""Turns a user's data into bytes, for the reader in this process or on a server.

Whatever is not already a file goes as .npy. Named columns make a structured array, in which a
field's title, `value:NAME` or `index:NAME`, says what the field is for when that is known.
pandas and polars are recognised by their attributes, since neither need be installed.
"""

import io
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_BLANKS = {"None", "nan", "NaN", "NaT", "<NA>", "--"}


class _Field(NamedTuple):
    name: str
    cells: NDArray[Any]
    role: str | None = None


def encode(data: Any) -> bytes:
    """The request body for a list, array, dict of columns, pandas or polars object, or file."""
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser().read_bytes()
    fields = _fields(data)
    array = _numbers(data) if fields is None else _structured(fields)
    body = io.BytesIO()
    # Only version 3 of the format takes any name, and only structured arrays have names.
    np.lib.format.write_array(body, array, (1, 0) if fields is None else (3, 0), allow_pickle=False)
    return body.getvalue()


def _fields(data: Any) -> list[_Field] | None:
    """The columns of data that has names or an index; None for a bare list or array."""
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _named((name, data[name]) for name in data.dtype.names)
    if hasattr(data, "get_columns"):
        return _named((column.name, column) for column in data.get_columns())
    if hasattr(data, "to_frame"):
        name = data.name if isinstance(data.name, str) and data.name else "x"
        return [*_index(data), _Field(name, _numbers(data), "value")]
    if hasattr(data, "items"):
        return [*_index(data), *_named(data.items())]
    return None


def _named(columns: Iterable[tuple[Any, Any]]) -> list[_Field]:
    return [_Field(str(name), _cells(column)) for name, column in columns]


def _index(data: Any) -> list[_Field]:
    """The levels of a pandas index, unless it only counts the rows."""
    index = getattr(data, "index", None)
    if index is None or (index.name is None and getattr(index, "step", None) == 1):
        return []
    taken = {str(name) for name in getattr(data, "columns", [getattr(data, "name", None)])}
    fields = []
    for level, name in enumerate(index.names):
        if name is None or str(name) in taken:
            name = f"level_{level}" if index.nlevels > 1 or "index" in taken else "index"
        fields.append(_Field(str(name), _cells(index.get_level_values(level)), "index"))
    return fields


def _cells(column: Any) -> NDArray[Any]:
    """Numbers, times or text, in a type that .npy holds without pickling."""
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "time_zone", None):
        column = column.to_list()  # polars would convert to UTC, which moves local midnights.
    elif str(dtype).startswith("period"):
        column = column.array.to_timestamp()
    cells = np.asanyarray(column)
    if cells.dtype.kind in "biuf":
        return np.ma.filled(cells.astype(np.float64, copy=False), np.nan)
    if cells.dtype.kind in "mM":
        return np.ma.filled(cells, cells.dtype.type("NaT"))
    flat = cells.ravel().tolist()
    if all(isinstance(cell, Real | Decimal | np.bool_) or _is_blank(cell) for cell in flat):
        numbers = [np.nan if _is_blank(cell) else float(cell) for cell in flat]
        return np.reshape(numbers, cells.shape)
    if cells.dtype.kind == "c" or any(isinstance(cell, Mapping | list | set) for cell in flat):
        raise TypeError("Cannot send complex numbers or nested cells. Send columns of numbers.")
    texts = [cell if isinstance(cell, bytes) else _text(cell).encode() for cell in flat]
    return np.reshape(texts, cells.shape)


def _is_blank(cell: Any) -> bool:
    return not isinstance(cell, str | int | float) and str(cell) in _BLANKS


def _text(cell: Any) -> str:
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
    if cells.dtype.kind != "f":
        raise TypeError(
            "The values must be numbers, with None for a missing one. To send times or labels "
            "beside them, pass a dict of columns or a data frame."
        )
    if cells.ndim > 2:
        raise ValueError(f"Cannot send shape {cells.shape}. Pass steps, or steps by columns.")
    return cells


def _structured(fields: list[_Field]) -> NDArray[Any]:
    shapes = {field.name: field.cells.shape for field in fields}
    if len(shapes) < len(fields) or "" in shapes:
        names = [field.name for field in fields]
        raise ValueError(f"Give each column a name of its own. The names are {names}.")
    if len(set(shapes.values())) != 1 or fields[0].cells.ndim != 1:
        raise ValueError(f"Send one or more flat columns of one length. The shapes are {shapes}.")
    layout = [
        ((f"{role}:{name}", name) if role else name, cells.dtype) for name, cells, role in fields
    ]
    array = np.empty(len(fields[0].cells), dtype=layout)
    for name, cells, _ in fields:
        array[name] = cells
    return array
