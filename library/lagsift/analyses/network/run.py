"""Every ordered pair of columns, with Benjamini & Hochberg's (1995) false discovery rate."""

from itertools import combinations

import numpy as np

from lagsift.analyses._confounders.anomalies import anomalies, only
from lagsift.analyses.network.design import Design
from lagsift.analyses.network.links import Incoming, links_into
from lagsift.analyses.network.schema import Link, NetworkResult, NetworkSettings, SameStep
from lagsift.analyses.run import Analysis
from lagsift.base.parallel import ParallelMap

Partial = dict[int, Incoming]


class NetworkAnalysis(Analysis[NetworkSettings, int, Partial]):
    """Each target is a part."""

    partial_type = Partial
    preparation = 0.1

    def prepare(self, parallel_map: ParallelMap) -> None:
        settings = self.settings
        adjusted = anomalies(only(self.series, settings.columns), parallel_map)
        self._found = adjusted.found
        self._design = Design(
            adjusted, settings.history, settings.sampled_rows, settings.seed, parallel_map
        )

    def parts(self) -> dict[int, float]:
        return dict.fromkeys(range(len(self.settings.columns)), 1.0)

    def run_part(self, part: int, parallel_map: ParallelMap) -> Partial:
        return links_into(self._design, part, parallel_map)

    def merge(self, partials: list[Partial]) -> NetworkResult:
        return NetworkResult(
            settings=self.settings,
            notes=self.plan.notes,
            allowed_for=self._found,
            links=sorted(self._links(partials), key=_surest_first),
            same_step=sorted(self._same_step(partials), key=_surest_first),
        )

    def _links(self, into: list[Partial]) -> list[Link]:
        names, alpha = self.settings.columns, self.settings.alpha
        found = {
            (source, target): row for target, own in enumerate(into) for source, row in own.items()
        }
        q_values = _q_values([row.p_value for row in found.values()])
        return [
            Link(
                source=names[source],
                target=names[target],
                information=row.information,
                standard_error=row.standard_error,
                p_value=row.p_value,
                q_value=q_value,
                significant=q_value <= alpha,
                lags=row.lags if q_value <= alpha else [],
                profile=row.profile,
            )
            for ((source, target), row), q_value in zip(found.items(), q_values, strict=True)
        ]

    def _same_step(self, into: list[Partial]) -> list[SameStep]:
        """Each pair was tested both ways round, and either may show it."""
        names = self.settings.columns
        pairs = [*combinations(range(len(names)), 2)]
        rows = [
            min(into[a][b], into[b][a], key=lambda row: row.same_step_p_value) for a, b in pairs
        ]
        p_values = [min(2 * row.same_step_p_value, 1) for row in rows]
        return [
            SameStep(
                first=names[a],
                second=names[b],
                information=row.same_step_information,
                p_value=p,
                q_value=q,
            )
            for (a, b), row, p, q in zip(pairs, rows, p_values, _q_values(p_values), strict=True)
            if q <= self.settings.alpha
        ]


def _q_values(p_values: list[float]) -> list[float]:
    """As `scipy.stats.false_discovery_control`, whose import takes longer than most networks."""
    order = np.argsort(p_values)[::-1]
    q_values = np.empty(order.size)
    ratios = np.take(p_values, order) * order.size / np.arange(order.size, 0, -1)
    q_values[order] = np.minimum.accumulate(ratios)
    return list(q_values.tolist())


def _surest_first(row: Link | SameStep) -> tuple[float, float]:
    return row.p_value, -row.information
