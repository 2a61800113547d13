"""The plan for `nonlinearity`: which stretch of the series, and which embedding."""

import math

import numpy as np

from lagsift.analyses.nonlinearity.schema import Nonlinearity, NonlinearitySettings
from lagsift.analyses.plan import (
    Plan,
    estimate_result_bytes,
    require_length,
    resolve_target,
    resolve_theiler,
    varying_scale,
)
from lagsift.base.arrays import Floats, Ints
from lagsift.base.schema import Note
from lagsift.errors import Refused
from lagsift.series.scale import Scale
from lagsift.series.series import Series
from lagsift.stats.autocorrelation import first_lag_under

BATCH = 50
"""The surrogates that are made together, from one seed."""

_FEWEST_ROWS = 50
_NEIGHBOURS = 16  # That a row of white noise has. Set on benchmarks/nonlinearity.py.
_DELAY_CORRELATION = 0.7
_MOST_CUT = 0.15  # Of the stretch, to match its ends.
_MATCHED = 3  # The values at each end that are compared.
# These bound the work.
_MOST_VALUES = 16_384  # Ranks and times must also fit 16 bits.
_MOST_CUTS = 200


def plan_nonlinearity(spec: Nonlinearity, series: Series) -> Plan[NonlinearitySettings]:
    target = resolve_target(series, spec.target)
    span = (spec.dimension - 1) * (spec.delay or 1) + spec.lead
    require_length(series, span, _FEWEST_ROWS)
    scale, column = varying_scale(series, target), series.column(target)
    if spec.alpha < 1 / (spec.surrogates + 1):
        raise Refused(
            "too_few_surrogates",
            f"With {spec.surrogates} `surrogates`, no p-value can reach an `alpha` of "
            f"{spec.alpha:g}. Ask for more surrogates, or a higher level.",
        )
    first, end = _longest_stretch(column, series.group_bounds)
    if end - first < span + _FEWEST_ROWS:
        raise Refused(
            "too_few_rows",
            f"Surrogates need a stretch of {span + _FEWEST_ROWS} values with no gap, in one group. "
            f"The longest has {end - first}. Send a more complete series, or `resample` it.",
        )
    first = max(first, end - _MOST_VALUES)
    notes = []
    if end - first < (present := np.count_nonzero(~np.isnan(column))):
        message = (
            f"Of {present:,} values, the test used {end - first:,}: the longest stretch with no "
            f"gap, in one group{', up to a limit' * (end - first == _MOST_VALUES)}."
        )
        notes.append(Note(code="stretch_used", message=message))

    ranks = mid_ranks(column[first:end])
    cut, length = _matching_ends(ranks, span + _FEWEST_ROWS)
    stretch = Series.of({target: ranks[cut : cut + length]})
    if not np.ptp(stretch.values):
        raise Refused("constant_column", f"Column {target!r} is constant in its longest stretch.")
    widest = max(length // (10 * spec.dimension), 1)
    smooth = first_lag_under(_DELAY_CORRELATION, stretch.values[0], stretch.group_bounds, widest)
    settings = NonlinearitySettings(
        theiler=resolve_theiler(
            stretch, spec, target, Scale.of(stretch.values[0]), np.arange(length)
        ),
        seed=spec.seed,
        target=target,
        lead=spec.lead,
        surrogates=spec.surrogates,
        alpha=spec.alpha,
        dimension=spec.dimension,
        delay=spec.delay or smooth or widest,
        first=first + cut,
        length=length,
    )
    pairs = 2 * radius(length, spec.dimension) * length
    return Plan(
        settings=settings,
        notes=notes,
        scales={target: scale},
        work=0.005 + spec.surrogates * (2e-7 * length + 6e-11 * spec.dimension * pairs),
        memory=1e7 + 8 * series.length,
        less_work="Ask for fewer `surrogates`.",
        parts=math.ceil(spec.surrogates / BATCH),
        result_bytes=estimate_result_bytes(spec.surrogates // 5),
    )


def radius(length: int, dimension: int) -> int:
    """In ranks: two values match if they differ by no more."""
    return round(length * min((_NEIGHBOURS / length) ** (1 / dimension), 0.5) / 2)


def mid_ranks(values: Floats) -> Floats:
    """From 0, with the mean rank for equal values."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - (counts + 1) / 2)[level]
    return ranks


def _longest_stretch(column: Floats, group_bounds: Ints) -> tuple[int, int]:
    gaps = np.flatnonzero(np.isnan(column))
    cuts = np.unique(np.concatenate([group_bounds, gaps, gaps + 1]))
    longest = np.argmax(np.diff(cuts) * ~np.isnan(column[cuts[:-1]]))
    return int(cuts[longest]), int(cuts[longest + 1])


def _matching_ends(values: Floats, shortest: int) -> tuple[int, int]:
    """The start and the length of a stretch that runs on as it began (Ehlers et al., 1998).

    A Fourier transform joins the ends, and would spread any jump there over the surrogates. Lengths
    with only small prime factors keep the transforms quick.
    """
    size = values.size - _MATCHED
    lengths = np.arange(max(math.ceil(size * (1 - _MOST_CUT)), shortest), size + 1)
    rest = lengths.copy()
    for prime in 2, 3, 5:
        rest //= np.gcd(rest, prime ** int(math.log(size, prime) + 1))
    options = []
    for length in (lengths[rest == 1] if np.any(rest == 1) else lengths).tolist():
        count = min(size - length, _MOST_CUTS) + _MATCHED
        jumps = np.convolve(
            (values[:count] - values[length : length + count]) ** 2, np.ones(_MATCHED), "valid"
        )
        options.append((float(jumps.min()), -length, int(jumps.argmin())))
    _, length, first = min(options, default=(0.0, -values.size, 0))
    return first, -length
