"""What a result says of one group's fit: its models, seasons, inputs, analogues and notes."""

from collections import Counter
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from lagsift.analyses.forecast.forecaster import FEWEST_FOR_LAGS, Forecaster
from lagsift.analyses.forecast.models.analogues import Analogues
from lagsift.base.schema import Embedding, embedding_of
from lagsift.base.text import counted, joined, rounded
from lagsift.series.time_words import TimeWords

_USED = 0.05  # The least weight at which an input or a season is said to be used.
_CYCLES_TO_BE_CLOSED = 3


class Details(BaseModel):
    validated_steps: int = 0
    embedding: Embedding = {}
    seasons: list[float] = []
    closed: list[int] = []
    """The steps of the forecast, from 1, that never have a value."""
    models: dict[str, float] = {}
    """Their mean weights."""
    inputs: dict[str, list[int]] = {}
    """The steps, from 1, at which each is used."""
    analogues: list[tuple[float, int]] = []
    """Their distances, and their places in the whole series."""
    notes: dict[str, str] = {}


class Describer:
    def __init__(self, forecaster: Forecaster, start: int) -> None:
        """Of the forecast from its last known step. `start` is its first, in the whole series."""
        self._fit, self._start, self._known = forecaster, start, forecaster.validation.known
        self._settings, self._series = forecaster.settings, forecaster.series
        self._is_present = ~np.isnan(self._series.column(self._settings.target))

    def details(self) -> Details:
        settings = self._settings
        models, seasons = Counter[str](), Counter[tuple[str, float, bool]]()
        inputs = dict.fromkeys([*settings.known_inputs, *settings.inputs], np.zeros(1))
        for member, weights in self._fit.weights(self._known - 1):
            share = weights.sum() / weights.size
            models[member.name] += share
            seasons.update({(s.name, s.period, bool(s.day)): share for s in member.view.seasons})
            inputs |= {name: inputs[name] + weights for name in member.inputs}
        used = [season for season, weight in seasons.items() if weight > _USED]
        days, closed = [name for name, _, is_day in used if is_day], self._closed()
        return Details(
            validated_steps=self._fit.validation.steps,
            embedding=embedding_of(self._fit.selected),
            seasons=sorted({period for _, period, is_day in used if not is_day}),
            closed=closed,
            models=models,
            inputs={n: (1 + np.flatnonzero(own >= _USED)).tolist() for n, own in inputs.items()},
            analogues=self._analogues(),
            notes=self._notes_on_the_past(days) | self._notes_on_the_future(len(closed)),
        )

    def _closed(self) -> list[int]:
        ahead = self._known + np.arange(self._settings.horizon)
        present = self._is_present[: self._known]
        closed = np.zeros(ahead.size, np.bool_)
        for season in [] if present.all() else [*self._fit.seasons, *self._fit.suggested]:
            if not season.day and _CYCLES_TO_BE_CLOSED * season.period < self._known:
                phases = season.phases[: self._known]
                never = np.bincount(phases, present, season.phases.max() + 1) == 0
                # Scattered gaps can empty a phase by chance, but then few lie in such phases.
                if never[phases].sum() > np.count_nonzero(~present) / 5:
                    closed |= never[season.phases[ahead]]
        return list((1 + np.flatnonzero(closed)).tolist())

    def _analogues(self) -> list[tuple[float, int]]:
        fit, settings, validation = self._fit, self._settings, self._fit.validation
        few = len(validation.rows) < FEWEST_FOR_LAGS
        if few or not fit.selected or settings.method in ("linear", "smoothing"):
            return []
        if not (model := fit.lags.analogue_model):
            model = Analogues(fit.selected, "auto", settings.neighbors)
            model.fit(validation.training(fit.plain, 1), settings.theiler)
        library, origins = model.library, validation.origins_at(np.array([self._known - 1]))
        point = fit.plain.table.read(origins, library.terms)
        rows = library.neighbours(origins, point, model.count)[0]
        rows = rows[self._is_present[library.rows.steps[rows] + 1]]
        distances = np.abs(library.points[rows] - point).max(axis=1)
        places = self._start + library.rows.steps[rows]
        return sorted(zip(distances.tolist(), places.tolist(), strict=True))

    def _notes_on_the_past(self, days: list[str]) -> dict[str, str]:
        notes = {}
        fit, interventions = self._fit, self._fit.decomposition.interventions
        if (outliers := interventions.outliers[interventions.outliers < self._known]).size:
            notes["wild_values"] = (
                "Lone values that lie far out, and that nothing predicts, were treated as gaps: "
                f"{outliers.size:,} in all, the last {self._when(outliers[-1])}."
            )
        if since := interventions.latest_shift(self._known):
            size = interventions.shifts[since] - interventions.shifts[since - 1]
            is_added = fit.plain.form == "additive"
            moved = rounded(abs(size)) if is_added else f"{abs(np.expm1(size)):.0%}"
            notes["level_shift"] = (
                f"The level {'rose' if size > 0 else 'fell'} by about {moved} {self._when(since)}, "
                "and is taken to stay there."
            )
        if days:
            notes["calendar_effects"] = (
                f"Some days stand out, and the forecast repeats them. They go by {joined(days)}."
            )
        table = fit.plain.table
        lacking = [
            term
            for term in (fit.selected if table.has_gaps else [])
            if np.isnan(table.series.column(term.column)[max(self._known - 1 + term.offset, 0)])
        ]
        if lacking:
            notes["terms_filled"] = (
                "The forecast starts from values that are missing, and were estimated: "
                f"{self._words.terms(embedding_of(lacking))}."
            )
        return notes

    def _notes_on_the_future(self, closed: int) -> dict[str, str]:
        notes = {}
        settings, steps = self._settings, self._fit.validation.steps
        if (blank := self._series.length - self._known) and not settings.known_inputs:
            notes["starts_early"] = (
                f"The last value is {self._when(self._known - 1)}, so the forecast starts there. "
                f"The horizon counts the {counted(blank, 'blank step')} after it."
            )
        if closed:
            notes["closed_steps"] = (
                f"{closed:,} of the steps fall at times that never have a value. They are marked "
                "as closed, and hold only the series' level: do not add them up."
            )
        if steps < settings.horizon:
            notes["steps_not_validated"] = (
                f"The series is too short to measure errors more than {self._words.span(steps)} "
                "ahead. Later intervals widen as exponential smoothing's would."
            )
        last = self._known + settings.horizon - 1
        if short := [
            n for n in settings.known_inputs if np.isnan(self._series.column(n)[last:]).all()
        ]:
            notes["known_inputs_end"] = (
                f"The values of {joined(short)} end before the forecast does, and are used only as "
                "far as they go. Add final rows in which they are given and the target is blank."
            )
        return notes

    def _when(self, step: int) -> str:
        line = self._series.timeline
        return self._words.when(line.time_at(0, step)) if line else f"at index {self._start + step}"

    @cached_property
    def _words(self) -> TimeWords:
        return self._series.outline().words
