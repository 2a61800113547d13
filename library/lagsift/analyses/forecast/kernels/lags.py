"""Reading lagged values, and carrying an autoregression across gaps."""

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import kernel


@kernel
def gather(table: Floats, terms: Ints, origins: Ints, starts: Ints, ahead: Floats) -> Floats:
    """Origins by terms, which are (row of `table`, offset from the origin).

    After its origin a term reads `ahead`, never the table. Before its start it reads the start.
    """
    values = np.empty((origins.size, len(terms)))
    for row in range(origins.size):
        origin, start = origins[row], starts[row]
        for term in range(len(terms)):
            column, offset = np.uint64(terms[term, 0]), terms[term, 1]
            if offset > 0:
                values[row, term] = ahead[row, offset - 1]
            else:
                values[row, term] = table[column, np.uint64(max(origin + offset, start))]
    return values


@kernel
def fill_gaps(values: Floats, bounds: Ints, coefficients: Floats, limit: float) -> None:
    """Put in each gap its prediction from the values before it, within `limit` of 0.

    The coefficients are the constant, then those of offsets 0, -1 and so on. Before a group's
    first value there is nothing to go by, and the prediction is 0.
    """
    for group in range(bounds.size - 1):
        start = bounds[group]
        while start < bounds[group + 1] and np.isnan(values[start]):
            values[start], start = 0.0, start + 1
        for step in range(start, bounds[group + 1]):
            if np.isnan(values[step]):
                value = coefficients[0]
                for lag in range(1, coefficients.size):
                    value += coefficients[lag] * values[max(step - lag, start)]
                values[step] = min(max(value, -limit), limit)
