"""The plan of the `markov_order` analysis."""

from itertools import groupby

from lagsift.analyses._resolution.plan import (
    LESS_WORK,
    MAX_EXHAUSTIVE,
    Resolution,
    require_countable,
)
from lagsift.analyses.candidates import DEFAULT_HISTORY, Candidates
from lagsift.analyses.markov_order.schema import MarkovOrder, MarkovOrderSettings
from lagsift.analyses.plan import Plan, estimate_result_bytes
from lagsift.counting.stencils import Nesting
from lagsift.series.rows import Term, newest_first
from lagsift.series.series import Series


def plan_markov_order(spec: MarkovOrder, series: Series) -> Plan[MarkovOrderSettings]:
    fits = min(DEFAULT_HISTORY, MAX_EXHAUSTIVE // (1 + len(set(spec.inputs) - {spec.target})))
    candidates = Candidates.resolve(series, spec, default_history=fits)
    require_countable(len(candidates.terms), "Lower `history`, or name fewer `inputs`.")
    candidates = candidates.sharing_rows(series)
    terms = [candidates.target, *candidates.terms]
    nesting = orders(terms[0], terms[1:])
    resolution = Resolution.resolve(series, spec, terms, candidates.scales, nesting=nesting)
    rows = len(resolution.settings["epsilons"]) * (len(terms) + 1)
    return Plan[MarkovOrderSettings](
        settings=MarkovOrderSettings(**candidates.settings(), **resolution.settings),
        notes=candidates.notes + resolution.notes,
        scales=candidates.scales,
        work=resolution.work,
        memory=resolution.memory,
        less_work=LESS_WORK,
        result_bytes=estimate_result_bytes(rows, [terms] * 4),
        parts=resolution.parts,
    )


def orders(target: Term, past: list[Term]) -> Nesting:
    """Each order adds the terms of one offset."""
    by_offset = groupby(newest_first(past), lambda term: term.offset)
    return Nesting((target,), tuple(tuple(terms) for _, terms in by_offset))
