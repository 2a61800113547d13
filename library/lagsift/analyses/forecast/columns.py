"""The columns as the models take them: in spreads, with wild values blanked and gaps filled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lagsift.analyses.forecast.kernels.lags import fill_gaps
from lagsift.analyses.forecast.past import LIMIT
from lagsift.base.arrays import Floats
from lagsift.series.scale import Scale
from lagsift.series.series import Series

_WILD = 3.0  # In reaches: 18 standard deviations of a Gaussian.
_LATEST = np.array([0.0, 1.0])


def tamed(series: Series, scales: Mapping[str, Scale], known: int) -> Series:
    """A value that lies very far out becomes a gap, unless the series has moved there.

    After the last ordinary one of the `known` values that is judged from the step before alone, so
    that no later value has a say.
    """
    values = np.array([scale.standardise(series.column(name)) for name, scale in scales.items()])
    for column, scale in zip(values, scales.values(), strict=True):
        bound = _WILD * scale.reach / scale.spread
        far = np.flatnonzero(np.abs(column) > bound)
        last_ordinary = np.flatnonzero(np.abs(column[:known]) <= bound)[-1]
        stayed = np.abs(column[far] - column[far - 1]) <= np.abs(column[far]) / 2
        column[far[(far < last_ordinary) | ~stayed]] = np.nan
    return replace(series, names=tuple(scales), values=values.clip(-LIMIT, LIMIT, out=values))


def filled(series: Series, coefficients: Mapping[str, Floats]) -> Series:
    """Gaps get the predictions of their column's autoregression, or else the latest value."""
    values = series.values.copy()
    for name, column in zip(series.names, values, strict=True):
        fill_gaps(column, series.group_bounds, coefficients.get(name, _LATEST), LIMIT)
    return replace(series, values=values)


def impulse_response(coefficients: Floats, steps: int) -> Floats:
    """How one shock carries on through an autoregression."""
    response = np.array([0.0, 1.0, *[np.nan] * (steps - 1)])
    fill_gaps(response, np.array([0, response.size]), np.append(0.0, coefficients[1:]), LIMIT)
    return response[1:]
