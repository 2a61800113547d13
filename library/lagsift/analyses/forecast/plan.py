"""The plan for `forecast`. Nothing that a backtest takes from it depends on a held-out value."""

import numpy as np

from lagsift.analyses.candidates import Candidates, long_history
from lagsift.analyses.forecast.cost import Cost
from lagsift.analyses.forecast.schema import Forecast, ForecastSettings
from lagsift.analyses.forecast.tasks import MOST_ANALOGUES, Tasks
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
from lagsift.base.schema import Embedding, Note
from lagsift.base.text import joined
from lagsift.errors import Refused
from lagsift.series.rows import Term, rows_of, terms_of
from lagsift.series.scale import Scale
from lagsift.series.series import Series
from lagsift.series.transform import transformed

SHORT_HISTORY = 30
_DEFAULT_TERMS = 6
_FEWEST_FOR_LAGS = 30

_MOST_ROWS = 30_000
_MOST_GIVEN_TERMS = 50


def plan_forecast(spec: Forecast, series: Series) -> Plan[ForecastSettings]:
    target = _target(spec, series)
    listed = _listed(spec)
    tasks = Tasks(series, target, spec.holdout, spec.horizon, len(spec.levels), spec.group)
    by_lags = spec.method not in ("auto", "smoothing")
    tasks.require_some(spec.transform, by_lags)
    used = dict.fromkeys([target, *spec.inputs, *(listed or {})])
    known = _without_holdout(transformed(series, spec.transform, used), tasks)
    rows, scale = rows_of(known, [Term(target, 0), Term(target, 1)]), Scale.of(known.column(target))

    longest = int(tasks.lengths.max())
    history = max(min(affordable_history(longest, longest), long_history(spec.inputs)), 1)
    terms, notes = {target: [*range(1 - history, 1)]}, list[Note]()
    # Without these, a series too short or too plain for lags still gets smoothing.
    if listed is not None or spec.history or by_lags or (spec.inputs and rows.size >= MIN_ROWS):
        question = HistorySpec(
            kind=spec.kind, target=target, inputs=spec.inputs, history=spec.history
        )
        candidates = Candidates.resolve(known, question, listed, default_history=history)
        terms, notes = candidates.settings()["candidates"], candidates.notes
        if rows.size < MIN_ROWS:
            require_rows(known, [Term(target, 0), Term(target, 1)])
    varies = scale.spread and rows.size >= MIN_ROWS
    theiler = resolve_theiler(known, spec, target, scale, rows) if varies else 0
    _require_neighbours(spec, rows.size, theiler)

    sampled = resolve_sample(spec, longest, _MOST_ROWS)
    settings = ForecastSettings(
        **spec.model_dump(include=ForecastSettings.model_fields.keys() - _RESOLVED),
        theiler=theiler,
        target=target,
        inputs=[column for column in terms if column != target],
        history=1 - min(offsets[0] for offsets in terms.values()),
        default_history=listed is None and spec.history is None,
        candidates=terms,
        max_terms=None if spec.embedding else min(spec.max_terms or _DEFAULT_TERMS, MOST_TERMS),
        sampled_rows=sampled,
        pairs="sampled" if sampled else "all",
        validated_steps=spec.horizon,
        integer_groups=series.integer_groups,
        zone=series.timeline.zone if series.timeline else None,
    )
    if spec.embedding and settings.inputs and spec.horizon > longest // 4:
        raise Refused(
            "horizon_too_long",
            "With other columns in `embedding` each step is fitted directly, and this series is "
            f"long enough for {longest // 4}. Lower `horizon`, or leave out {settings.inputs}.",
        )
    cost = Cost(settings, series, tasks)
    return Plan(
        settings=settings,
        notes=notes + _notes(settings, series, tasks),
        scales={},
        work=cost.seconds(),
        memory=cost.memory(),
        less_work="Ask for a shorter `horizon` or `holdout`, or for fewer groups or terms.",
        parts=len(tasks.parts()),
        result_bytes=cost.result_bytes(),
    )


_RESOLVED = {"theiler", "target", "inputs", "history", "candidates", "max_terms", "pairs"}


def affordable_history(values: int, span: int) -> int:
    """Recent lags may cost a quarter of the steps, and long ones a fifth."""
    return max(span // 5, min(span // 4, SHORT_HISTORY)) if values >= _FEWEST_FOR_LAGS else 0


def _target(spec: Forecast, series: Series) -> str:
    for name in spec.known_inputs:
        series.column(name)
    others = [name for name in series.names if name not in spec.known_inputs]
    if "y" in others and any((own.name, own.role) == ("ds", "time") for own in series.roles):
        others = ["y"]  # As in the long tables of statsforecast and Prophet.
    target = resolve_target(series, spec.target or (others[0] if len(others) == 1 else None))
    if target in spec.known_inputs:
        raise Refused("conflicting_fields", f"The target, {target!r}, cannot be in `known_inputs`.")
    return target


def _listed(spec: Forecast) -> Embedding | None:
    own_terms = spec.embedding is not None or spec.method not in ("auto", "linear", "smoothing")
    if own_terms and (spec.seasons or spec.known_inputs):
        raise Refused(
            "conflicting_fields",
            "`seasons` and `known_inputs` go with the `method` auto, linear or smoothing, and "
            "with no `embedding`. Leave out one or the other.",
        )
    if spec.embedding is None:
        return spec.candidates
    if spec.history or spec.candidates is not None or spec.max_terms or spec.method == "smoothing":
        raise Refused(
            "conflicting_fields",
            "With an `embedding` there is no search and no smoothing. Leave out `history`, "
            "`candidates`, `max_terms` and that `method`, or leave out `embedding`.",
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


def _without_holdout(series: Series, tasks: Tasks) -> Series:
    """With groups on one clock, nothing after the first origin's time is kept in any of them."""
    ends = tasks.ends(backtest=True)
    if series.shared_clock is not None:
        ends = tasks.ends_by(min(tasks.cutoffs(backtest=True)))
    kept = np.arange(series.length) < ends.repeat(np.diff(series.group_bounds))
    bounds = np.unique(np.append(0, np.cumsum(ends - series.group_bounds[:-1])))
    return Series(series.names, series.values[:, kept], bounds)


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


def _notes(settings: ForecastSettings, series: Series, tasks: Tasks) -> list[Note]:
    notes = {}
    if settings.sampled_rows:
        notes["rows_sampled"] = (
            f"The fits take a seeded sample of {settings.sampled_rows:,} rows, and analogues are "
            f"sought in up to {MOST_ANALOGUES:,}, from the end of the series."
        )
    if (settings.holdout or 0) > tasks.most_origins:
        notes["backtest_thinned"] = (
            f"The backtest has {tasks.most_origins:,} origins, spread over the holdout."
        )
    after = np.arange(series.length) >= tasks.ends(False).repeat(np.diff(series.group_bounds))
    others = [
        name
        for name in (*series.names, *series.category_codes)
        if name not in settings.known_inputs
    ]
    if unused := [name for name in others if not np.isnan(series.column(name)[after]).all()]:
        notes["future_values_unused"] = (
            f"Rows after the last value of {settings.target} hold values of {joined(unused, 10)}, "
            "which are not used. If they are known ahead, list them in the option known_inputs."
        )
    return [Note(code=code, message=message) for code, message in notes.items()]
