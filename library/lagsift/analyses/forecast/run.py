"""The next values, with intervals, and a backtest of them."""

import numpy as np

from lagsift.analyses.forecast.model import Model
from lagsift.analyses.forecast.plan import backtest_size
from lagsift.analyses.forecast.schema import (
    Analogue,
    ForecastResult,
    ForecastSettings,
    ModelWeight,
    Observation,
)
from lagsift.analyses.forecast.tables import Cells, backtest_tables, forecast_cells
from lagsift.analyses.run import Analysis
from lagsift.base.arrays import number
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import Note, embedding_of, format_embedding
from lagsift.series.schema import Time

_RECENT_VALUES = 40, 1000  # The fewest and the most.


class ForecastAnalysis(Analysis[ForecastSettings, None, ForecastResult]):
    """Most of the work is in fitting one model, so there is one part, and threads share chunks."""

    partial_type = ForecastResult
    preparation = 0.85

    def prepare(self, parallel_map: ParallelMap) -> None:
        settings, series = self.settings, self.series
        self._model = Model(self.plan, series, parallel_map)
        self._column = series.column(settings.target)
        present = np.flatnonzero(~np.isnan(self._column))
        last = -1 if settings.group is None else series.group_labels.index(settings.group) + 1
        self._end = int(series.group_bounds[last])
        self._origin = int(present[present.searchsorted(self._end) - 1])
        self._now = self._model.past_at(np.array([self._origin]))
        first, end = present.searchsorted(series.length - 1 - np.array([settings.holdout or 0, 0]))
        self._held_out = self._model.past_at(present[first:end]).thinned(backtest_size(settings))

    def parts(self) -> dict[None, float]:
        return {None: 1.0}

    def run_part(self, part: None, parallel_map: ParallelMap) -> ForecastResult:
        blend = self._model.forecaster.first
        shares = sorted(zip(blend.weights[:, 0].tolist(), blend.names, strict=True), reverse=True)
        return ForecastResult(
            settings=self.settings,
            notes=self.plan.notes + self._notes(),
            embedding=embedding_of(self._model.recipe.selected),
            analogues=self._analogues(),
            models=[ModelWeight(model=name, weight=share) for share, name in shares if share],
            recent=self._recent(),
            **self._backtest(parallel_map),
            **self._forecast(parallel_map),
        )

    def merge(self, partials: list[ForecastResult]) -> ForecastResult:
        return partials[0]

    def _forecast(self, parallel_map: ParallelMap) -> Cells:
        paths = self._model.paths(self._now, parallel_map)
        every = np.ones_like(paths.values, np.bool_)
        rows = forecast_cells(self._now.origins, paths, self.settings.levels, every)
        return {"forecast": [row | {"time": self._time(self._origin, row["step"])} for row in rows]}

    def _backtest(self, parallel_map: ParallelMap) -> Cells:
        settings, past = self.settings, self._held_out
        if not len(past):
            return {"backtest": [], "predictions": []}
        paths = self._model.paths(past, parallel_map)
        return backtest_tables(self.series, settings.target, past.origins, paths, settings.levels)

    def _recent(self) -> list[Observation]:
        start = int(self.series.group_bounds[self._group(self._origin)])
        count = int(np.clip(4 * self.settings.horizon, *_RECENT_VALUES))
        return [
            Observation(index=index, time=self._time(index), value=number(self._column[index]))
            for index in range(max(self._origin + 1 - count, start), self._origin + 1)
        ]

    def _group(self, index: int) -> int:
        return int(self.series.group_bounds.searchsorted(index, side="right")) - 1

    def _time(self, index: int, steps: int = 0) -> Time | None:
        line, group = self.series.timeline, self._group(index)
        start = int(self.series.group_bounds[group])
        return line.time_at(group, index + steps - start) if line else None

    def _analogues(self) -> list[Analogue]:
        if (local := self._model.forecaster.first.local) is None:
            return []
        library, labels = local.library, self.series.group_labels
        rows = library.neighbours(self._now, local.count)[0]
        distances = np.abs(library.points[rows] - self._now.shapes(library.terms)).max(axis=1)
        found = zip(distances.tolist(), library.past.origins[rows].tolist(), strict=True)
        return [
            Analogue(
                index=index,
                time=self._time(index),
                group=labels[self._group(index)] if labels else None,
                distance=distance,
                next_value=self._column[index + 1],
            )
            for distance, index in sorted(found)
        ]

    def _notes(self) -> list[Note]:
        model, origin, notes = self._model, self._origin, {}
        if model.samples_analogues and (local := model.forecaster.first.local):
            notes["analogues_sampled"] = (
                f"Analogues were sought in a seeded sample of {len(local.library.past):,} rows."
            )
        if blank := self._end - 1 - origin:
            when = "" if (time := self._time(origin)) is None else f" ({time})"
            notes["starts_early"] = (
                f"The last value is at index {origin}{when}, so the forecast starts there. The "
                f"blank steps after it ({blank:,}) count towards `horizon`."
            )
        terms = model.recipe.selected
        early = [term for term in terms if origin + term.offset < self._now.starts[0]]
        missing = model.gaps.missing(self._now, terms)[0]
        if lacking := {*early, *(term for term, gap in zip(terms, missing, strict=True) if gap)}:
            effect = "may be too narrow" if early else "allow for that"
            notes["terms_filled"] = (
                f"Where the forecast starts, {format_embedding(embedding_of(lacking))} had no "
                f"usable value and was estimated. The intervals {effect}."
            )
        if (wild := np.flatnonzero(model.wild)).size:
            notes["wild_values"] = (
                f"Values far outside the rest were treated as gaps: {wild.size:,} in all, the "
                f"first at index {wild[0]}."
            )
        return [Note(code=code, message=message) for code, message in notes.items()]
