"""The plan of the `optimal_embedding` analysis."""

import math
from dataclasses import replace

import numpy as np

from lagsift.analyses._resolution.plan import LESS_WORK, MAX_EXHAUSTIVE, Resolution
from lagsift.analyses.candidates import Candidates
from lagsift.analyses.lag_selection.plan import Cost, shortlist_cost
from lagsift.analyses.optimal_embedding.schema import EmbeddingSearch, OptimalEmbeddingSettings
from lagsift.analyses.plan import Plan, estimate_result_bytes
from lagsift.base.arrays import Floats, Ints
from lagsift.base.schema import embedding_of
from lagsift.series.rows import Term
from lagsift.series.series import Series
from lagsift.stats.autocorrelation import autocorrelation, first_lag_under

_TYPICAL_SHORTLIST = 12
_MEMORY = 5  # In times for the autocorrelation to fall to 1/e: about one cycle of an oscillator.
_SMOOTH = 2.5  # Over twice the steps, the mean square change of a flow grows 4 times; of a walk, 2.
_GROWTH = 1.6  # The offsets grow as this power, which keeps the latest few.


def plan_optimal_embedding(spec: EmbeddingSearch, series: Series) -> Plan[OptimalEmbeddingSettings]:
    candidates = Candidates.resolve(series, spec, spec.candidates)
    column = candidates.scales[candidates.target.column].clipped(
        series.column(candidates.target.column)
    )
    if spec.history is None and spec.candidates is None:
        candidates = _spread_over_memory(candidates, column, series.group_bounds)
    screened = len(candidates.terms) > MAX_EXHAUSTIVE
    if screened:
        # The worker makes the shortlist. Until then, as many scattered terms stand in for it.
        shortlist, screening = [], shortlist_cost(series, column, candidates.terms)
        stand_ins = candidates.terms[:: len(candidates.terms) // _TYPICAL_SHORTLIST]
    else:
        candidates = candidates if spec.candidates else candidates.sharing_rows(series)
        shortlist, screening, stand_ins = candidates.terms, Cost(0, 0), []
    terms = [candidates.target, *shortlist]
    resolution = Resolution.resolve(
        series, spec, terms, candidates.scales, stand_ins[:_TYPICAL_SHORTLIST]
    )
    rows = 4 * len(resolution.settings["epsilons"])  # The best set, and three runners-up.
    return Plan[OptimalEmbeddingSettings](
        settings=OptimalEmbeddingSettings(
            max_terms=spec.max_terms,
            balance=spec.balance,
            typical_change=_typical_change(series, column, spec.lead)
            * candidates.scales[candidates.target.column].spread,
            search="screened" if screened else "exhaustive",
            shortlist=embedding_of(shortlist),
            **candidates.settings(),
            **resolution.settings,
        ),
        notes=candidates.notes + resolution.notes,
        scales=candidates.scales,
        work=screening.seconds + resolution.work,
        memory=max(screening.memory, resolution.memory),
        less_work=LESS_WORK,
        result_bytes=estimate_result_bytes(
            rows, [candidates.terms] * 2 + [terms + stand_ins] * rows
        ),
        parts=resolution.parts,
    )


def _spread_over_memory(candidates: Candidates, values: Floats, group_bounds: Ints) -> Candidates:
    """The latest values of a finely sampled flow are all alike, so as many reach further back."""
    count = 1 - candidates.terms[-1].offset
    shortest = int(np.median(np.diff(group_bounds)))
    decay = (
        first_lag_under(
            1 / math.e, values, group_bounds, min(values.size // 20, shortest // (2 * _MEMORY))
        )
        or 0
    )
    step = decay // 3
    if step < 2 or count < 2:
        return candidates
    changes = 1 - autocorrelation(values, group_bounds, 2 * step)
    if not changes[2 * step] > _SMOOTH * changes[step]:
        return candidates
    places = np.arange(count)
    backs = places + np.rint(
        (_MEMORY * decay - places[-1]) * (places / places[-1]) ** _GROWTH * (places > 1)
    )
    return replace(
        candidates, terms=[Term(name, -int(backs[-offset])) for name, offset in candidates.terms]
    )


def _typical_change(series: Series, values: Floats, lead: int) -> float:
    """The root mean square, over `lead` steps."""
    changes = values[lead:] - values[:-lead]
    groups = np.repeat(np.arange(series.group_bounds.size - 1), np.diff(series.group_bounds))
    changes = changes[(groups[lead:] == groups[:-lead]) & ~np.isnan(changes)]
    return math.sqrt(changes @ changes / max(changes.size, 1))
