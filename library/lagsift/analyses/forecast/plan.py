"""The plan for `forecast`. Nothing in it depends on a held-out value."""

from dataclasses import replace

import numpy as np

from lagsift.analyses.candidates import Candidates, long_history
from lagsift.analyses.forecast.schema import Forecast, ForecastSettings
from lagsift.analyses.lag_selection.plan import MOST_TERMS
from lagsift.analyses.plan import (
    MIN_ROWS,
    Plan,
    require_rows,
    resolve_sample,
    resolve_target,
    resolve_theiler,
)
from lagsift.analyses.schema import HistorySpec
from lagsift.base.arrays import Ints
from lagsift.base.schema import Embedding, Note
from lagsift.errors import Refused
from lagsift.series.rows import Term, group_range, terms_of
from lagsift.series.series import Series
from lagsift.series.transform import takes_difference, transformed

SHORT_HISTORY = 30
SEARCHED_ROWS = 3000
"""Of lag selection. What this many rows cannot show, the models of many terms pick up."""
MOST_SHIFTS = 12
"""For this many steps after the first, the terms of other columns move with the step."""
DRAWS = 16
"""How often a forecast from just after a gap is repeated, for each measure of the gap's cost."""

_DEFAULT_TERMS = 6
_MOST_GIVEN_TERMS = 50
_MOST_ROWS = 30_000
_MOST_ANALOGUES = 1_000_000
_MOST_DIRECT_FUTURES = 4_000_000
_QUICKLY_SEARCHED_TERMS = 8  # With more, a search visits much of the tree.
_TRIAL_FORECASTS = 30_000
_TRIAL_ORIGINS = 200, 4000  # The fewest and the most.
_MOST_PREDICTIONS = 50_000
_MOST_INTERVALS = 100_000
_SECONDS = {
    "auto": (3e-5, 1.5e-5),
    "linear": (1e-5, 2e-6),
    "local_linear": (2e-6, 1e-5),
    "local_constant": (2e-6, 8e-6),
}
"""To fit a row, and to forecast a step."""
_ERRORS_FOR_EACH_STEP = 4  # The errors of nearby origins overlap, so far steps need more.


def plan_forecast(spec: Forecast, series: Series) -> Plan[ForecastSettings]:
    target = resolve_target(series, spec.target)
    listed = _listed(spec)
    used = dict.fromkeys([target, *spec.inputs, *(listed or {})])
    split = _split(spec, series)
    known = head(transformed(series, spec.transform, used), split)
    rows, reach = learning_rows(known, target)

    history = spec.history or (None if listed else _default_history(spec, reach))
    question = HistorySpec(kind=spec.kind, target=target, inputs=spec.inputs, history=history)
    candidates = Candidates.resolve(known, question, listed)
    fields = candidates.settings()
    rows = rows[reach >= fields["history"] - 1]
    if rows.size < MIN_ROWS:
        raise Refused(
            "too_few_rows",
            f"Only {rows.size} rows have {fields['history']} steps behind them; a forecast needs "
            f"at least {MIN_ROWS}. Ask for more recent terms, or send a longer series.",
        )
    theiler = resolve_theiler(known, spec, target, candidates.scales[target], rows)
    _require_neighbours(spec, rows.size, theiler)

    settings = ForecastSettings(
        theiler=theiler,
        seed=spec.seed,
        transform=spec.transform,
        target=target,
        horizon=spec.horizon,
        levels=spec.levels,
        holdout=spec.holdout,
        group=_group(spec, series, target),
        method=spec.method,
        neighbors=spec.neighbors,
        inputs=fields["inputs"],
        history=fields["history"],
        candidates=fields["candidates"],
        max_terms=None if spec.embedding else min(spec.max_terms or _DEFAULT_TERMS, MOST_TERMS),
        sampled_rows=(sampled := resolve_sample(spec, rows.size, _MOST_ROWS)),
        pairs="sampled" if sampled else "all",
        validated_steps=_validated_steps(spec, known, rows, fields["inputs"]),
    )
    gaps = sum(float(np.isnan(known.column(name)).mean()) for name in candidates.scales)
    return Plan(
        settings=settings,
        notes=candidates.notes + _notes(settings, rows.size),
        scales=candidates.scales,
        work=_seconds(settings, series.length, rows.size, gaps),
        less_work="Ask for a shorter `horizon` or `holdout`, or for fewer terms.",
    )


def head(series: Series, length: int) -> Series:
    bounds = np.append(series.group_bounds[series.group_bounds < length], length)
    return replace(series, values=series.values[:, :length], group_bounds=bounds)


def learning_rows(known: Series, target: str) -> tuple[Ints, Ints]:
    """The steps that have a value and a next value, and how far back the values go from each."""
    rows = require_rows(known, [Term(target, 0), Term(target, 1)])
    return rows, rows - run_starts(known, target, rows)


def run_starts(series: Series, column: str, steps: Ints) -> Ints:
    """For each step, where its group's values begin. No term reaches further back than that."""
    present = np.append(np.flatnonzero(~np.isnan(series.column(column))), series.length)
    starts: Ints = np.minimum(present[present.searchsorted(group_range(series, steps)[0])], steps)
    return starts


def trial_size(steps: int) -> int:
    """The most origins whose errors weigh the models and size the intervals."""
    return int(np.clip(_TRIAL_FORECASTS // steps, *_TRIAL_ORIGINS))


def library_sizes(settings: ForecastSettings, terms: int) -> tuple[int, int]:
    """The most rows that local models search, for the first step and directly for later ones.

    Both are 0 where they need no rows but those of the other fits.
    """
    if not settings.sampled_rows or not terms or settings.method == "linear":
        return 0, 0
    first = max(_MOST_ANALOGUES >> max(terms - _QUICKLY_SEARCHED_TERMS, 0), _MOST_ROWS)
    steps = settings.validated_steps
    return first, min(first, _MOST_DIRECT_FUTURES // steps) if steps > 1 else 0


def backtest_size(settings: ForecastSettings) -> int:
    """The most origins that a backtest may have, so that its result stays small."""
    return min(_MOST_PREDICTIONS, _MOST_INTERVALS // len(settings.levels)) // settings.horizon


def _listed(spec: Forecast) -> Embedding | None:
    if spec.embedding is None:
        return spec.candidates
    if spec.history or spec.candidates is not None or spec.max_terms:
        raise Refused(
            "conflicting_fields",
            "With an `embedding` there is no search. Leave out `history`, `candidates` and "
            "`max_terms`, or leave out `embedding`.",
        )
    if unlisted := [column for column in spec.inputs if column not in spec.embedding]:
        raise Refused(
            "conflicting_fields",
            f"`embedding` has no term of the inputs {unlisted}. Add their offsets to it, or leave "
            "out `inputs`.",
        )
    if not 0 < (count := len(terms_of(spec.embedding))) <= _MOST_GIVEN_TERMS:
        raise Refused(
            "too_many_terms" if count else "no_candidates",
            f"`embedding` has {count} terms; it may have 1 to {_MOST_GIVEN_TERMS}. Leave it out to "
            "have them chosen.",
        )
    return spec.embedding


def _split(spec: Forecast, series: Series) -> int:
    """How many values come before the holdout."""
    holdout = spec.holdout or 0
    needed = holdout + MIN_ROWS + 1 + takes_difference(spec.transform)
    if series.length < needed:
        raise Refused(
            "too_short",
            f"The series has {series.length} values, too short: this forecast needs at least "
            f"{needed}. Send a longer series{', or lower `holdout`' if holdout else ''}.",
        )
    return series.length - holdout


def _default_history(spec: Forecast, reach: Ints) -> int:
    """Recent lags may cost a third of the rows, and long ones a fifth."""
    reach = np.sort(reach)
    affordable = max(reach[reach.size // 5], min(reach[reach.size // 3], SHORT_HISTORY - 1))
    history = 1 + int(min(affordable, reach[-MIN_ROWS]))
    return min(history, long_history(spec.inputs))


def _require_neighbours(spec: Forecast, rows: int, theiler: int) -> None:
    if theiler > rows // 10:
        raise Refused(
            "theiler_too_wide",
            f"A Theiler window of {theiler} is over a tenth of the {rows} rows. Lower `theiler`, "
            "or leave it at `auto`.",
        )
    if (spec.neighbors or 0) > rows // 4:
        raise Refused(
            "too_many_neighbors",
            f"{spec.neighbors} neighbours are over a quarter of the {rows} rows. Lower "
            "`neighbors`, or leave it out.",
        )


def _group(spec: Forecast, series: Series, target: str) -> str | None:
    labels = series.group_labels
    if spec.group is not None and spec.group not in labels:
        choices = f"Choose from {list(labels[:20])}" if labels else "It is one run: leave it out"
        raise Refused("unknown_group", f"The series has no group {spec.group!r}. {choices}.")
    group = len(series.group_bounds) - 2 if spec.group is None else labels.index(spec.group)
    if np.isnan(series.column(target)[slice(*series.group_bounds[group : group + 2])]).all():
        raise Refused(
            "empty_group", f"The group to continue has no value of {target!r}. Set another `group`."
        )
    return labels[group] if labels else None


def _validated_steps(spec: Forecast, known: Series, rows: Ints, inputs: list[str]) -> int:
    """The steps that at least half of the rows have ahead of them, and enough in number."""
    room = np.sort(group_range(known, rows)[1] - 1 - rows)
    steps = np.arange(1, spec.horizon + 1)
    needed = np.maximum(_ERRORS_FOR_EACH_STEP * steps, max(MIN_ROWS, rows.size // 2))
    validated = int(np.count_nonzero(rows.size - room.searchsorted(steps) >= needed))
    if inputs and validated < spec.horizon:
        raise Refused(
            "horizon_too_long",
            f"With other columns each step is fitted directly, and this series is long enough for "
            f"{validated}. Lower `horizon`, leave out {inputs}, or send a longer series.",
        )
    return validated


def _notes(settings: ForecastSettings, rows: int) -> list[Note]:
    notes = []
    if settings.sampled_rows:
        but = "" if settings.method == "linear" else ", except in the search for analogues"
        message = f"A seeded sample of {settings.sampled_rows:,} of {rows:,} rows was used{but}."
        notes.append(Note(code="rows_sampled", message=message))
    if (settings.holdout or 0) > (most := backtest_size(settings)):
        message = f"The backtest starts from {most:,} origins, spread evenly over the holdout."
        notes.append(Note(code="backtest_thinned", message=message))
    if settings.validated_steps < settings.horizon:
        message = (
            f"The series is too short to measure errors beyond step {settings.validated_steps}. "
            "Later intervals widen as a linear model's would, and may be too narrow."
        )
        notes.append(Note(code="steps_not_validated", message=message))
    return notes


def _seconds(settings: ForecastSettings, length: int, all_rows: int, gaps: float) -> float:
    rows = settings.sampled_rows or all_rows
    candidates, steps = sum(map(len, settings.candidates.values())), settings.validated_steps
    search = min(rows, SEARCHED_ROWS) * (5e-5 + 5e-8 * candidates) if settings.max_terms else 0.0
    fits = min(steps, 1 + MOST_SHIFTS if settings.inputs else 2)
    held_out = min(settings.holdout or 0, backtest_size(settings)) * settings.horizon
    forecasts = min(rows, trial_size(steps)) * (steps + fits) + held_out
    fitting, forecasting = _SECONDS[settings.method]
    if settings.max_terms is None and settings.method != "linear":
        forecasting += 1.5e-10 * (settings.neighbors or 64) * candidates**2
    terms = min(settings.max_terms, _DEFAULT_TERMS) if settings.max_terms else candidates
    first, later = (min(size, all_rows) for size in library_sizes(settings, terms))
    search += 8e-7 * (first + later * (fits - 1)) + 2e-5 * forecasts * first / _MOST_ANALOGUES
    reading = 2e-7 * length * (1 + len(settings.inputs))
    forecasts += int(2 * DRAWS * held_out * min(SHORT_HISTORY * gaps, 1))
    models = fitting * rows * fits + forecasting * forecasts
    return 0.02 + reading + search + models + 1e-3 * settings.horizon + 1e-5 * held_out
