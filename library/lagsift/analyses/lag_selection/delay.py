"""The delay of a delay differential equation, if one made the target (Bünner et al., 1996).

In a finely sampled flow, many sets of lags predict equally well, and the chosen ones need have no
physical meaning. But only at the true delay is the rate of change a function of the present and the
delayed value. This departs from theirs in measuring that by an additive regression, as Voss &
Kurths (1997) do.
"""

from collections.abc import Sequence

import numpy as np

from lagsift.analyses.lag_selection.sample import Sample
from lagsift.analyses.lag_selection.schema import Delay
from lagsift.base.arrays import Floats, Ints
from lagsift.series.rows import Term
from lagsift.stats.blocks import BLOCKS, block_variance
from lagsift.stats.sampling import one_from_each_stratum

_DEGREES = 8
_SMOOTH = 0.3  # The most mean square change in a step, over the variance.
_FLOW = 2.5  # Over twice the steps, the mean square change of a flow grows 4 times; of a walk, 2.
_FEWEST_ROWS = 200
# These tell Mackey-Glass and Ikeda from Lorenz, Rössler and resonant noise, in the tests.
_MOST_UNEXPLAINED = 0.2
_LINEAR_FACTOR = 3.0
_CHANGE = 0.05  # The mean square change over which a rate is taken, so that noise does not hide it.
_MOST_ROWS = 1024  # It bounds the work.


def feedback_delay(sample: Sample, candidates: Sequence[Term]) -> Delay | None:
    column = sample.target.column
    basis = sample.columns[column]
    values = basis.values
    lags = np.array(sorted(-term.offset for term in candidates if term.column == column))
    if lags.size < 3 or not 0 < _mean_square_change(values, 1) < _SMOOTH:
        return None
    # A central difference, so that the rate belongs to the same time as the present value.
    half = next((h for h in range(1, 9) if _mean_square_change(values, 2 * h) > _CHANGE), 8)
    if _mean_square_change(values, 2 * half) < _FLOW * _mean_square_change(values, half):
        return None
    rows = sample.rows[sample.reach >= lags[-1] + 2 * half] - half
    rows = rows[~np.isnan(values[rows - half] + values[rows] + values[rows + half])]
    if rows.size < _FEWEST_ROWS:
        return None
    rows = rows[
        one_from_each_stratum(rows.size, min(rows.size, _MOST_ROWS) // BLOCKS * BLOCKS, sample.seed)
    ]
    present = np.linalg.qr(np.vstack([np.ones(rows.size), basis.at(values[rows])[:2]]).T)[0]
    rates = values[rows + half] - values[rows - half]
    left = rates - present @ (rates @ present)
    table = np.pad(basis.at_bins[:_DEGREES], ((0, 0), (0, 1))).T

    def errors(lags: Ints, degrees: int) -> Floats:
        """Lags by rows: the squared residuals, as shares of what the present leaves."""
        steps = rows - lags[:, None]
        functions = table[basis.bins[steps], :degrees]
        functions[..., 0] = np.nan_to_num(values[steps])
        functions -= present @ (present.T @ functions)
        gram = functions.mT @ functions + 1e-6 * np.eye(degrees)
        fitted = functions @ np.linalg.solve(gram, (left @ functions)[..., None])
        shares: Floats = (left - fitted[..., 0]) ** 2 / (left @ left + 1e-12)
        return shares

    squares = np.vstack(
        [errors(own, _DEGREES) for own in np.array_split(lags, lags.size // 16 + 1)]
    )
    shares = squares.sum(axis=1)
    # The latest values give the rate trivially, so the search begins beyond the first maximum.
    beyond = int(np.argmax(np.diff(shares[1:], append=-np.inf) < 0)) + 1
    best = beyond + int(shares[beyond:].argmin())
    linear = errors(lags[[best]], 1).sum()
    if (
        shares[best] > _MOST_UNEXPLAINED
        or linear < _LINEAR_FACTOR * shares[best]
        or best + 1 == lags.size
    ):
        return None
    excess = (squares - squares[best]).reshape(lags.size, BLOCKS, -1).sum(axis=2).T
    error = np.sqrt(block_variance(excess - excess.mean(axis=0), ddof=1))
    worse = np.flatnonzero(excess.sum(axis=0) > np.maximum(2 * error, shares[best] / 2))
    first, last = (
        worse[worse < best].max(initial=-1) + 1,
        worse[worse > best].min(initial=lags.size) - 1,
    )
    return Delay(
        steps=lags[best], shortest=lags[first], longest=lags[last], explained=1 - shares[best]
    )


def _mean_square_change(values: Floats, steps: int) -> float:
    changes = values[steps:][:50_000] - values[:-steps][:50_000]
    return float(np.nansum(changes**2) / max(int(np.count_nonzero(~np.isnan(changes))), 1))
