"""How much analogues (Lorenz, 1969) improve on a linear prediction.

A row's analogues match it in the ranks of its delay vector. The mean of their linear residuals,
shrunk towards 0, predicts its own. Predicting residuals, and not values, keeps small differences
between the spectra of the data and the surrogates from deciding the test.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lagsift.analyses.nonlinearity.kernels import Integers, Singles, analogue_sums
from lagsift.analyses.nonlinearity.plan import radius
from lagsift.analyses.nonlinearity.schema import NonlinearitySettings
from lagsift.base.arrays import Floats

SHRINKAGE = 4  # As if each row had this many more analogues, with residuals of 0.
_UNIT = 1000  # Residuals of unit variance become whole numbers, so that sums are exact.

_RECENT = 4
_FARTHEST = 30 * _UNIT  # It fits 16 bits.


def linear_offsets(settings: NonlinearitySettings) -> list[int]:
    """The steps back that the linear prediction uses: the delay vector's, and the latest few."""
    return sorted({*range(_RECENT), *range(0, settings.dimension * settings.delay, settings.delay)})


def statistics(
    series: Singles, orders: Integers, ranks: Integers, settings: NonlinearitySettings
) -> Floats:
    """For each row of `series`. `orders` sorts it, and its sorted values have these `ranks`."""
    count, length = series.shape
    backs = linear_offsets(settings)
    first, end = backs[-1], length - settings.lead
    windows = sliding_window_view(series, end - first, axis=1)
    table = windows[:, [*(first - back for back in backs), first + settings.lead]].astype(float)
    table -= table.mean(axis=2, keepdims=True)
    gram = table @ table.mT + 1e-9 * length * np.eye(len(backs) + 1)
    residuals = (np.linalg.inv(gram)[:, -1:] @ table)[:, 0]
    residuals *= _UNIT / (residuals.std(axis=1, keepdims=True) + 1e-300)
    futures = np.rint(residuals).clip(-_FARTHEST, _FARTHEST).astype(np.int16)

    delays = settings.delay * np.arange(settings.dimension)[:, None]
    reach, found = radius(length, settings.dimension), np.empty(count)
    ranked, points = np.empty(length, np.int16), np.empty((len(delays) + 2, end - first), np.int16)
    for number, order in enumerate(orders):
        ranked[order] = ranks
        times = order[(order >= first) & (order < end)]
        points[:-2], points[-2], points[-1] = (
            ranked[times - delays],
            times,
            futures[number][times - first],
        )
        sums, counts = analogue_sums(points, reach, settings.theiler)
        errors = points[-1] - sums / (counts + SHRINKAGE)
        found[number] = np.sqrt(errors @ errors / errors.size) / _UNIT
    return found
