"""A series: named columns on one regular grid of steps, with gaps and groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lagsift_core.arrays import Floats, Ints
from lagsift_core.errors import Refusal


@dataclass(frozen=True, eq=False)
class Series:
    """Groups lie end to end, each in time order. A gap is NaN and is never closed up."""

    names: tuple[str, ...]
    values: Floats
    """Columns by steps."""
    group_bounds: Ints
    """Group g covers the steps from `group_bounds[g]` up to `group_bounds[g + 1]`."""

    @classmethod
    def of(cls, columns: Mapping[str, ArrayLike], group_lengths: Sequence[int] = ()) -> Self:
        values = np.array(list(columns.values()), dtype=np.float64)
        return cls(tuple(columns), values, np.cumsum([0, *(group_lengths or [values.shape[1]])]))

    @property
    def length(self) -> int:
        return int(self.values.shape[1])

    def column(self, name: str) -> Floats:
        if name not in self.names:
            raise Refusal(
                "unknown_column",
                f"The series has no value column {name!r}. Choose from {list(self.names)}.",
            )
        column: Floats = self.values[self.names.index(name)]
        return column
