"""The plan of the `optimal_embedding` analysis."""

from lagsift.analyses._resolution.plan import LESS_WORK, MAX_EXHAUSTIVE, Resolution
from lagsift.analyses.candidates import Candidates
from lagsift.analyses.lag_selection.plan import shortlist_seconds
from lagsift.analyses.optimal_embedding.schema import EmbeddingSearch, OptimalEmbeddingSettings
from lagsift.analyses.plan import Plan, estimate_result_bytes
from lagsift.base.schema import embedding_of
from lagsift.series.series import Series

_TYPICAL_SHORTLIST = 12


def plan_optimal_embedding(spec: EmbeddingSearch, series: Series) -> Plan[OptimalEmbeddingSettings]:
    candidates = Candidates.resolve(series, spec, spec.candidates)
    screened = len(candidates.terms) > MAX_EXHAUSTIVE
    if screened:
        # The worker makes the shortlist. Until then, as many scattered terms stand in for it.
        shortlist, screening = [], shortlist_seconds(series, candidates.terms)
        stand_ins = candidates.terms[:: len(candidates.terms) // _TYPICAL_SHORTLIST]
    else:
        candidates = candidates if spec.candidates else candidates.sharing_rows(series)
        shortlist, screening, stand_ins = candidates.terms, 0.0, []
    terms = [candidates.target, *shortlist]
    resolution = Resolution.resolve(
        series, spec, terms, candidates.scales, stand_ins[:_TYPICAL_SHORTLIST]
    )
    rows = 4 * len(resolution.settings["epsilons"])  # The best set, and three runners-up.
    return Plan[OptimalEmbeddingSettings](
        settings=OptimalEmbeddingSettings(
            max_terms=spec.max_terms,
            balance=spec.balance,
            search="screened" if screened else "exhaustive",
            shortlist=embedding_of(shortlist),
            **candidates.settings(),
            **resolution.settings,
        ),
        notes=candidates.notes + resolution.notes,
        scales=candidates.scales,
        work=screening + resolution.work,
        less_work=LESS_WORK,
        result_bytes=estimate_result_bytes(
            rows, [candidates.terms] * 2 + [terms + stand_ins] * rows
        ),
        parts=resolution.parts,
    )
