"""The table of plans."""

import math
from collections.abc import Callable
from typing import Any

from lagsift.schemas.analysis import BaseSpec
from lagsift.schemas.kinds import RESULTS
from lagsift_core.errors import Refusal
from lagsift_core.plans.base import Plan
from lagsift_core.plans.delay_selection import plan_delay_selection
from lagsift_core.plans.entropy import plan_entropy
from lagsift_core.plans.markov_order import plan_markov_order
from lagsift_core.plans.optimal_embedding import plan_optimal_embedding
from lagsift_core.series import Series

_PLANNERS: dict[str, Callable[[Any, Series], Plan[Any]]] = {
    "optimal_embedding": plan_optimal_embedding,
    "markov_order": plan_markov_order,
    "entropy": plan_entropy,
    "delay_selection": plan_delay_selection,
}


def make_plan(spec: BaseSpec, series: Series, max_work: float = math.inf) -> Plan[Any]:
    plan = _PLANNERS[spec.kind](spec, series)
    if plan.work > max_work:
        raise Refusal(
            "too_much_work",
            f"This would take about {plan.work:,.0f} seconds of one core; the limit "
            f"(LAGSIFT_MAX_WORK) is {max_work:,g}. {plan.less_work}",
        )
    # What was assumed in reading the series bears on the result too.
    plan.notes[:0] = series.notes
    return plan


def load_plan(kind: str, stored: bytes) -> Plan[Any]:
    plan = Plan[Any].model_validate_json(stored)
    settings: Any = RESULTS[kind].model_fields["settings"].annotation
    plan.settings = settings.model_validate(plan.settings)
    return plan
