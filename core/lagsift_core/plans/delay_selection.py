"""The plan for `delay_selection`: which delays, on which rows, at what cost."""

import math
from functools import cached_property

import numpy as np

from lagsift.schemas.base import Note
from lagsift.schemas.delay_selection import DelaySelection, DelaySelectionSettings
from lagsift_core.arrays import Bools, Ints
from lagsift_core.errors import Refusal
from lagsift_core.plans.base import (
    MIN_ROWS,
    Plan,
    require_length,
    require_rows,
    resolve_target,
    resolve_theiler,
    varying_scale,
)
from lagsift_core.rows import Term, group_range
from lagsift_core.series import Series

_DEFAULT_DELAYS = range(1, 31)
_LESS_WORK = "Ask for fewer `delays`, or fewer or lower `dimensions`, or send a shorter series."
_MOST_VALUES = 10**8  # In one set of delay vectors. Each takes 12 bytes.
_MOST_VALUES_IN_ALL = 2 * 10**10  # Beyond it, even counting the rows takes seconds.
_MOST_ESTIMATES = 5000
_BUDGET_SECONDS = 12
_ALWAYS_WHOLE = 50_000
_EVEN_ENOUGH = 0.8
_SETUP_SECONDS = 3e-7  # For each step of the series.


class DelayVectors:
    """The rows of one column's delay vectors: `has_terms`, quick enough for a whole sweep."""

    def __init__(self, series: Series, target: str, lead: int, seed: int) -> None:
        self._lead, self._seed = lead, seed
        self._present = ~np.isnan(series.column(target))
        self._has_gaps = not self._present.all()
        steps = np.arange(series.length)
        first, end = group_range(series, steps)
        has_target = (steps + lead < end) & np.roll(self._present, -lead)
        self._history = np.where(self._present & has_target, steps - first, -1).astype(np.int32)

    def offsets(self, dimension: int, delay: int) -> list[int]:
        """Those of the vector, then that of the target."""
        return [*range(0, -dimension * delay, -delay), self._lead]

    def is_row(self, dimension: int, delay: int, thinned: int | None = None) -> Bools:
        """For each step: is it a row? `thinned` keeps that many, much the same at every delay."""
        usable = self._history >= (dimension - 1) * delay
        if self._has_gaps:
            for back in range(delay, dimension * delay, delay):
                usable[back:] &= self._present[:-back]
        if thinned is not None:
            usable[self._shuffled[usable[self._shuffled]][thinned:]] = False
        return usable

    @cached_property
    def _shuffled(self) -> Ints:
        return np.random.default_rng(self._seed).permutation(self._present.size)


def estimate_seconds(rows: int, dimension: int, neighbors: int, theiler: int) -> float:
    """Both criteria at one delay, on one core. Fitted to noise; an attractor costs less."""
    compared = min(rows, 16 * math.sqrt(neighbors) * 1.45**dimension * rows**0.2)
    search = compared * (dimension + neighbors / 4 + 7) / 60 + 4 * math.log2(rows)
    counting = (dimension + 1) * (10 + min(rows, 2 * theiler) / 25)
    return 1e-4 + 1e-9 * rows * (search + counting)


def plan_delay_selection(spec: DelaySelection, series: Series) -> Plan[DelaySelectionSettings]:
    target = resolve_target(series, spec.target)
    min_rows = max(MIN_ROWS, 2 * spec.neighbors + 2)
    longest = spec.delays[-1] if spec.delays else 1
    require_length(series, (spec.dimensions[-1] - 1) * longest + spec.lead, min_rows)
    scale = varying_scale(series, target)
    tried = spec.delays or list(_DEFAULT_DELAYS)
    _require_room(series, spec.dimensions, len(tried))

    vectors = DelayVectors(series, target, spec.lead, spec.seed)
    counts = np.array(
        [[np.count_nonzero(vectors.is_row(d, delay)) for delay in tried] for d in spec.dimensions]
    )
    kept = _kept_delays(spec, counts[-1], min_rows)
    delays, counts = np.compress(kept, tried).tolist(), counts[:, kept]
    scarcest = vectors.offsets(spec.dimensions[-1], delays[counts[-1].argmin()])
    fewest = require_rows(series, [Term(target, offset) for offset in scarcest], min_rows)
    theiler = resolve_theiler(series, spec, target, scale, fewest)
    _require_partners(series, fewest.size, theiler, spec.neighbors)

    uneven = _thinning(series, spec, delays, counts)
    sampled = _sampling(spec, counts, theiler)
    settings = DelaySelectionSettings(
        theiler=theiler,
        seed=spec.seed,
        target=target,
        lead=spec.lead,
        dimensions=spec.dimensions,
        delays=delays,
        neighbors=spec.neighbors,
        pairs="sampled" if sampled else "all",
        thinned=uneven | sampled,
    )
    work = _SETUP_SECONDS * series.length * (1 + counts.size / 20)
    for dimension, mean in zip(spec.dimensions, counts.mean(axis=1), strict=True):
        rows = settings.thinned.get(dimension, int(mean))
        work += len(delays) * estimate_seconds(rows, dimension, spec.neighbors, theiler)
    notes = _notes(settings, sampled, dropped=np.compress(~kept, tried).tolist())
    return Plan(
        settings=settings,
        notes=notes,
        scales={target: scale},
        work=work,
        less_work=_LESS_WORK,
        parts=counts.size,
    )


def _require_room(series: Series, dimensions: list[int], delay_count: int) -> None:
    if len(dimensions) * delay_count > _MOST_ESTIMATES:
        raise Refusal(
            "too_many_estimates",
            f"{len(dimensions)} dimensions by {delay_count} delays are more than the "
            f"{_MOST_ESTIMATES:,} estimates of one job. Ask for fewer, or split them among jobs.",
        )
    values = series.length * (np.array(dimensions) + 1)
    if values.max() > _MOST_VALUES or values.sum() * delay_count > _MOST_VALUES_IN_ALL:
        raise Refusal(
            "too_many_vectors",
            f"{delay_count} delays at dimensions up to {dimensions[-1]} are too much for "
            f"{series.length:,} values. {_LESS_WORK}",
        )


def _kept_delays(spec: DelaySelection, counts: Ints, min_rows: int) -> Bools:
    """Every delay that was asked for; of the defaults, those that keep a third of the rows."""
    if spec.delays:
        return np.ones(counts.size, dtype=np.bool_)
    kept: Bools = counts >= max(min_rows, counts.max() / 3)
    kept[counts.argmax()] = True
    return kept


def _thinning(
    series: Series, spec: DelaySelection, delays: list[int], counts: Ints
) -> dict[int, int]:
    """The estimator's bias depends on the number of rows, so gaps must not favour some delays."""
    unbroken = series.length - spec.lead - np.outer(np.array(spec.dimensions) - 1, delays)
    return {
        dimension: int(rows.min())
        for dimension, rows, shares in zip(spec.dimensions, counts, counts / unbroken, strict=True)
        if shares.min() < _EVEN_ENOUGH * shares.max()
    }


def _sampling(spec: DelaySelection, counts: Ints, theiler: int) -> dict[int, int]:
    """Past the budget, the rows are halved until the sweep fits it or they are few."""

    def seconds(rows: int) -> float:
        window = theiler * rows // int(counts.max())
        costs = (estimate_seconds(rows, d, spec.neighbors, window) for d in spec.dimensions)
        return len(counts.T) * sum(costs)

    rows = fewest = int(counts.min())
    while spec.pairs == "auto" and rows > _ALWAYS_WHOLE and seconds(rows) > _BUDGET_SECONDS:
        rows = max(rows // 2, _ALWAYS_WHOLE)
    return dict.fromkeys(spec.dimensions, rows) if rows < fewest else {}


def _require_partners(series: Series, rows: int, theiler: int, neighbors: int) -> None:
    close = min(2 * theiler + 1, np.diff(series.group_bounds).max())
    if rows - close < neighbors:
        raise Refusal(
            "theiler_too_wide",
            f"A Theiler window of {theiler} can leave a row fewer than {neighbors} neighbours "
            f"among {rows} rows. Lower `theiler`, or leave it at `auto`.",
        )


def _notes(
    settings: DelaySelectionSettings, sampled: dict[int, int], dropped: list[int]
) -> list[Note]:
    notes = [
        Note(
            code="rows_thinned",
            message=f"At dimension {dimension}, gaps or groups leave some delays far fewer rows "
            f"than others. To compare them fairly, each uses a sample of {rows} rows.",
        )
        for dimension, rows in settings.thinned.items()
        if dimension not in sampled
    ]
    if sampled:
        message = (
            f"Each estimate uses a seeded sample of {min(sampled.values()):,} rows, and its errors "
            "are those of the sample. For every row, set `pairs` to `all`."
        )
        notes.append(Note(code="rows_sampled", message=message))
    if dropped:
        message = (
            f"{len(dropped)} of the default delays, from {dropped[0]}, are left out: they leave "
            f"too few rows at dimension {settings.dimensions[-1]}."
        )
        notes.append(Note(code="delays_dropped", message=message))
    return notes
