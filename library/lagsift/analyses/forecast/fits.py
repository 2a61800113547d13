"""One group, fitted alone: its forecasts as arrays, and what the result says of the fit."""

import base64
import io
from collections import Counter
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, PlainSerializer, PlainValidator

from lagsift.analyses.forecast.forecaster import FEWEST_FOR_LAGS, Forecaster
from lagsift.analyses.forecast.models.analogues import Analogues
from lagsift.analyses.forecast.models.linear import fit_linear
from lagsift.analyses.forecast.plan import MOST_ANALOGUES, SHORT_HISTORY
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.windows import lags_of
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import Embedding, embedding_of, format_embedding
from lagsift.series.series import Series

_USED = 0.05  # The least weight at which an input or a season is said to be used.
_CYCLES_TO_BE_CLOSED = 3


def _dumped(array: Floats) -> str:
    np.save(file := io.BytesIO(), array)
    return base64.b64encode(file.getvalue()).decode()


def _loaded(array: Any) -> Any:
    return np.load(io.BytesIO(base64.b64decode(array))) if isinstance(array, str) else array


Array = Annotated[Any, PlainValidator(_loaded), PlainSerializer(_dumped)]


class GroupFit(BaseModel):
    """Steps are places in the whole series. Under a transform, values may be logarithms."""

    group: int
    paths: Array
    """Origins by alternatives by steps: the forecast, then one with each drift."""
    offsets: Array
    """Origins by steps by levels by (lower, upper), from the forecast."""
    never_negative: bool
    linear: Array = np.empty(0)
    """The baseline autoregression's paths, in a backtest."""
    season: int | None = None
    """The period of the seasonal naive baseline."""
    validated_steps: int = 0
    embedding: Embedding = {}
    seasons: list[float] = []
    closed: list[int] = []
    """The steps of the forecast, from 1, that never have a value."""
    models: dict[str, float] = {}
    inputs: dict[str, list[int]] = {}
    analogues: list[tuple[float, int]] = []
    """Their distances and steps."""
    notes: dict[str, str] = {}


class GroupFitter:
    def __init__(self, settings: ForecastSettings, series: Series, group: int, end: int) -> None:
        """The fit learns from the group's steps before `end`."""
        first, last = series.group_bounds[group : group + 2].tolist()
        present = np.flatnonzero(~np.isnan(series.column(settings.target)[first:end]))
        earliest = end - max(MOST_ANALOGUES, 2 * settings.history)
        self._start = start = first + int(
            present[min(present.searchsorted(earliest - first), present.size - 3)]
        )
        line = series.timeline
        self._series = replace(
            series,
            values=series.values[:, start:last],
            group_bounds=np.array([0, last - start]),
            timeline=line
            and replace(line, starts=(line.starts[group] + (start - first) * line.step,)),
            category_codes={
                name: codes[start:last] for name, codes in series.category_codes.items()
            },
        )
        self._settings, self._group, self._known = settings, group, end - start
        self._values = self._series.column(settings.target)[: self._known]

    def forecast(self, origins: Ints, thorough: bool, parallel_map: ParallelMap) -> GroupFit:
        self._fit = Forecaster(self._settings, thorough).fit(
            self._series, self._known, parallel_map
        )
        self._origins = origins - self._start
        values, bounds = self._fit.predict(self._origins)
        return GroupFit(
            group=self._group,
            paths=np.stack([values, *self._fit.with_each_drift(self._origins, values)], axis=1),
            offsets=bounds - values[..., None, None],
            never_negative=np.nanmin(self._values) >= 0,
        )

    def baselines(self) -> dict[str, Any]:
        """The fields of a backtest's `GroupFit`."""
        fit, validation = self._fit, self._fit.validation
        terms = lags_of(
            self._settings.target, int(np.clip(len(validation.rows) // 3, 1, SHORT_HISTORY))
        )
        models = fit_linear(validation.training(fit.plain, 1), terms, ())
        best = validation.best(validation.member("", model, fit.plain, 0) for model in models)
        origins = validation.origins_at(self._origins)

        def error(period: int) -> float:
            changes = np.abs(self._values[period:] - self._values[:-period])
            return float(np.nanmean(changes)) if np.isfinite(changes).any() else np.inf

        periods = [round(s.period) for s in [*fit.seasons, *fit.suggested] if not s.day]
        return {
            "linear": validation.forecast(best.model, fit.plain, origins, self._settings.horizon),
            "season": min((p for p in periods if p < self._known), key=error, default=None),
        }

    def details(self) -> dict[str, Any]:
        """The fields of a forecast's `GroupFit`."""
        fit, settings = self._fit, self._settings
        models, inputs = (
            Counter[str](),
            dict.fromkeys([*settings.known_inputs, *settings.inputs], np.zeros(1)),
        )
        seasons = Counter[tuple[str, float, bool]]()
        for member, weights in fit.weights(int(self._origins[0])):
            models[member.name] += weights.mean()
            seasons.update(
                {(s.name, s.period, bool(s.day)): weights.mean() for s in member.view.seasons}
            )
            inputs |= {name: inputs[name] + weights for name in member.inputs}
        used = [season for season, weight in seasons.items() if weight > _USED]
        return {
            "validated_steps": fit.validation.steps,
            "embedding": embedding_of(fit.selected),
            "seasons": sorted({period for _, period, is_day in used if not is_day}),
            "closed": self._closed(),
            "models": dict(models),
            "inputs": {
                name: (1 + np.flatnonzero(own >= _USED)).tolist() for name, own in inputs.items()
            },
            "analogues": self._analogues(),
            "notes": self._notes([name for name, _, is_day in used if is_day]),
        }

    def _closed(self) -> list[int]:
        ahead, present = self._known + np.arange(self._settings.horizon), ~np.isnan(self._values)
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
        fit = self._fit
        few = len(fit.validation.rows) < FEWEST_FOR_LAGS
        if few or not fit.selected or self._settings.method in ("linear", "smoothing"):
            return []
        model = fit.lags.analogue_model or Analogues(
            fit.selected, "auto", self._settings.neighbors
        ).fit(fit.validation.training(fit.plain, 1), self._settings.theiler)
        library, origins = model.library, fit.validation.origins_at(self._origins)
        point = fit.plain.table.read(origins, library.terms)
        rows = library.neighbours(origins, point, model.count)[0]
        distances, steps = (
            np.abs(library.points[rows] - point).max(axis=1),
            library.rows.steps[rows],
        )
        found = zip(distances.tolist(), (self._start + steps).tolist(), strict=True)
        return sorted(
            pair for pair in found if not np.isnan(self._values[pair[1] + 1 - self._start])
        )

    def _notes(self, days: list[str]) -> dict[str, str]:
        fit, settings, notes = self._fit, self._settings, {}
        shifts, outliers = fit.decomposition.interventions
        if (outliers := outliers[outliers < self._known]).size:
            notes["wild_values"] = (
                "Lone values that lie far out, and that nothing predicts, were treated as gaps: "
                f"{outliers.size:,} in all, the last at index {self._start + outliers[-1]}."
            )
        if since := fit.decomposition.interventions.latest_shift(self._known):
            size = shifts[since] - shifts[since - 1]
            moved = f"{size:+.3g}" if fit.plain.form == "additive" else f"{np.expm1(size):+.0%}"
            notes["level_shift"] = (
                f"The level jumped by about {moved} at index {self._start + since}, and is "
                "taken to stay."
            )
        if days:
            notes["calendar_effects"] = (
                f"Some days stand out, and are forecast to again: by {', '.join(days)}."
            )
        if fit.selected and fit.plain.table.has_gaps:
            steps = self._known - 1 + np.array([term.offset for term in fit.selected])
            values = fit.plain.table.series.values[
                fit.plain.table.places(fit.selected)[:, 0], steps.clip(0)
            ]
            if lacking := [
                term for term, gap in zip(fit.selected, np.isnan(values), strict=True) if gap
            ]:
                notes["terms_filled"] = (
                    f"Where the forecast starts, {format_embedding(embedding_of(lacking))} had no "
                    "value and was estimated."
                )
        if fit.validation.steps < settings.horizon:
            notes["steps_not_validated"] = (
                f"The series is too short to measure errors beyond step {fit.validation.steps}. "
                "Later intervals widen as exponential smoothing's would."
            )
        if short := [
            name
            for name in settings.known_inputs
            if np.isnan(self._series.column(name)[self._known + settings.horizon - 1 :]).all()
        ]:
            notes["known_inputs_end"] = (
                f"{short} are not given up to step {settings.horizon}, and are used only as far as "
                "they are. Add final rows in which they have values and the target is blank."
            )
        return notes
