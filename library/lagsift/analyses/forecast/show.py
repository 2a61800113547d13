"""The answer of `forecast` in words, and its tables."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean, geometric_mean

from lagsift.analyses.forecast.schema import BacktestRow, ForecastResult, ForecastRow
from lagsift.base.text import counted, joined, rounded
from lagsift.series.time_words import TimeWords
from lagsift.show.tables import Columns, Table, table_of
from lagsift.show.view import View

BASELINES = {
    "persistence_rmse": "the latest value",
    "seasonal_naive_rmse": "the value a season before",
    "linear_rmse": "a plain autoregression",
}
FEW_VALUES = 10
"""An RMS error from fewer is uncertain by over a fifth of itself."""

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
_MOST_NAMED = 3
_FINEST = 1e-7  # Of widths that are written without an exponent.


def _sentences(result: ForecastResult) -> Iterator[str]:
    target, groups = result.settings.target, [*dict.fromkeys(row.group for row in result.forecast)]
    own, words = result.forecast[: result.settings.horizon], result.words
    own = [row for row in own if not row.closed] or own
    whose = "" if groups[0] is None else f" for {groups[0]}"
    several = f"Each of {len(groups):,} groups is forecast. " if groups[1:] else ""
    yield f"{several}The next value of {target}{whose} is {_described(own[0], words)}."
    if own[1:]:
        yield f"After {words.span(own[-1].step)} it is {_described(own[-1], words)}."
    if result.backtest:
        yield from _verdict(result)
    yield from _reasons(result)


def _reasons(result: ForecastResult) -> Iterator[str]:
    shares, settings, words = defaultdict[str, float](float), result.settings, result.words
    for row in result.models:
        shares[row.model.partition("_")[0]] += row.weight
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_NAMED]
    if named := [
        _MODELS.get(n, n) for n in ranked if shares[n] >= _WORTH_NAMING * shares[ranked[0]]
    ]:
        seasons = f", with {words.seasons(settings.seasons)}" if settings.seasons else ""
        yield f"The forecast comes mainly from {joined(named)}{seasons}."
    if settings.max_terms is None:
        yield f"It uses {words.terms(result.embedding) or 'no past value'}, as given."
    elif result.embedding and len(result.forecast) == settings.horizon:
        yield f"The past values that stand out are {words.terms(result.embedding)}."
    used = {row.column: None for row in result.inputs if row.steps}
    if used:
        yield f"It also draws on {joined([*used])}."
    if unused := [*{row.column: None for row in result.inputs if row.column not in used}]:
        yield f"It gains nothing from {joined(unused)}."


def _verdict(result: ForecastResult) -> Iterator[str]:
    """Over the whole horizon; and over several groups, by the geometric mean of their ratios."""
    groups = defaultdict(list)
    for row in result.backtest:
        groups[row.group].append(row)
    steps, span = max(row.step for row in result.backtest), result.words.span
    tested = counted(len({row.index for row in result.predictions}), "held-out value")
    tested = f"On {tested}, forecast {'up to ' * (steps > 1)}{span(steps)} ahead"
    if all(math.isclose(row.value, row.actual, rel_tol=1e-12) for row in result.predictions):
        yield f"{tested}, every forecast was exact."  # Ratios of rounding errors mean nothing.
        return
    if len(groups) == 1:
        yield f"{tested}, the typical (RMS) error was {rounded(_rmse(result.backtest, 'rmse'))}."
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
            outcomes[outcome].append(f"{name}{_by_how_much(ratio)}")
    told = "; and ".join(f"{outcome} {joined(names)}" for outcome, names in outcomes.items())
    yield f"That {told}." if len(groups) == 1 else f"{tested}, the forecasts {told}."
    widest = [row.coverage[-1] for row in result.backtest]
    held = fmean([own.covered for own in widest], [row.count for row in result.backtest])
    yield f"The {widest[0].level:g}% intervals held the true value {held:.0f}% of the time."
    if (last := sum(row.count for row in result.backtest if row.step == steps)) < FEW_VALUES:
        yield f"The error at {span(steps)} ahead rests on only {counted(last, 'value')}."


def _by_how_much(ratio: float) -> str:
    if abs(ratio - 1) <= _TIE:
        return ""
    if ratio < 1:
        return f" ({'over 99%' if ratio < 0.01 else f'{1 - ratio:.0%}'} less error)"
    return f" ({ratio - 1:.0%} more error)" if ratio < 10 else " (over ten times its error)"


def _rmse(rows: Sequence[BacktestRow], field: str) -> float:
    sizes = (getattr(row, field) * math.sqrt(row.count) for row in rows)
    return math.hypot(*sizes) / math.sqrt(sum(row.count for row in rows))


def _described(row: ForecastRow, words: TimeWords) -> str:
    when, widest = "" if row.time is None else f" {words.when(row.time)}", row.intervals[-1]
    return (
        f"about {_written(row.value, row)}{when} ({widest.level:g}% interval {_interval(-1, row)})"
    )


def _written(value: float, row: ForecastRow) -> str:
    """To the second digit of the width of the row's narrowest interval."""
    width = row.intervals[0].upper - row.intervals[0].lower
    if width < _FINEST or abs(value) > 1e15:
        return rounded(value, 6)
    return f"{value:z,.{max(1 - math.floor(math.log10(width)), 0)}f}"


def _interval(place: int, row: ForecastRow) -> str:
    own = row.intervals[place]
    return f"{_written(own.lower, row)} to {_written(own.upper, row)}"


def _covered(place: int, row: BacktestRow) -> str:
    return f"{row.coverage[place].covered:.0f}%"


def _tables(result: ForecastResult) -> Iterator[Table]:
    words, levels = result.words, [*enumerate(result.settings.levels)]
    ahead: Columns = {"ahead": lambda row: words.span(row.step)}
    timed: Columns = {"time": lambda row: words.time(row.time)}
    rows = [row for row in result.forecast if not row.closed] or result.forecast
    yield table_of(
        "forecast",
        f"The forecast of {result.settings.target}. Each interval should hold the true value as "
        "often as its heading says.",
        rows,
        {
            "group": "group",
            **(ahead if rows[0].time is None else timed),
            "forecast": lambda row: _written(row.value, row),
            **{f"{level:g}% interval": partial(_interval, place) for place, level in levels},
        },
    )
    yield table_of(
        "backtest",
        "The backtest, step by step. It gives the RMS error on the held-out values, that of "
        "plainer forecasts, and how many values fell in each interval.",
        result.backtest,
        {
            "group": "group",
            **ahead,
            "values": "count",
            "error": "rmse",
            "autoregression": "linear_rmse",
            "season before": "seasonal_naive_rmse",
            "latest value": "persistence_rmse",
            **{f"in {level:g}%": partial(_covered, place) for place, level in levels},
        },
    )
    why = {"group": "group", "why": "detail"}
    yield table_of("skipped", "The groups that were not forecast.", result.skipped, why)


VIEW = View("What comes next?", _sentences, _tables)
