"""Between NumPy and pyarrow by their buffers, since pyarrow's own conversions import pandas."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lagsift.base.arrays import Ints
from lagsift.reading.table import Text


def strings(words: Iterable[str]) -> Text:
    encoded = [word.encode() for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def taken(cells: Text, rows: Ints) -> Text:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(rows, np.int64))]
    return cells.take(pa.Array.from_buffers(pa.int64(), len(rows), buffers))


def to_numpy(cells: pa.Array) -> NDArray[Any]:
    """Of numbers or booleans, none of which is null."""
    if pa.types.is_boolean(cells.type):
        return np.from_dlpack(cells.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(cells)
