"""The table of plans."""

import math
from collections.abc import Callable
from itertools import chain
from typing import Any

from lagsift.schemas.analysis import BaseSpec
from lagsift.schemas.kinds import RESULTS
from lagsift_core.errors import Refusal
from lagsift_core.plans.base import Plan, resolve_target
from lagsift_core.plans.cautions import cautions
from lagsift_core.plans.delay_selection import plan_delay_selection
from lagsift_core.plans.entropy import plan_entropy
from lagsift_core.plans.forecast import plan_forecast
from lagsift_core.plans.lag_selection import plan_lag_selection
from lagsift_core.plans.markov_order import plan_markov_order
from lagsift_core.plans.optimal_embedding import plan_optimal_embedding
from lagsift_core.plans.prediction_error import plan_prediction_error
from lagsift_core.series import Series
from lagsift_core.transform import transformed

_PLANNERS: dict[str, Callable[[Any, Series], Plan[Any]]] = {
    "lag_selection": plan_lag_selection,
    "optimal_embedding": plan_optimal_embedding,
    "prediction_error": plan_prediction_error,
    "markov_order": plan_markov_order,
    "entropy": plan_entropy,
    "delay_selection": plan_delay_selection,
    "forecast": plan_forecast,
}
_MAPS_BACK = {"forecast"}
"""The analyses that answer in the original units, and so transform the series themselves."""


def make_plan(spec: BaseSpec, series: Series, max_work: float = math.inf) -> Plan[Any]:
    changed = transformed(series, spec.transform, _columns_of(spec, series))
    plan = _PLANNERS[spec.kind](spec, series if spec.kind in _MAPS_BACK else changed)
    if plan.work > max_work:
        raise Refusal(
            "too_much_work",
            f"This would take about {plan.work:,.0f} seconds of one core; the limit "
            f"(LAGSIFT_MAX_WORK) is {max_work:,g}. {plan.less_work}",
        )
    plan.settings.transform = spec.transform
    target = next(iter(plan.scales))
    plan.notes = [*series.notes, *cautions(changed, target), *plan.notes]
    return plan


def series_for(kind: str, plan: Plan[Any], series: Series) -> Series:
    """The series as its plan saw it."""
    if kind in _MAPS_BACK:
        return series
    return transformed(series, plan.settings.transform, plan.scales)


def _columns_of(spec: BaseSpec, series: Series) -> list[str]:
    fields = vars(spec)
    names = [resolve_target(series, fields["target"])] if "target" in fields else []
    embeddings = [
        v for v in (*fields.values(), *fields.get("embeddings", ())) if isinstance(v, dict)
    ]
    return list(dict.fromkeys(chain(names, fields.get("inputs", ()), *embeddings)))


def load_plan(kind: str, stored: bytes) -> Plan[Any]:
    plan = Plan[Any].model_validate_json(stored)
    settings: Any = RESULTS[kind].model_fields["settings"].annotation
    plan.settings = settings.model_validate(plan.settings)
    return plan
