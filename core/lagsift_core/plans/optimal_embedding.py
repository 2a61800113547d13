"""The plan of the `optimal_embedding` analysis."""

from lagsift.schemas.optimal_embedding import OptimalEmbedding, OptimalEmbeddingSettings
from lagsift_core.plans.base import Plan
from lagsift_core.plans.candidates import DEFAULT_HISTORY, Candidates
from lagsift_core.plans.resolution import LESS_WORK, MAX_EXHAUSTIVE, Resolution, require_countable
from lagsift_core.series import Series


def plan_optimal_embedding(
    spec: OptimalEmbedding, series: Series
) -> Plan[OptimalEmbeddingSettings]:
    fits = min(DEFAULT_HISTORY, MAX_EXHAUSTIVE // (1 + len(set(spec.inputs) - {spec.target})))
    candidates = Candidates.resolve(series, spec, spec.candidates, default_history=fits)
    require_countable(len(candidates.terms), "Lower `history`, or list fewer `candidates`.")
    if spec.candidates is None:
        candidates = candidates.sharing_rows(series)
    terms = [candidates.target, *candidates.terms]
    resolution = Resolution.resolve(series, spec, terms, candidates.scales)
    return Plan[OptimalEmbeddingSettings](
        settings=OptimalEmbeddingSettings(
            max_terms=spec.max_terms,
            balance=spec.balance,
            **candidates.settings(),
            **resolution.settings,
        ),
        notes=candidates.notes + resolution.notes,
        scales=candidates.scales,
        work=resolution.work,
        less_work=LESS_WORK,
    )
