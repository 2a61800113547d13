"""The formats whose columns come with types: JSON, .npy and Parquet."""

import io
import math
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import ValidationError

from lagsift.errors import Refused
from lagsift.reading.table import (
    Column,
    Kind,
    Text,
    column_names,
    parsing,
    require_expanded_size,
    require_size,
)
from lagsift.series.schema import InlineSeries

_MAX_NPY_HEADER = 2**19


def read_json(text: bytes) -> list[Column]:
    require_size(text.count(b","), 1)
    if text.lstrip().startswith(b"["):
        text = b'{"values":' + text + b"}"
    try:
        return inline_columns(InlineSeries.model_validate_json(text))
    except ValidationError as invalid:
        error = invalid.errors(include_input=False)[0]
        where = ".".join(map(str, error["loc"][:3]))[:100] or "the body"
        raise Refused(
            "invalid_series",
            f"In {where}: {error['msg']}. "
            'Send {"values": [...]} or {"columns": {name: [...]}, "time": [...], "group": [...]}, '
            "with finite numbers, and null for a missing one.",
        ) from invalid


def inline_columns(inline: InlineSeries) -> list[Column]:
    values = list((inline.columns or {"": inline.values or []}).items())
    keys = {"time": inline.time, "group": inline.group}
    fields: list[tuple[str, Sequence[float | str | None], str]] = [
        *((name, cells, "value") for name, cells in values),
        *((role, cells, role) for role, cells in keys.items() if cells is not None),
    ]
    require_size(len(values[0][1]), len(fields))
    names = column_names([name or ("x" if len(values) == 1 else "") for name, _, _ in fields])
    columns = []
    for name, (_, cells, role) in zip(names, fields, strict=True):
        if role == "value" or not any(isinstance(cell, str) for cell in cells):
            columns.append(Column(name, "number", np.array(cells, dtype=np.float64), role))
            continue
        with parsing(f"list `{role}`", "Send valid Unicode."):
            words = [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in cells]
            columns.append(Column(name, "text", _text(pa.array(words)), role))
    return columns


def read_npy(body: bytes) -> list[Column]:
    with parsing(".npy file", "Save an array of numbers with numpy.save."):
        array = _load(body)
        fields: Mapping[str, Any] = array.dtype.fields or {}
        if keys := array.dtype.names:
            # The SDK gives a field the title `value:NAME` or `index:NAME`.
            titled = [(array[key], str(fields[key][-1]).partition(":")[0]) for key in keys]
        else:
            table = array.reshape(len(array), math.prod(array.shape[1:])).T
            titled = [(cells, "value" if array.dtype.kind in "biuf" else "") for cells in table]
        names = column_names(keys or [""] * len(titled))
        return [
            Column(name, *_from_numpy(cells), role if role in ("value", "index") else None)
            for name, (cells, role) in zip(names, titled, strict=True)
        ]


def _load(body: bytes) -> NDArray[Any]:
    """The array, once its header shows that it is a table within the limits."""
    stream = io.BytesIO(body)
    npy = np.lib.format
    version = npy.read_magic(stream)
    # Version 3 differs from 2 only in how names are encoded, which does not bear on the size.
    read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream, _MAX_NPY_HEADER)
    if not 1 <= len(shape) <= (1 if dtype.names else 2):
        raise ValueError(f"its shape is {shape}, not steps or steps by columns")
    require_size(shape[0], len(dtype.names or ()) or math.prod(shape[1:]))
    if not dtype.hasobject and math.prod(shape) * dtype.itemsize > len(body):
        raise ValueError("it is cut short")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False, max_header_size=_MAX_NPY_HEADER)


def _from_numpy(cells: NDArray[Any]) -> tuple[Kind, Any]:
    match cells.dtype.kind if cells.ndim == 1 else None:
        case "b" | "i" | "u" | "f":
            return "number", cells.astype(np.float64, copy=False)
        case "m":
            return "number", cells / np.timedelta64(1, "s")
        case "M":
            return "date", cells.astype("M8[us]")
        case "S" | "U":
            return "text", _text(pa.array(cells.tolist()))
    raise ValueError(f"a column of {cells.dtype} and shape {cells.shape} is not a series")


def read_parquet(body: bytes) -> list[Column]:
    """Nested columns are not read: the number of rows does not bound their size."""
    with parsing("Parquet file"):
        metadata = pq.read_metadata(pa.BufferReader(body))
        require_size(metadata.num_rows, metadata.num_columns)
        # Sizes come from row groups, as pyarrow aborts the process over a damaged column's.
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        require_size(sum(abs(group.num_rows) for group in groups), metadata.num_columns)
        require_expanded_size(sum(abs(group.total_byte_size) for group in groups))
        require_expanded_size(metadata.num_rows * sum(max(c.length, 0) for c in metadata.schema))
        schema = metadata.schema.to_arrow_schema()
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        table = _read_flat(body, list(dict.fromkeys(flat)))
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        keys = [*table.column_names, *(name for name in schema.names if name not in flat)]
        names = column_names(["index" if key == "__index_level_0__" else key for key in keys])
        unread = pa.chunked_array([pa.repeat("nested", len(table))])
        return [
            Column(name, *_from_arrow(cells), "index" if key in index else None)
            for name, key, cells in zip_longest(names, keys, table.columns, fillvalue=unread)
        ]


def _read_flat(body: bytes, names: list[str]) -> pa.Table:
    """Repeated text expands past the stated sizes, so it is measured before it is all spelt out."""
    try:
        file = pq.ParquetFile(pa.BufferReader(body), read_dictionary=names)
        table = file.read(names, use_threads=False)
    except OSError:  # Delta-encoded text has no dictionary.
        file, batches, size = pq.ParquetFile(pa.BufferReader(body)), [], 0
        for batch in file.iter_batches(1024, columns=names, use_threads=False):
            require_expanded_size(size := size + batch.nbytes)
            batches.append(batch)
        return pa.Table.from_batches(batches)
    coded = [part for cells in table if pa.types.is_dictionary(cells.type) for part in cells.chunks]
    texts = [part for part in coded if not pa.types.is_primitive(part.type.value_type)]
    sizes = (pc.sum(pc.binary_length(part.dictionary).take(part.indices)) for part in texts)
    require_expanded_size(sum(size.as_py() or 0 for size in sizes))
    return table


def _from_arrow(cells: pa.ChunkedArray) -> tuple[Kind, Any]:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    kind, types = cells.type, pa.types
    if types.is_decimal(kind) or types.is_boolean(kind):
        cells = cells.cast(pa.float64())
    elif not types.is_primitive(kind) or types.is_time(kind) or getattr(kind, "tz", None):
        return "text", _text(cells.combine_chunks())
    return _from_numpy(cells.to_numpy())


def _text(cells: pa.Array) -> Text:
    return pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null(""))
