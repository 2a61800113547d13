"""What a forecast costs in time, memory and the size of its result.

The constants are fitted to `benchmarks/estimates.py`. Kernels are fitted only to a series that
proves nonlinear, which no plan can know, so they are counted at a third of their cost.
"""

from dataclasses import dataclass

import numpy as np

from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.tasks import MOST_ANALOGUES, Tasks
from lagsift.analyses.plan import OBJECTS_OVER_JSON, SMALL_RESULT_BYTES
from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.series.series import Series

_MOST_RESULT_ROWS = 5_000_000
_ROW_BYTES, _INTERVAL_BYTES = 150, 75


@dataclass
class Cost:
    settings: ForecastSettings
    series: Series
    tasks: Tasks

    def __post_init__(self) -> None:
        settings, tasks = self.settings, self.tasks
        self._lengths = tasks.lengths[tasks.wanted]
        self._rows = np.minimum(self._lengths, settings.sampled_rows or np.inf)
        self._searched = np.minimum(self._rows / 2400, 1) * tasks.thorough[tasks.wanted]
        """How near each group is to the rows that selection and pilot fits take."""
        self._held_out = min(settings.holdout or 0, tasks.most_origins)

    def seconds(self) -> float:
        settings, fits, lengths = self.settings, self._seconds_of_fits(), self._lengths
        validated = min(32, max(20_000 / lengths.mean(), 4), lengths.size)
        pooled = self.tasks.pools * (validated * fits.mean() + 2e-5 * min(lengths.sum(), 80_000))
        forecasts = lengths.size * (1 + self._held_out) * settings.horizon
        # The forecast from an origin after a gap is simulated from others too.
        repeats = 1 + 15 * (self.tasks.counts(False)[self.tasks.wanted] < lengths).mean()
        each = 1.5e-5 + repeats * (
            1e-5 * (settings.method == "auto") + self._seconds_of_analogues()
        )
        return float((fits.sum() + pooled) * (1 + bool(self._held_out)) + each * forecasts)

    def memory(self) -> float:
        longest, settings = int(self._lengths.max()), self.settings
        steps = 200 * min(longest, MOST_ANALOGUES) * (1 + len(settings.inputs) / 4)
        models = self._searched.max() * (
            1e8 * (settings.method != "smoothing") + 1e5 * settings.horizon
        )
        regressors = 1000 * len(settings.known_inputs[:10]) * min(longest, MOST_ANALOGUES)
        rest = 40 * self.series.length + OBJECTS_OVER_JSON * self.result_bytes()
        return float(steps + models + regressors + rest)

    def result_bytes(self) -> int:
        settings, groups = self.settings, self._lengths.size
        rows = groups * settings.horizon * (1 + self._held_out + 2 * bool(self._held_out))
        if rows > _MOST_RESULT_ROWS:
            raise Refused(
                "too_large",
                f"{groups:,} groups by {settings.horizon} steps make {rows:,} rows; the limit is "
                f"{_MOST_RESULT_ROWS:,}. Lower `horizon`, or send fewer groups at a time.",
            )
        label = max((len(label.encode()) for label in self.series.group_labels), default=0)
        each_group = 8 + len(settings.inputs) + len(settings.known_inputs)
        short_rows = self.tasks.wanted.size * each_group + min(groups, 8) * 8 * settings.horizon
        row_bytes = _ROW_BYTES + label + _INTERVAL_BYTES * len(settings.levels)
        return SMALL_RESULT_BYTES + short_rows * (80 + label) + rows * row_bytes

    def _seconds_of_fits(self) -> Floats:
        settings, method, rows = self.settings, self.settings.method, self._rows
        is_given = settings.max_terms is None
        seconds: Floats = 0.008 + 1e-6 * np.minimum(self._lengths, MOST_ANALOGUES)
        seconds += 1e-4 * rows * bool(settings.known_inputs)
        if not is_given:
            seconds += 1e-5 * np.minimum(rows, 8000)
        if not is_given and (method != "smoothing" or settings.inputs):
            seconds += 0.15 * self._searched * (1 + bool(settings.inputs))
        if method in ("auto", "linear"):
            lags = np.minimum(self._lengths / 5, len(settings.candidates.get(settings.target, ())))
            seconds += lags / 400 * (0.15 + 1e-5 * rows) * (1 + settings.horizon / 500)
        if method in ("auto", "kernel_ridge"):
            seconds += 0.95 * self._searched**1.5 * (1 + settings.horizon / 500)
        validated = np.minimum(rows, 1200) * min(settings.horizon, max(20, settings.horizon / 4))
        seconds += validated * self._seconds_of_analogues()
        return seconds

    def _seconds_of_analogues(self) -> float:
        """For one step from one origin. With many terms, a search reads nearly every row."""
        settings = self.settings
        if not settings.method.startswith("local"):
            return 0.0
        terms = settings.max_terms or sum(map(len, settings.candidates.values()))
        fit = (settings.neighbors or 64) * (
            terms**2 / 2 if settings.method == "local_linear" else 1
        )
        search = min(float(self._lengths.max()), 30 * 2.0**terms) * terms / 10
        return 2e-6 + 1e-9 * (fit + search)
