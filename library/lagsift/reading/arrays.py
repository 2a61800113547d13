"""Columns that come with types: those of a frame, of a .npy file, and of an inline series."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lagsift.reading.encode import Field
from lagsift.reading.table import Column, Reading, column_names, parsing, require_size
from lagsift.series.schema import InlineSeries

_MAX_NPY_HEADER = 2**19


def field_columns(fields: Sequence[Field], reading: Reading) -> list[Column]:
    columns = list(map(_column, column_names([field.name for field in fields]), fields))
    if all(column.kind != "text" for column in columns):
        return columns
    from lagsift.reading.cells import typed

    return typed(columns, reading)


def _column(name: str, field: Field) -> Column:
    cells, role = field.cells, field.role or None
    match cells.dtype.kind if cells.ndim == 1 else None:
        case "b" | "i" | "u" | "f":
            return Column(name, "number", cells.astype(np.float64, copy=False), role, source=cells)
        case "m":
            return Column(name, "number", cells / np.timedelta64(1, "s"), role)
        case "M":
            return Column(name, "date", cells.astype("M8[us]"), role, zone=field.zone or None)
        case "S" | "U" | "O":
            import pyarrow as pa
            import pyarrow.compute as pc

            text = pa.chunked_array(pa.array(cells, pa.string())).combine_chunks()
            return Column(name, "text", pc.utf8_trim_whitespace(text), role, quoted=True)
    raise ValueError(f"a column of {cells.dtype} and shape {cells.shape} is not a series")


def inline_columns(inline: InlineSeries, reading: Reading) -> list[Column]:
    named = inline.columns or {"": inline.values or []}
    lone = "x" if len(named) == 1 else ""
    fields = [Field(name or lone, np.array(cells, float), "value") for name, cells in named.items()]
    for role, keys in {"time": inline.time, "group": inline.group}.items():
        if keys and any(isinstance(key, str) for key in keys):
            words = [f"{key:.15g}" if isinstance(key, float) else key or "" for key in keys]
            fields.append(Field(role, np.array(words, object), role))
        elif keys is not None:
            fields.append(Field(role, np.array(keys, float), role))
    require_size(len(fields[0].cells), len(fields))
    with parsing("series", "Send valid Unicode."):
        return field_columns(fields, reading)


def read_npy(body: bytes, reading: Reading) -> list[Column]:
    with parsing(".npy file", "Save an array of numbers with numpy.save."):
        array = _load(body)
        layout: Mapping[str, Any] = array.dtype.fields or {}
        fields = []
        for name in array.dtype.names or ():
            role, _, zone = "".join(layout[name][2:]).removesuffix(f":{name}").partition(":")
            known = role if role in ("value", "index") else ""
            fields.append(Field(name, array[name], known, zone))
        if not fields:
            table = array.reshape(len(array), math.prod(array.shape[1:])).T
            fields = [Field("", cells, "value" * (array.dtype.kind in "biuf")) for cells in table]
        return field_columns(fields, reading)


def _load(body: bytes) -> NDArray[Any]:
    """The array, once its header shows that it is a table within the limits."""
    stream, npy = io.BytesIO(body), np.lib.format
    # Version 3 differs from 2 only in how names are encoded, which does not bear on the size.
    first = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream, _MAX_NPY_HEADER)
    if not 1 <= len(shape) <= (1 if dtype.names else 2):
        raise ValueError(f"its shape is {shape}, not steps or steps by columns")
    width = len(dtype.names or ()) or math.prod(shape[1:])
    require_size(shape[0], width)
    # Cells of no bytes would let a header alone describe a vast table.
    if max(math.prod(shape) * dtype.itemsize, shape[0] * max(width, 1)) > len(body):
        raise ValueError("it is cut short")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False, max_header_size=_MAX_NPY_HEADER)
