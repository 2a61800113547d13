"""Makes the plan of any spec."""

import math
from itertools import chain
from typing import Any

from lagsift.analyses import load
from lagsift.analyses.diagnostics import diagnostics
from lagsift.analyses.plan import Plan, resolve_target
from lagsift.analyses.registry import RESULTS
from lagsift.analyses.schema import BaseSpec
from lagsift.errors import Refused
from lagsift.series.series import Series
from lagsift.series.transform import transformed

MAX_WORK = 3600.0
"""The default limit on a plan's work, in seconds of one core."""


def make_plan(spec: BaseSpec, series: Series, max_work: float = math.inf) -> Plan[Any]:
    changed = (
        series
        if spec.transforms_itself
        else transformed(series, spec.transform, _columns_of(spec, series))
    )
    planner = load(spec.kind, "plan", "plan_{kind}")
    plan: Plan[Any] = planner(spec, changed)
    if plan.work > max_work:
        raise Refused(
            "too_much_work",
            f"This would take about {plan.work:,.0f} seconds of one core; the limit "
            f"(LAGSIFT_MAX_WORK) is {max_work:,g}. {plan.less_work}",
        )
    if spec.transform:
        plan.settings.transform = spec.transform
    # An analysis that takes the series as it is, as `forecast` does, models its trend and scale.
    applies = plan.scales and not spec.transforms_itself
    warnings = diagnostics(changed, next(iter(plan.scales)), spec) if applies else []
    plan.notes = [*series.notes, *warnings, *plan.notes]
    return plan


def load_plan(kind: str, stored: bytes) -> Plan[Any]:
    plan = Plan[Any].model_validate_json(stored)
    settings: Any = RESULTS[kind].model_fields["settings"].annotation
    plan.settings = settings.model_validate(plan.settings)
    return plan


def _columns_of(spec: BaseSpec, series: Series) -> list[str]:
    fields = vars(spec)
    names = [resolve_target(series, fields["target"])] if "target" in fields else []
    if "columns" in fields:
        names += fields["columns"] or series.names
    embeddings = [
        v for v in (*fields.values(), *fields.get("embeddings", ())) if isinstance(v, dict)
    ]
    return list(dict.fromkeys(chain(names, fields.get("inputs", ()), *embeddings)))
