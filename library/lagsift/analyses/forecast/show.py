"""The answer of `forecast` in words, and its tables."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import geometric_mean
from typing import Any

from lagsift.analyses.forecast.schema import BacktestRow, ForecastResult, ForecastRow
from lagsift.base.schema import format_embedding
from lagsift.show.tables import Table, cell, rounded, table_of
from lagsift.show.view import View

BASELINES = {
    "persistence_rmse": "the latest value",
    "seasonal_naive_rmse": "the value a season before",
    "linear_rmse": "a linear autoregression",
}

_MODELS = {
    "smoothing": "exponential smoothing",
    "theta": "the Theta method",
    "linear": "a linear autoregression",
    "kernel": "kernel ridge regression",
    "local": "analogues",
    "pooled": "a model of all the groups",
}
_WORTH_NAMING = 0.4  # Of the largest weight.
_TIE = 0.02  # Errors this close are said to be alike.
_MOST_ROWS = 1000
_value = partial(cell, digits=6)


def _sentences(result: ForecastResult) -> Iterator[str]:
    target, groups = result.settings.target, [*dict.fromkeys(row.group for row in result.forecast)]
    own = [row for row in result.forecast[: result.settings.horizon] if not row.closed]
    first, last = (own or result.forecast)[0], (own or result.forecast)[-1]
    if groups[1:]:
        yield f"Each of {len(groups):,} groups is forecast."
    whose = "" if groups[0] is None else f" for {groups[0]}"
    yield f"The next value of {target}{whose} is {_described(first)}."
    if last is not first:
        yield f"After {last.step} steps it is {_described(last)}."
    yield from _reasons(result)
    if result.backtest:
        yield from _verdict(result)


def _reasons(result: ForecastResult) -> Iterator[str]:
    shares, settings = defaultdict[str, float](float), result.settings
    for row in result.models:
        shares[row.model.partition("_")[0]] += row.weight
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)
    named = [_MODELS[n] for n in ranked if shares[n] >= _WORTH_NAMING * shares[ranked[0]]][:3]
    if named:
        seasons = _listed([f"{period:g}" for period in settings.seasons or []][:4])
        seasons = seasons and f", with a season of {seasons} steps"
        yield f"It comes mainly from {_listed(named)}{seasons}."
    if settings.max_terms is None:
        yield f"That uses {format_embedding(result.embedding)}, as given."
    elif result.embedding and len(result.forecast) == settings.horizon:
        yield f"The past values that stand out are {format_embedding(result.embedding)}."
    used = {row.column: None for row in result.inputs if row.steps}
    if used:
        yield f"It draws on {_listed([*used])}."
    if unused := [*{row.column: None for row in result.inputs if row.column not in used}]:
        yield f"It gains nothing from {_listed(unused)}."


def _verdict(result: ForecastResult) -> Iterator[str]:
    """Over the whole horizon; and over several groups, by the geometric mean of their ratios."""
    groups = defaultdict(list)
    for row in result.backtest:
        groups[row.group].append(row)
    count, steps = (
        len({row.index for row in result.predictions}),
        max(r.step for r in result.backtest),
    )
    over = f"over steps 1 to {steps}" if steps > 1 else "at step 1"
    size = "" if len(groups) > 1 else f" was {rounded(_rmse(result.backtest, 'rmse'))}, which"
    outcomes = defaultdict(list)
    for field, name in BASELINES.items():
        pairs = [
            (_rmse(own, "rmse"), _rmse(own, field))
            for own in groups.values()
            if vars(own[0]).get(field) is not None
        ]
        if pairs:
            ratio = geometric_mean((ours + 1e-300) / (theirs + 1e-300) for ours, theirs in pairs)
            outcome = "beat" if ratio < 1 - _TIE else "lost to" if ratio > 1 + _TIE else "tied with"
            outcomes[outcome].append(
                f"{name} ({rounded(ratio, 2)} of its error)" if outcome != "tied with" else name
            )
    told = "; and ".join(f"{outcome} {_listed(names)}" for outcome, names in outcomes.items())
    yield f"On {count:,} held-out values, the RMS error {over}{size} {told}."


def _rmse(rows: Sequence[BacktestRow], field: str) -> float:
    sizes = (getattr(row, field) * math.sqrt(row.count) for row in rows)
    return math.hypot(*sizes) / math.sqrt(sum(row.count for row in rows))


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _described(row: ForecastRow) -> str:
    """With as many digits as tell the bounds apart."""
    when = "" if row.time is None else f" at {row.time}"
    widest = row.intervals[-1]
    sharpness = abs(row.value) / (widest.upper - widest.lower or math.inf)
    digits = 3 + math.ceil(math.log10(min(max(sharpness, 1), 1e12)))
    value, lower, upper = (rounded(x, digits) for x in (row.value, widest.lower, widest.upper))
    return f"about {value}{when} ({widest.level:g}% interval {lower} to {upper})"


_TABLES = {
    "forecast": (
        "The forecast",
        {"step": "step", "time": "time", "value": "forecast", "intervals": "{level} interval"},
    ),
    "backtest": (
        "The RMS errors on the held-out values, and how many fell in each interval",
        {
            "step": "step",
            "count": "values",
            "rmse": "backtest RMSE",
            "linear_rmse": "linear",
            "seasonal_naive_rmse": "seasonal naive",
            "persistence_rmse": "persistence",
            "coverage": "in {level}",
        },
    ),
    "skipped": ("The groups that were not forecast", {"detail": "why"}),
}
_FORMATS: dict[str, Callable[[Any], str]] = {
    "value": _value,
    "intervals": lambda interval: f"{_value(interval.lower)} to {_value(interval.upper)}",
    "coverage": lambda coverage: f"{coverage.covered:.0f}%",
}


def _tables(result: ForecastResult) -> list[Table]:
    tables = []
    for name, (caption, headings) in _TABLES.items():
        if rows := [row for row in getattr(result, name) if not getattr(row, "closed", False)]:
            caption += f", in the first {_MOST_ROWS:,} of {len(rows):,} rows" * (
                len(rows) > _MOST_ROWS
            )
            tables.append(
                table_of(caption, rows[:_MOST_ROWS], {"group": "group"} | headings, _FORMATS)
            )
    return tables


VIEW = View("What comes next?", _sentences, {}, more_tables=_tables)
