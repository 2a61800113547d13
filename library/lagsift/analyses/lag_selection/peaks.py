"""Far values that the past predicts, such as a yearly peak, and that are therefore no outliers.

They are found by the extremogram (Davis & Mikosch, 2009): how often a far value of a term is
followed by one of the target. A few are enough for its exact binomial test, though too few for a
test of covariances. A run of far values counts once.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from lagsift.base.arrays import Bools, Floats
from lagsift.base.schema import embedding_of
from lagsift.series.rows import Term, group_range
from lagsift.series.scale import Scale
from lagsift.series.series import Series

_FENCE = 3  # Interquartile ranges beyond the quartiles: Tukey's "far out".
_FEWEST = 3
_HEADROOM = 2  # A later peak may be this many times the typical one.
# These bound the work.
_MOST_EXAMINED = 100
_MOST_VALUES = 50_000


def onsets(far: Bools) -> Bools:
    return np.diff(far.astype(np.int8), prepend=0) > 0


def coincidence_p_value(cause: Bools, effect: Bools) -> float:
    """The chance that `effect` holds on as many of the rows of `cause`, or more."""
    return float(
        bdtrc(np.count_nonzero(cause & effect) - 1, np.count_nonzero(cause), effect.mean())
    )


def recurring_peaks(
    series: Series, target: Term, candidates: Sequence[Term], alpha: float
) -> dict[str, Bools]:
    """Where the target's column, and each that predicts most of its peaks, is far out; or {}."""
    own = _far_out(series.column(target.column))
    starts = np.flatnonzero(onsets(own))
    if starts.size < _FEWEST:
        return {}
    rows = starts[-_MOST_EXAMINED:] - target.offset
    reach = rows - group_range(series, rows + target.offset)[0]
    found: dict[str, Bools] = {}
    for column, offsets in embedding_of(candidates).items():
        far = own if column == target.column else _far_out(series.column(column))
        backs, begins = -np.array(offsets)[:, None], onsets(far)
        inside = reach >= backs
        hits = np.count_nonzero(begins[(rows - backs) * inside] & inside, axis=1)
        tries = inside.sum(axis=1)
        significant = bdtrc(hits - 1, tries, begins.mean()) <= alpha / len(candidates)
        if np.any(significant & (2 * hits > tries)):
            found |= {target.column: own, column: far}
    return found


def widened(scale: Scale, column: Floats, far: Bools) -> Scale:
    """So that the column's peaks are not clipped."""
    sizes = np.abs(column[far] - scale.centre)
    reach = max(_HEADROOM * float(np.quantile(sizes, 0.75, method="lower")), scale.reach)
    return replace(
        scale,
        reach=reach,
        spread=reach * float(np.nanstd((column - scale.centre).clip(-reach, reach) / reach)),
    )


def _far_out(column: Floats) -> Bools:
    low, high = np.quantile(column[~np.isnan(column)][-_MOST_VALUES:], [0.25, 0.75])
    far: Bools = (column < low - _FENCE * (high - low)) | (column > high + _FENCE * (high - low))
    return far
