"""The plan of the `markov_order` analysis."""

from lagsift.schemas.markov_order import MarkovOrder, MarkovOrderSettings
from lagsift_core.plans.base import Plan
from lagsift_core.plans.candidates import DEFAULT_HISTORY, Candidates
from lagsift_core.plans.resolution import LESS_WORK, MAX_EXHAUSTIVE, Resolution, require_countable
from lagsift_core.series import Series


def plan_markov_order(spec: MarkovOrder, series: Series) -> Plan[MarkovOrderSettings]:
    fits = min(DEFAULT_HISTORY, MAX_EXHAUSTIVE // (1 + len(set(spec.inputs) - {spec.target})))
    candidates = Candidates.resolve(series, spec, default_history=fits)
    require_countable(len(candidates.terms), "Lower `history`, or name fewer `inputs`.")
    candidates = candidates.sharing_rows(series)
    terms = [candidates.target, *candidates.terms]
    resolution = Resolution.resolve(series, spec, terms, candidates.scales)
    return Plan[MarkovOrderSettings](
        settings=MarkovOrderSettings(**candidates.settings(), **resolution.settings),
        notes=candidates.notes + resolution.notes,
        scales=candidates.scales,
        work=resolution.work,
        less_work=LESS_WORK,
        parts=resolution.parts,
    )
