"""The plan of `batch`. It is made from a few items, so admission is quick for any number."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lagsift.analyses.batch.schema import Batch, BatchSettings, Over
from lagsift.analyses.plan import OBJECTS_OVER_JSON, SMALL_RESULT_BYTES, Plan, estimate_result_bytes
from lagsift.analyses.planning import make_plan
from lagsift.analyses.schema import BaseSpec
from lagsift.base.arrays import Ints
from lagsift.errors import Refused
from lagsift.series.series import Series

MAX_ITEMS = 100_000
_MOST_PARTS = 1024
_PLANNED_ITEMS = 5
_SECONDS_FOR_EACH_ITEM = 0.005
_SECONDS_FOR_EACH_EPSILON = 0.001
"""Time in Python, which an item's own plan leaves out but which adds up over short series."""
_BYTES_FOR_EACH_ITEM = 1500
"""For its label, and its summary or its refusal."""
_FAULTS_OF_THE_SPEC = {
    "conflicting_fields",
    "future_candidate",
    "no_candidates",
    "no_terms",
    "overlapping_terms",
    "target_needed",
    "unknown_column",
}
"""Refusals that no item's values could change, and so refuse the whole batch."""


class Items:
    """The groups or columns of a series, each as a question of its own."""

    def __init__(self, spec: BaseSpec, over: Over, series: Series) -> None:
        # The notes on reading are given once, for the whole batch.
        self._spec, self._over, self._series = spec, over, replace(series, notes=())
        self.labels, self.lengths = series.names, np.full(len(series.names), series.length)
        if over == "groups":
            self.lengths = np.diff(series.group_bounds)
            self.labels = series.group_labels or tuple(map(str, range(self.lengths.size)))

    def __getitem__(self, number: int) -> tuple[BaseSpec, Series]:
        if self._over == "groups":
            return self._spec, self._series.group(number)
        return self._spec.model_copy(update={"target": self.labels[number]}), self._series


def plan_batch(spec: Batch, series: Series) -> Plan[BatchSettings]:
    grouped = bool(series.group_labels) or series.group_bounds.size > 2
    over = spec.over or ("groups" if grouped else "columns")
    if over == "columns":
        _require_free_target(spec.analysis)
    elif not grouped:
        raise Refused(
            "no_groups",
            "The series has no groups. Name the column that tells them apart, with the reading "
            "option `group`, or set `over` to `columns`.",
        )
    items = Items(spec.analysis, over, series)
    if (count := len(items.labels)) > MAX_ITEMS:
        raise Refused(
            "too_many_items",
            f"That is {count:,} {over}; at most {MAX_ITEMS:,} fit in a batch. Split the series.",
        )

    planned = _spread_by_length(items.lengths)
    plans = {int(items.lengths[n]): plan for n in planned if (plan := _plan_item(*items[n]))}

    def total(cost: Callable[[Plan[Any]], float]) -> float:
        """Between the lengths that were planned, it is interpolated."""
        return float(np.interp(items.lengths, [0, *plans], [0, *map(cost, plans.values())]).sum())

    overhead = _BYTES_FOR_EACH_ITEM + len(series.outline().model_dump_json().encode())
    result_bytes = SMALL_RESULT_BYTES + int(total(_result_bytes)) + overhead * count
    largest = max((plan.memory for plan in plans.values()), default=0)
    return Plan[BatchSettings](
        settings=BatchSettings(  # type: ignore[call-arg]
            analysis=spec.analysis.model_dump(mode="json", exclude_unset=True),
            over=over,
            integer_labels=over == "groups" and series.integer_groups,
        ),
        notes=[],
        scales={},
        work=total(_seconds) + _SECONDS_FOR_EACH_ITEM * count,
        memory=largest + OBJECTS_OVER_JSON * result_bytes,
        less_work=f"Send fewer {over} at a time, or ask less of each.",
        parts=min(count, _MOST_PARTS),
        result_bytes=result_bytes,
    )


def _require_free_target(spec: BaseSpec) -> None:
    if "target" not in type(spec).model_fields:
        raise Refused(
            "conflicting_fields",
            f"`{spec.kind}` has no target, so it cannot run over columns. Run it over groups.",
        )
    if vars(spec)["target"] is not None:
        raise Refused(
            "conflicting_fields", "Over columns, each is the target in turn. Leave out `target`."
        )


def _seconds(plan: Plan[Any]) -> float:
    return plan.work + _SECONDS_FOR_EACH_EPSILON * len(getattr(plan.settings, "epsilons", ()))


def _result_bytes(plan: Plan[Any]) -> int:
    """With the real size of its settings and notes, in place of the wide allowance for them."""
    return plan.result_bytes - estimate_result_bytes(0) + len(plan.model_dump_json())


def _spread_by_length(lengths: Ints) -> list[int]:
    """A few items, from the shortest to the longest."""
    places = np.unique(np.linspace(0, lengths.size - 1, _PLANNED_ITEMS, dtype=np.int64))
    return list(np.argsort(lengths, kind="stable")[places].tolist())


def _plan_item(spec: BaseSpec, series: Series) -> Plan[Any] | None:
    try:
        return make_plan(spec, series)
    except Refused as refusal:
        if refusal.code in _FAULTS_OF_THE_SPEC:
            raise
        return None
