"""The embedding dimension, by false nearest neighbours (Kennel, Brown & Abarbanel, 1992).

Neighbours are false if one more coordinate parts them. It departs from theirs in using the maximum
norm and a Theiler window, and in ignoring partings so small that rounding or noise could make them.
"""

import numpy as np

from lagsift.analyses.delay_selection.schema import DelaySelectionSettings, Reconstruction
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import checkpoint
from lagsift.neighbours.kernels.search import Search, nearest
from lagsift.neighbours.kernels.tree import EXTENT, build_tree
from lagsift.series.rows import Term, in_time_order, rows_of, theiler_ranges
from lagsift.series.series import Series
from lagsift.stats.sampling import one_from_each_stratum

_RATIO, _FAR = 10, 2  # Their two tolerances. The second is in spreads.
_NEGLIGIBLE = 0.1  # In spreads.
_FEW_FALSE = 0.02  # Their figures fall under 1%; a short or rounded series needs a little more.
_LEAST_FALL = 0.9  # Noise keeps about as many false neighbours in every further dimension.
_FEWEST_ROWS = 100
# These bound the work.
_MOST_DIMENSIONS = 10
_MOST_ROWS = 2000


def reconstruction(
    series: Series, values: Floats, delay: int, settings: DelaySelectionSettings
) -> Reconstruction:
    """`values` are the target's, in spreads."""
    shares: list[float] = []
    for dimension in range(1, _MOST_DIMENSIONS + 1):
        checkpoint()
        share = _false_share(series, values, delay * np.arange(1, -dimension, -1), settings)
        if share is None:
            break
        shares.append(share)
        # A flow cannot turn in one dimension, though a cycle that repeats its samples seems to.
        if share <= _FEW_FALSE and (dimension > 1 or delay == 1):
            return Reconstruction(delay=delay, dimension=dimension, false_neighbours=shares)
        if dimension > 3 and share > _LEAST_FALL * min(shares[:-1]):
            break
    return Reconstruction(delay=delay, dimension=None, false_neighbours=shares)


def _false_share(
    series: Series, values: Floats, offsets: Ints, settings: DelaySelectionSettings
) -> float | None:
    """The first of the `offsets` is the coordinate to add."""
    rows = rows_of(series, [Term(settings.target, offset) for offset in offsets.tolist()])
    if rows.size < _FEWEST_ROWS:
        return None
    rows = in_time_order(series, rows[one_from_each_stratum(rows.size, _MOST_ROWS, settings.seed)])
    excluded = theiler_ranges(series, rows, settings.theiler)
    if np.any(excluded[1] - excluded[0] == rows.size):
        return None
    vectors = values[rows + offsets[:, None]]
    added, points = vectors[0], vectors[1:] - vectors[1:].min()
    # Jitter keeps the search quick among equal values.
    jitter = np.random.default_rng(settings.seed).random(points.shape) * 1e-5
    grid = ((points / (points.max() or 1) + jitter) * (EXTENT // 2)).astype(np.int32)
    tree = build_tree(grid, len(grid))
    partners = nearest(Search(tree, tree, excluded, 1), 0, len(tree.leaves))[0][tree.places, 0]
    near, apart = np.abs(points - points[:, partners]).max(axis=0), np.abs(added - added[partners])
    return float(np.mean((apart > np.maximum(_RATIO * near, _NEGLIGIBLE)) | (apart > _FAR)))
