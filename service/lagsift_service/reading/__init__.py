"""Reads an upload into a series."""

import io

import numpy as np
import pandas as pd
from pydantic import ValidationError

from lagsift.schemas.series import InlineSeries, ReadOptions
from lagsift_core.errors import Refusal
from lagsift_core.series import Series


def read_series(body: bytes, options: ReadOptions) -> Series:
    try:
        if body.lstrip().startswith(b"{"):
            return inline_series(InlineSeries.model_validate_json(body))
        if body.startswith(b"\x93NUMPY"):
            array = np.load(io.BytesIO(body))
            if array.dtype.names:
                return Series.of({name: array[name] for name in array.dtype.names})
        else:
            array = pd.read_csv(io.BytesIO(body), sep=r"[\s,;]+", header=None, engine="python")
            array = array.apply(pd.to_numeric, errors="coerce").dropna(how="all").to_numpy()
    except (ValidationError, ValueError) as error:
        raise Refusal("unreadable", f"The body cannot be read: {error}") from error
    if array.ndim == 1 or array.shape[1] == 1:
        return Series.of({"x": array.ravel()})
    return Series.of({f"x{place}": column for place, column in enumerate(array.T, 1)})


def inline_series(inline: InlineSeries) -> Series:
    columns = inline.columns or {"x": inline.values or []}
    return Series.of({name: np.array(cells, dtype=float) for name, cells in columns.items()})
