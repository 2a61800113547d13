"""The panels of `forecast`: the fan, and its backtest."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from lagsift.analyses.forecast.schema import ForecastResult, ForecastRow, Observation, Prediction
from lagsift.show.panel import (
    BLUE,
    GREY,
    MOST_DOTS,
    STYLES,
    Panel,
    column,
    dot_spacing,
    name,
    whole_numbers,
)

_HELD_OUT_SHOWN = 120
_SCATTERED_SHOWN = 24
_LEVELS_NAMED = 4
# Hollow and larger, so that equal errors do not hide each other.
_BEHIND: dict[str, Any] = {"markerfacecolor": "none", "markersize": 7, "zorder": 1.9}


def panels(result: ForecastResult) -> Iterator[Panel]:
    """Of several groups: the forecasts of the first few, and the backtest of the first."""
    groups = [*dict.fromkeys(row.group for row in result.recent or result.forecast[:1])]
    caption = "The latest values, then the forecast with its intervals."
    for group in groups:
        title = "The forecast" + (f" for {name(group, most=28)}" if group and groups[1:] else "")
        yield Panel(title, caption, partial(_fan, _of_group(result, group)))
    if result.backtest:
        group = result.backtest[0].group
        for panel in _backtest_panels(_of_group(result, group)):
            whose = f" of {name(group, most=28)}" if group and groups[1:] else ""
            yield panel._replace(title=panel.title + whose)


def _of_group(result: ForecastResult, group: str | None) -> ForecastResult:
    tables = "forecast", "recent", "backtest", "predictions"
    own = {table: [row for row in getattr(result, table) if row.group == group] for table in tables}
    return result.model_copy(update=own)


def _backtest_panels(result: ForecastResult) -> Iterator[Panel]:
    step = result.backtest[0].step
    caption = f"The last held-out values, each beside its forecast at step {step}."
    yield Panel("The backtest", caption, partial(_held_out, result, step))
    caption = "On the held-out values, beside plain forecasts. Lower is better."
    yield Panel("Error by step", caption, partial(_errors, result))
    caption = "How many held-out values fell in each interval. Dotted lines mark what it promised."
    yield Panel("Coverage of the intervals", caption, partial(_coverage, result))


def _fan(result: ForecastResult, axes: Axes) -> None:
    recent, ahead = result.recent, result.forecast
    places = _time_axis(axes, [*recent, *ahead])
    axes.plot(
        places[: len(recent)],
        column(recent, "value"),
        ".-",
        c="black",
        ms=2,
        lw=1,
        label="observed",
    )
    start = recent[-1:]
    _forecasts(
        axes,
        places[len(recent) - len(start) :],
        ahead,
        [row.value for row in start],
        dotted=len(ahead) <= MOST_DOTS,
    )
    axes.set_ylabel(name(result.settings.target, most=28))


def _held_out(result: ForecastResult, step: int, axes: Axes) -> None:
    rows = [row for row in result.predictions if row.step == step][-_HELD_OUT_SHOWN:]
    # Nothing was forecast across a gap, from one group to the next, or between sampled origins.
    breaks = np.flatnonzero(np.diff(column(rows, "index")) > 1) + 1
    if len(breaks) > len(rows) // 4:
        rows = rows[-_SCATTERED_SHOWN:]
        breaks = np.arange(1, len(rows))
    places = _time_axis(axes, rows)
    axes.plot(places, column(rows, "actual"), ".", c="black", ms=3.5, zorder=3, label="observed")
    for first, end in pairwise([0, *breaks, len(rows)]):
        _forecasts(axes, places[first:end], rows[first:end], [], dotted=end - first < 3)
    axes.set_ylabel(name(result.settings.target, most=28))


def _forecasts(
    axes: Axes,
    places: list[Any],
    rows: Sequence[ForecastRow | Prediction],
    start: list[Any],
    dotted: bool,
) -> None:
    """The line and its bands, which open from the `start` value if there is one."""
    dots: dict[str, Any] = {"markevery": slice(len(start), None)} if dotted else {"marker": ""}
    shut = np.array([np.nan if getattr(row, "closed", False) else 0.0 for row in rows])
    axes.plot(
        places, [*start, *(column(rows, "value") + shut)], label="forecast", **STYLES[0] | dots
    )
    levels = [*zip(*(row.intervals for row in rows), strict=True)]
    for place, intervals in reversed([*enumerate(levels)]):
        lower, upper = ([*start, *(column(intervals, end) + shut)] for end in ("lower", "upper"))
        # Opaque, so that each band has the shade that its legend shows.
        shade = 1 - (1 - np.array(to_rgba(BLUE))) * (0.55 - 0.4 * (place + 1) / len(levels))
        named = len(levels) <= _LEVELS_NAMED or place in (0, len(levels) - 1)
        label = f"{intervals[0].level:g}% interval" if named else None
        edge = 4 if len(places) == 1 else 1  # The band of a lone forecast has no other width.
        axes.fill_between(places, lower, upper, color=shade, lw=edge, label=label, zorder=1)


def _time_axis(axes: Axes, rows: Sequence[Observation | ForecastRow | Prediction]) -> list[Any]:
    """Where the rows lie: at their times if those can be drawn, and else at their index."""
    times: list[Any] = [getattr(row, "time", None) for row in rows]
    # Matplotlib cannot draw a date, or even a margin, outside the years 1 to 9999.
    if all(isinstance(time, str) and re.match(r"(?!00|99)\d{4}-", time) for time in times):
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
        axes.set(xlabel=f"Time, from {times[0]}", xmargin=0.02)
        return [datetime.fromisoformat(time) for time in times]
    axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 8))
    if isinstance(times[0], int | float):
        axes.locator_params("x", nbins=4)
        axes.set_xlabel("Time")
        return [float(time) for time in times]
    whole_numbers(axes.xaxis)
    axes.locator_params("x", nbins=4)
    axes.set_xlabel("Index in the series")
    return [row.index for row in rows]


def _errors(result: ForecastResult, axes: Axes) -> None:
    rows = _by_step(axes, result)
    models = {"rmse": "lagsift", "linear_rmse": "linear", "persistence_rmse": "latest value"}
    if rows[0].seasonal_naive_rmse is not None:
        models["seasonal_naive_rmse"] = "a season before"
    lines = "-", "--", ":", "-."
    for (field, label), style, line in zip(models.items(), STYLES, lines, strict=False):
        axes.plot(
            column(rows, "step"),
            column(rows, field),
            ls=line,
            markevery=dot_spacing(len(rows)),
            label=label,
            **(style if field == "rmse" else style | _BEHIND),
        )
    axes.set_ylabel(f"RMS error of {name(result.settings.target)}")
    axes.set_ylim(0, 1.08 * max(getattr(row, field) for row in rows for field in models) or 1)


def _coverage(result: ForecastResult, axes: Axes) -> None:
    rows = _by_step(axes, result)
    levels = [*zip(*(row.coverage for row in rows), strict=True)][-_LEVELS_NAMED:]
    for coverage, style in zip(reversed(levels), STYLES, strict=False):
        level, every = coverage[0].level, dot_spacing(len(rows))
        label = f"{level:g}% interval"
        axes.plot(
            column(rows, "step"), column(coverage, "covered"), markevery=every, label=label, **style
        )
        axes.axhline(level, color=GREY, linestyle=":", linewidth=1)
    axes.set(ylabel="Held-out values inside, %", ylim=(0, 103))


def _by_step(axes: Axes, result: ForecastResult) -> list[Any]:
    axes.set_xlabel("Steps ahead")
    whole_numbers(axes.xaxis)
    return result.backtest
