"""The plan for `network`: which columns and lags, on how many rows."""

import numpy as np

from lagsift.analyses.network.schema import Network, NetworkSettings
from lagsift.analyses.plan import (
    Plan,
    estimate_result_bytes,
    require_length,
    require_rows,
    resolve_sample,
    varying_scale,
)
from lagsift.analyses.schema import MAX_INPUTS
from lagsift.base.schema import Note
from lagsift.errors import Refused
from lagsift.series.rows import Term
from lagsift.series.scale import Scale
from lagsift.series.series import Series

DEGREES = 5
"""How many basis functions each lag of each column has."""

_DEFAULT_HISTORY = 10
_ROWS_FOR_EACH_LAG = 10
# These bound the work and the memory.
_MOST_ROWS = 50_000
_MOST_VALUES = 30_000_000
_LESS_WORK = "Ask for fewer `columns`, or a shorter `history`."


def plan_network(spec: Network, series: Series) -> Plan[NetworkSettings]:
    require_length(series, spec.history or 1)
    scales, notes = _usable_columns(spec, series)
    lengths = np.diff(series.group_bounds)
    rows = int(np.sum(lengths - 1))
    typical = int(np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf"))
    affordable = min(_DEFAULT_HISTORY, rows // _ROWS_FOR_EACH_LAG, typical // 2)
    history = spec.history or max(affordable, 1)

    functions = len(scales) * (history + 1) * DEGREES
    sampled = resolve_sample(spec, rows, min(_MOST_ROWS, _MOST_VALUES // functions))
    design, values = (sampled or rows) * functions, len(scales) * series.length
    if design > 2 * _MOST_VALUES:
        raise Refused("too_many_rows", f"That is too much for `pairs` = `all`. {_LESS_WORK}")
    if sampled:
        message = f"The tests used a seeded sample of {sampled:,} of {rows:,} rows."
        notes.append(Note(code="rows_sampled", message=message))
    pairs = len(scales) ** 2
    names = 4 * len(scales) * sum(len(name.encode()) for name in scales)
    return Plan(
        settings=NetworkSettings(
            theiler=0,
            pairs="sampled" if sampled else "all",
            seed=spec.seed,
            columns=[*scales],
            history=history,
            alpha=spec.alpha,
            sampled_rows=sampled,
        ),
        notes=notes,
        scales=scales,
        work=5e-4 * pairs + 3e-8 * len(scales) * design + 3e-7 * values,
        memory=1e7 + 25 * design + 80 * values,
        less_work=_LESS_WORK,
        parts=len(scales),
        result_bytes=estimate_result_bytes(pairs * (2 + history // 15)) + names,
    )


def _usable_columns(spec: Network, series: Series) -> tuple[dict[str, Scale], list[Note]]:
    names = list(dict.fromkeys(series.names if spec.columns is None else spec.columns))
    if not 2 <= len(names) <= MAX_INPUTS:
        raise Refused(
            "too_few_columns" if len(names) < 2 else "too_many_columns",
            f"A network needs from 2 to {MAX_INPUTS} `columns`, and this has {len(names)}.",
        )
    scales, refusals = {}, []
    for name in names:
        series.column(name)
        try:
            scale = varying_scale(series, name)
            require_rows(series, [Term(name, 1), Term(name, 0)])
            scales[name] = scale
        except Refused as refusal:
            refusals.append(refusal)
    if len(scales) < 2:
        raise refusals[0]
    message = "Column {!r} is constant or nearly blank, and was left out."
    left_out = [name for name in names if name not in scales]
    return scales, [Note(code="input_left_out", message=message.format(name)) for name in left_out]
