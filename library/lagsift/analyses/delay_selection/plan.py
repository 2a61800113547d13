"""The plan for `delay_selection`: which delays, on which rows, at what cost."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lagsift.analyses.delay_selection.cost import intrinsic_dimension, query_seconds, tree_seconds
from lagsift.analyses.delay_selection.schema import DelaySelection, DelaySelectionSettings
from lagsift.analyses.plan import (
    MIN_ROWS,
    Plan,
    estimate_result_bytes,
    require_length,
    require_rows,
    resolve_target,
    resolve_theiler,
    varying_scale,
)
from lagsift.base.arrays import Bools, Ints
from lagsift.base.schema import Note
from lagsift.errors import Refused
from lagsift.series.rows import Term, has_terms, widest_window
from lagsift.series.series import Series
from lagsift.stats.sampling import one_from_each_stratum

_DEFAULT_DELAYS = range(1, 31)
_LESS_WORK = "Ask for fewer `delays`, or fewer or lower `dimensions`, or send a shorter series."
_EVEN_ENOUGH = 0.8
"""A rule of thumb: row counts within this ratio differ in bias by less than the error."""

# Limits on resources.
_MOST_VALUES = 10**8  # In one set of delay vectors. Each takes 12 bytes.
_MOST_VALUES_IN_ALL = 2 * 10**10  # Beyond it, even counting the rows takes seconds.
_MOST_ESTIMATES = 5000
_BUDGET_SECONDS = 12
_SAMPLE_SECONDS = 2  # For the search, past the budget.
_ALWAYS_WHOLE = 50_000
_ALWAYS_SEARCHED = 1_000_000
_FEWEST_QUERIES = 2048
_QUERY_STEP = 16  # A sample is of whole leaves of the tree.
_SETUP_SECONDS = 3e-7  # For each step of the series.
_SLOWER = 2.5  # A typical core, against those to which the cost model was fitted.
_LOW_DIMENSION = 5  # Up to here, the shape of the data barely changes the cost.


class DelayVectors:
    """The offsets and rows of one column's delay vectors."""

    def __init__(self, series: Series, target: str, lead: int, seed: int) -> None:
        self._series, self._target, self._lead, self._seed = series, target, lead, seed

    def offsets(self, dimension: int, delay: int) -> list[int]:
        """Those of the vector, then that of the target."""
        return [*range(0, -dimension * delay, -delay), self._lead]

    def terms(self, dimension: int, delay: int) -> list[Term]:
        return [Term(self._target, offset) for offset in self.offsets(dimension, delay)]

    def count(self, dimension: int, delay: int) -> int:
        return int(np.count_nonzero(has_terms(self._series, self.terms(dimension, delay))))

    def rows(self, dimension: int, delay: int, thinned: int | None) -> Ints:
        """Their steps, ascending. `thinned` keeps that many, much the same at every delay."""
        usable = has_terms(self._series, self.terms(dimension, delay))
        if thinned is None:
            return np.flatnonzero(usable)
        # The first rows in a shuffled order, of which a long series needs only the start.
        kept, end = self._shuffled[:0], 0
        while kept.size < thinned and end < usable.size:
            more = self._shuffled[end : end + thinned // 4 + 1000]
            kept, end = np.append(kept, more[usable[more]]), end + more.size
        return np.sort(kept[:thinned])

    def intrinsic_dimension(self, dimension: int, delay: int) -> float:
        rows = self.rows(dimension, delay, None)
        rows = rows[one_from_each_stratum(rows.size, 300, self._seed)]
        offsets = np.array(self.offsets(dimension, delay))
        return intrinsic_dimension(self._series.column(self._target)[rows + offsets[:, None]])

    @cached_property
    def _shuffled(self) -> Ints:
        return np.random.default_rng(self._seed).permutation(self._series.length)


def window_reach(series: Series, theiler: int) -> int:
    """How many rows a Theiler window covers to each side, over all the groups that it spans."""
    return max(theiler, widest_window(series, theiler) // 2)


def plan_delay_selection(spec: DelaySelection, series: Series) -> Plan[DelaySelectionSettings]:
    target = resolve_target(series, spec.target)
    min_rows = max(MIN_ROWS, 2 * spec.neighbors + 2)
    longest = spec.delays[-1] if spec.delays else 1
    require_length(series, (spec.dimensions[-1] - 1) * longest + spec.lead, min_rows)
    scale = varying_scale(series, target)
    tried = spec.delays or list(_DEFAULT_DELAYS)
    _require_room(series, spec.dimensions, len(tried))

    vectors = DelayVectors(series, target, spec.lead, spec.seed)
    counts = np.array([[vectors.count(d, delay) for delay in tried] for d in spec.dimensions])
    kept = _kept_delays(spec, counts[-1], min_rows)
    delays, counts = np.compress(kept, tried).tolist(), counts[:, kept]
    scarcest = vectors.terms(spec.dimensions[-1], delays[counts[-1].argmin()])
    fewest = require_rows(series, scarcest, min_rows)
    theiler = resolve_theiler(series, spec, target, scale, fewest)
    close = widest_window(series, theiler)
    _require_partners(fewest.size, close, theiler, spec.neighbors)

    uneven = _thinning(series, spec, delays, counts)
    sizes = [uneven.get(d, int(own.min())) for d, own in zip(spec.dimensions, counts, strict=True)]
    reach = window_reach(series, theiler)
    sweep = _Sweep(dict(zip(spec.dimensions, sizes, strict=True)), len(delays), spec, reach)
    most, queries = max(sizes), None
    if spec.pairs == "auto":
        # Thinning could leave a row no partner outside a very wide window.
        most = sweep.affordable_rows() if 2 * close < fewest.size else most
        queries = sweep.affordable_queries(most)
    # Only the sampled rows are ever embedded.
    if any(min(rows, most) * (d + 1) > _MOST_VALUES for d, rows in sweep.rows.items()):
        raise _too_many_vectors(series, spec.dimensions, len(delays))
    long = {dimension: most for dimension, rows in sweep.rows.items() if rows > most}
    settings = DelaySelectionSettings(
        theiler=theiler,
        seed=spec.seed,
        target=target,
        lead=spec.lead,
        dimensions=spec.dimensions,
        delays=delays,
        neighbors=spec.neighbors,
        pairs="sampled" if long or queries else "all",
        thinned=uneven | long,
        sampled_rows=queries,
    )
    intrinsic = math.inf
    if spec.dimensions[-1] > _LOW_DIMENSION:
        intrinsic = vectors.intrinsic_dimension(spec.dimensions[-1], delays[len(delays) // 2])
    setup = _SETUP_SECONDS * series.length * (1 + counts.size / 200)
    notes = _notes(settings, long, dropped=np.compress(~kept, tried).tolist())
    return Plan(
        settings=settings,
        notes=notes,
        scales={target: scale},
        work=setup + _SLOWER * sweep.seconds(most, queries, intrinsic),
        memory=100 * series.length + 25 * most * (spec.dimensions[-1] + 1),
        less_work=_LESS_WORK,
        result_bytes=estimate_result_bytes(counts.size + len(spec.dimensions)),
        parts=counts.size,
    )


def _require_room(series: Series, dimensions: list[int], delay_count: int) -> None:
    if len(dimensions) * delay_count > _MOST_ESTIMATES:
        raise Refused(
            "too_many_estimates",
            f"{len(dimensions)} dimensions by {delay_count} delays are more than the "
            f"{_MOST_ESTIMATES:,} estimates of one job. Ask for fewer, or split them among jobs.",
        )
    if series.length * (sum(dimensions) + len(dimensions)) * delay_count > _MOST_VALUES_IN_ALL:
        raise _too_many_vectors(series, dimensions, delay_count)


def _too_many_vectors(series: Series, dimensions: list[int], delay_count: int) -> Refused:
    return Refused(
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


class _Sweep(NamedTuple):
    """The cost of all the estimates, and how much of them the budget allows."""

    rows: dict[int, int]
    """By dimension."""
    delay_count: int
    spec: DelaySelection
    reach: int

    def seconds(self, most: int, queries: int | None, intrinsic: float = math.inf) -> float:
        """With at most `most` rows in each estimate, of which `queries` are searched for."""
        seconds = 0.0
        for dimension, whole in self.rows.items():
            rows = min(whole, most)
            reach = self.reach * rows // whole
            each = query_seconds(rows, dimension, self.spec.neighbors, reach, intrinsic)
            asked = rows if queries is None else min(queries, rows)
            seconds += tree_seconds(rows, dimension) + asked * each
        return self.delay_count * seconds

    def affordable_rows(self) -> int:
        """Halved until their trees leave half of the budget for the search, or they are few."""
        rows = max(self.rows.values())
        while rows > _ALWAYS_SEARCHED and self.seconds(rows, 0) > _BUDGET_SECONDS / 2:
            rows = max(rows // 2, _ALWAYS_SEARCHED)
        return rows

    def affordable_queries(self, rows: int) -> int | None:
        """None for all. The search may always take as long as a series that is never sampled."""
        whole = self.seconds(rows, None)
        allowed = max(_SAMPLE_SECONDS, self.seconds(_ALWAYS_WHOLE, None))
        share = allowed / (whole - self.seconds(rows, 0))
        queries = max(int(share * rows) // _QUERY_STEP * _QUERY_STEP, _FEWEST_QUERIES)
        return queries if whole > _BUDGET_SECONDS and queries < rows else None


def _require_partners(rows: int, close: int, theiler: int, neighbors: int) -> None:
    if rows - close < neighbors:
        raise Refused(
            "theiler_too_wide",
            f"A Theiler window of {theiler} can leave a row fewer than {neighbors} neighbours "
            f"among {rows} rows. Lower `theiler`, or leave it at `auto`.",
        )


def _notes(
    settings: DelaySelectionSettings, long: dict[int, int], dropped: list[int]
) -> list[Note]:
    notes = [
        Note(
            code="rows_thinned",
            message=f"At dimension {dimension}, gaps or groups leave some delays far fewer rows "
            f"than others. To compare them fairly, each uses a sample of {rows} rows.",
        )
        for dimension, rows in settings.thinned.items()
        if dimension not in long
    ]
    if settings.pairs == "sampled":
        searched = f"a seeded sample of {max(long.values()):,} rows" if long else "all the rows"
        uses = f"uses {searched}"
        if settings.sampled_rows:
            uses = (
                f"compares a seeded sample of up to {settings.sampled_rows:,} rows with {searched}"
            )
        message = (
            f"Each estimate {uses}, and its errors and chance levels include the sampling. "
            "For every row, set the option pairs to all."
        )
        notes.append(Note(code="rows_sampled", message=message))
    if dropped:
        message = (
            f"{len(dropped)} of the default delays, from {dropped[0]}, are left out: they leave "
            f"too few rows at dimension {settings.dimensions[-1]}."
        )
        notes.append(Note(code="delays_dropped", message=message))
    return notes
