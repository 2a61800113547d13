"""Fits each group alone, and all of them together, and merges their forecasts into one result."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from lagsift.analyses.forecast.components.decomposition import LARGEST_LOGARITHM
from lagsift.analyses.forecast.fits import GroupFit, GroupFitter
from lagsift.analyses.forecast.pooling import PooledFit, Pooling
from lagsift.analyses.forecast.schema import ForecastResult, ForecastSettings
from lagsift.analyses.forecast.tables import Forecasts, Tables
from lagsift.analyses.forecast.tasks import FEWEST_VALUES, Part, Tasks
from lagsift.analyses.run import Analysis
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import Note, embedding_of
from lagsift.errors import Refused
from lagsift.series.rows import terms_of
from lagsift.series.transform import takes_logarithm

Partial = tuple[list[GroupFit], list[PooledFit]]


class ForecastAnalysis(Analysis[ForecastSettings, Part, Partial]):
    partial_type = Partial

    def prepare(self, parallel_map: ParallelMap) -> None:
        own = self.settings
        self._tasks = Tasks(
            self.series, own.target, own.holdout, own.horizon, len(own.levels), own.group
        )
        self._parts = self._tasks.parts()

    def parts(self) -> dict[Part, float]:
        return self._parts

    def run_part(self, part: Part, parallel_map: ParallelMap) -> Partial:
        settings, tasks = self.settings, self._tasks
        if part.cutoff is not None:
            is_open = settings.method == "auto" and settings.max_terms and not settings.transform
            pooling = Pooling(settings, self.series, tasks, parallel_map)
            pooled = pooling.fit(part.backtest, part.cutoff) if is_open else None
            return [], [pooled] if pooled else []
        ends, fitted = tasks.ends(part.backtest), tasks.fitted(part.backtest)

        def fit(group: int, parallel_map: ParallelMap) -> GroupFit:
            fitter = GroupFitter(
                settings, self.series, group, int(ends[group]), tasks.thorough[group]
            )
            task = fitter.backtest if part.backtest else fitter.forecast
            return task(tasks.origins(group, part.backtest), parallel_map)

        groups = [g for g in part.groups if fitted[g] and tasks.origins(g, part.backtest).size]
        if len(groups) == 1:
            return [fit(groups[0], parallel_map)], []
        return list(parallel_map(lambda group: fit(group, map), groups)), []

    def merge(self, partials: list[Partial]) -> ForecastResult:
        fits, tests = (self._forecasts(partials, backtest) for backtest in (False, True))
        tables, own = Tables(self.settings, self.series), [each.fit for each in fits]
        bounds = {self._bounds(fit) for fit in own}
        resolved = {
            "seasons": self.settings.seasons
            or sorted({*chain.from_iterable(fit.details.seasons for fit in own)}),
            "bounds": [*bounds.pop()] if len(bounds) == 1 else None,
            "validated_steps": min(fit.details.validated_steps for fit in own),
        }
        skipped = self._skipped()
        return ForecastResult(
            settings=self.settings.model_copy(update=resolved),
            notes=[*self.plan.notes, *self._notes(own, len(skipped))],
            embedding=embedding_of(
                {term for fit in own for term in terms_of(fit.details.embedding)}
            ),
            skipped=skipped,
            **tables.of_forecasts(fits),
            **tables.of_backtests(tests),
        )

    def _forecasts(self, partials: list[Partial], backtest: bool) -> list[Forecasts]:
        kept = [
            own
            for part, own in zip(self._parts, partials, strict=True)
            if part.backtest == backtest
        ]
        fits = {fit.group: fit for own, _ in kept for fit in own}
        for pooled in (pooled for _, own in kept for pooled in own):
            pooled.join(fits)
        return [
            Forecasts(
                fit,
                self._tasks.origins(group, backtest),
                self._final(fit, fit.values),
                self._final(fit, fit.values[..., None, None] + fit.offsets),
                self._final(fit, fit.linear),
            )
            for group, fit in fits.items()
        ]

    def _bounds(self, fit: GroupFit) -> tuple[float | None, ...]:
        return tuple(self.settings.bounds or (0.0 if fit.never_negative else None, None))

    def _final(self, fit: GroupFit, values: Floats) -> Floats:
        if takes_logarithm(self.settings.transform):
            if values.max(initial=0) > LARGEST_LOGARITHM:
                raise Refused(
                    "forecast_overflows",
                    "The forecast or its interval grows past 1e150. Lower `horizon`, or forecast "
                    "the logarithms themselves.",
                )
            values = np.exp(values)
        lower, upper = self._bounds(fit)
        return np.clip(values, lower, upper)

    def _skipped(self) -> list[dict[str, str | None]]:
        tasks, labels = self._tasks, self.series.group_labels
        counts = tasks.counts(backtest=False)
        return [
            {
                "group": labels[group] if labels else None,
                "code": "too_short",
                "detail": f"It has {counts[group]} values; a forecast needs {FEWEST_VALUES}.",
            }
            for group in np.flatnonzero(tasks.asked & ~tasks.wanted).tolist()
        ]

    def _notes(self, fits: list[GroupFit], skipped: int) -> Iterator[Note]:
        """Of several groups, one for each code, with the first as its example."""
        counts, examples, series = Counter[str](), dict[str, tuple[int, str]](), self.series
        for fit in fits:
            for code, text in fit.details.notes.items():
                counts[code] += 1
                examples.setdefault(code, (fit.group, text))
        for code, (group, text) in examples.items():
            if len(fits) > 1 and series.group_labels:
                label = series.group_labels[group]
                text = f"In {counts[code]:,} of {len(fits):,} groups, such as {label!r}: {text}"
            yield Note(code=code, message=text)
        if skipped:
            message = f"{skipped:,} of the groups could not be forecast, and are listed as skipped."
            yield Note(code="groups_skipped", message=message)
