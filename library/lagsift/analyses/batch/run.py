"""Runs each item of a batch as it would run alone. A part is a run of consecutive items."""

import logging
from collections import Counter
from itertools import pairwise

import numpy as np

from lagsift.analyses.batch.plan import Items
from lagsift.analyses.batch.schema import BatchItem, BatchResult, BatchSettings, ItemError
from lagsift.analyses.planning import make_plan
from lagsift.analyses.registry import SPECS
from lagsift.analyses.run import Analysis, analysis_for
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import Note
from lagsift.errors import Refused

log = logging.getLogger(__name__)

_OVERHEAD = 500
"""What any item costs, as a number of steps."""


class BatchAnalysis(Analysis[BatchSettings, range, list[BatchItem]]):
    partial_type = list[BatchItem]

    def prepare(self, parallel_map: ParallelMap) -> None:
        fields = self.settings.analysis
        self._items = Items(SPECS[fields["kind"]](**fields), self.settings.over, self.series)
        spent = np.append(0, np.cumsum(self._items.lengths + _OVERHEAD))
        bounds = np.unique(spent.searchsorted(np.linspace(0, spent[-1], self.plan.parts + 1)))
        self._parts = {range(a, b): float(spent[b] - spent[a]) for a, b in pairwise(bounds)}

    def parts(self) -> dict[range, float]:
        return self._parts

    def run_part(self, part: range, parallel_map: ParallelMap) -> list[BatchItem]:
        return [self._run_item(number, parallel_map) for number in part]

    def _run_item(self, number: int, parallel_map: ParallelMap) -> BatchItem:
        label, (spec, series) = self._items.labels[number], self._items[number]
        try:
            analysis = analysis_for(spec.kind, make_plan(spec, series), series)
            return BatchItem(label=label, result=analysis.run_in_turn(parallel_map))
        except Refused as refusal:
            error = ItemError(code=refusal.code, detail=refusal.detail)
        except (ArithmeticError, LookupError, ValueError):
            # One odd series must not cost the answers of all the others.
            log.exception("An item of a batch hit a fault.")
            error = ItemError(code="internal_error", detail="A fault in lagsift. See the log.")
        return BatchItem(label=label, error=error)

    def merge(self, partials: list[list[BatchItem]]) -> BatchResult:
        items = [item for part in partials for item in part]
        notes = [*self.plan.notes, *self._item_notes(items)]
        return BatchResult(settings=self.settings, notes=notes, items=items)

    def _item_notes(self, items: list[BatchItem]) -> list[Note]:
        """One for each code among the items' notes, with the first as its example."""
        counts, examples = Counter[str](), dict[str, str]()
        for item in items:
            own = {note.code: note.message for note in item.result.notes} if item.result else {}
            counts.update(own.keys())
            for code, message in own.items():
                examples.setdefault(code, f"such as {item.label!r}: {message}")
        among = f"of {len(items):,} {self.settings.over}"
        return [
            Note(code=code, message=f"In {count:,} {among}, {examples[code]}")
            for code, count in counts.most_common()
        ]
