"""The plan itself, and the defaults and checks that every analysis shares."""

import math
from collections.abc import Collection, Iterable
from typing import Generic, TypeVar

import numpy as np
from pydantic import BaseModel

from lagsift.analyses.schema import BaseSettings, BaseSpec
from lagsift.base.arrays import Ints
from lagsift.base.schema import Note, embedding_of, format_embedding
from lagsift.errors import Refused
from lagsift.series.rows import Term, count_pairs, count_times, rows_of
from lagsift.series.scale import Scale
from lagsift.series.series import Series
from lagsift.stats.autocorrelation import first_lag_under

MIN_ROWS = 20
SMALL_RESULT_BYTES = 2**17
"""Room for the settings, the notes and a few hundred rows."""
OBJECTS_OVER_JSON = 5
"""How much larger a result is in memory than its `result_bytes`."""
_SMALLEST_SPREAD = 1e-150
_QUICK_SECONDS = 1.0
_ROW_BYTES = 400
_MOST_SHARDS = 256
_MOST_ROWS_UNSAMPLED = 200_000

SettingsT = TypeVar("SettingsT", bound=BaseSettings)


class Plan(BaseModel, Generic[SettingsT]):
    """A spec resolved against a series. An `Analysis` carries it out."""

    settings: SettingsT
    notes: list[Note]
    scales: dict[str, Scale]
    """The scale of each column that is used, the target's first."""
    work: float
    """Estimated seconds on one core. `benchmarks/estimates.py` checks this and `memory`."""
    memory: float = 0
    """Estimated peak bytes on two threads, beyond the process itself and the series."""
    less_work: str
    """What to lower when the work is past the limit."""
    parts: int = 1
    """Into how many pieces the work can be cut, to run on different workers."""
    result_bytes: int = SMALL_RESULT_BYTES
    """At least the size of the result as JSON. A server reserves room for it at admission, so set
    it wherever a table grows with the spec or the series."""

    @property
    def quick(self) -> bool:
        """Small enough to be run beside a long job, rather than wait for it."""
        return self.work < _QUICK_SECONDS

    @property
    def shards(self) -> int:
        return 1 if self.quick else min(self.parts, _MOST_SHARDS)


def estimate_result_bytes(rows: int, embeddings: Iterable[Collection[Term]] = ()) -> int:
    """For a result with so many rows of numbers, which also writes out these sets of terms."""
    written = (format_embedding(embedding_of(terms)) for terms in embeddings)
    return SMALL_RESULT_BYTES // 4 + _ROW_BYTES * rows + sum(len(text.encode()) for text in written)


def resolve_target(series: Series, target: str | None) -> str:
    if target is not None:
        return target
    names = [name for name in series.names if name not in series.categories] or series.names
    if len(names) > 1:
        raise Refused(
            "target_needed",
            f"The series has several value columns. Set `target` to one of {list(series.names)}.",
        )
    return names[0]


def varying_scale(series: Series, name: str) -> Scale:
    """The scale of a column, which is refused unless it varies."""
    column = series.column(name)
    scale = Scale.of(column)
    present = column[~np.isnan(column)]
    if not present.size:
        raise Refused("empty_column", f"Column {name!r} has no values. Choose another column.")
    if np.count_nonzero(present != scale.centre) < 2:
        raise Refused(
            "constant_column",
            f"Column {name!r} is constant: every value, or all but one, is {scale.centre:g}. "
            "There is nothing to predict; use a column that varies.",
        )
    if scale.spread < _SMALLEST_SPREAD:
        raise Refused(
            "tiny_values", f"Column {name!r} varies by less than 1e-150. Use smaller units."
        )
    return scale


def require_length(series: Series, span: int, min_rows: int = MIN_ROWS) -> None:
    """Refuse a series too short for `min_rows` rows whose terms lie up to `span` steps apart."""
    lengths = np.diff(series.group_bounds)
    if np.maximum(lengths - span, 0).sum() >= min_rows:
        return
    has = f"The series has {series.length} values"
    if lengths.size > 1:
        has = f"The longest group has {lengths.max()} values"
    shorter = ", or ask for terms that lie closer together" if span > 1 else ""
    raise Refused(
        "too_short",
        f"{has}, too short: this analysis needs at least {span + min_rows}. "
        f"Send a longer series{shorter}.",
    )


def require_rows(series: Series, terms: Collection[Term], min_rows: int = MIN_ROWS) -> Ints:
    """The rows of the terms, unless gaps leave too few."""
    rows = rows_of(series, terms)
    if rows.size < min_rows:
        raise Refused(
            "too_few_rows",
            f"Gaps leave {rows.size} rows with a value for all of "
            f"{format_embedding(embedding_of(terms))}; this analysis needs at least {min_rows}. "
            "Ask for fewer terms, or send a longer or more complete series.",
        )
    return rows


def resolve_sample(spec: BaseSpec, rows: int, most: int) -> int | None:
    """For an analysis that fits models: the size of its sample of rows, or None for all."""
    if spec.pairs == "auto":
        return most if rows > most else None
    if rows > _MOST_ROWS_UNSAMPLED:
        raise Refused(
            "too_many_rows",
            f"`{spec.kind}` can use up to {_MOST_ROWS_UNSAMPLED:,} rows, and the series has "
            f"{rows:,}. Leave `pairs` at `auto`, which takes a sample of them.",
        )
    return None


def resolve_theiler(series: Series, spec: BaseSpec, column: str, scale: Scale, rows: Ints) -> int:
    """The window of Theiler (1986), which is refused if it leaves fewer pairs than rows."""
    if spec.theiler == "auto":
        # Many groups on one clock have many rows at few times, and a window spans them all.
        times = count_times(series, rows)
        if times == 1:
            raise Refused(
                "too_short",
                "Every row lies at the same time, and rows of one time are not compared. Send "
                "longer groups or, if they are separate trials, leave out their times.",
            )
        widest = min(rows.size // 20, times // 4)
        values = scale.clipped(series.column(column))
        return first_lag_under(1 / math.e, values, series.group_bounds, widest) or widest
    pairs = count_pairs(series, rows, spec.theiler)
    if pairs < rows.size:
        raise Refused(
            "theiler_too_wide",
            f"A Theiler window of {spec.theiler} leaves {pairs} pairs among {rows.size} rows. "
            "Lower `theiler`, or leave it at `auto`.",
        )
    return spec.theiler
