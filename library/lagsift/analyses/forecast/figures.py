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
from lagsift.analyses.forecast.show import FEW_VALUES
from lagsift.base.text import counted
from lagsift.series.time_words import TimeWords
from lagsift.show.labels import label
from lagsift.show.panel import (
    BLUE,
    GREY,
    MOST_DOTS,
    STYLES,
    Panel,
    caption,
    column,
    dot_spacing,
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
    count = len({row.group for row in result.forecast})
    some = count > len(groups) and f"The first {len(groups)} of {count:,} groups are drawn."
    for group in groups:
        own = _of_group(result, group)
        about = caption(
            "The latest values, then the forecast with its intervals.",
            any(row.closed for row in own.forecast) and "Times that never have a value are blank.",
            group == groups[0] and some,
        )
        yield Panel(f"The forecast{f' for {group}' * (count > 1)}", about, partial(_fan, own))
    if result.backtest:
        group = result.backtest[0].group
        for panel in _backtest_panels(_of_group(result, group)):
            yield panel._replace(title=panel.title + f" for {group}" * (count > 1))


def _of_group(result: ForecastResult, group: str | None) -> ForecastResult:
    tables = "forecast", "recent", "backtest", "predictions"
    own = {table: [row for row in getattr(result, table) if row.group == group] for table in tables}
    return result.model_copy(update=own)


def _backtest_panels(result: ForecastResult) -> Iterator[Panel]:
    first, last, span = result.backtest[0], result.backtest[-1], result.words.span
    rows = [row for row in result.predictions if row.step == first.step][-_HELD_OUT_SHOWN:]
    # Nothing was forecast across a gap, or between sampled origins.
    breaks = (np.flatnonzero(np.diff(column(rows, "index")) > 1) + 1).tolist()
    if len(breaks) > len(rows) // 4:
        rows = rows[-_SCATTERED_SHOWN:]
        breaks = [*range(1, len(rows))]
    which = f"The last {len(rows)} of {first.count:,} held-out values"
    which = which if len(rows) < first.count else f"The {counted(len(rows), 'held-out value')}"
    about = f"{which}, each beside the forecast that was made {span(first.step)} before."
    yield Panel("The backtest", about, partial(_held_out, result, rows, breaks))

    basis = caption(
        f"At {span(last.step)} ahead this rests on {counted(last.count, 'value')}.",
        any(row.count < FEW_VALUES for row in result.backtest)
        and f"Steps on grey have under {FEW_VALUES}, and say little.",
    )
    about = f"On the held-out values, beside plainer forecasts. Lower is better. {basis}"
    yield Panel("The error at each step", about, partial(_errors, result))
    about = f"The share of held-out values in each interval; dotted lines mark its aim. {basis}"
    yield Panel("How often the intervals held", about, partial(_coverage, result))


def _fan(result: ForecastResult, axes: Axes) -> None:
    recent, ahead = result.recent, result.forecast
    places = _time_axis(axes, [*recent, *ahead], result.words)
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
    axes.set_ylabel(label(result.settings.target))


def _held_out(
    result: ForecastResult, rows: list[Prediction], breaks: list[int], axes: Axes
) -> None:
    places = _time_axis(axes, rows, result.words)
    axes.plot(places, column(rows, "actual"), ".", c="black", ms=3.5, zorder=3, label="observed")
    for first, end in pairwise([0, *breaks, len(rows)]):
        _forecasts(axes, places[first:end], rows[first:end], [], dotted=end - first < 3)
    axes.set_ylabel(label(result.settings.target))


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
        legend = f"{intervals[0].level:g}% interval" if named else None
        edge = 4 if len(places) == 1 else 1  # The band of a lone forecast has no other width.
        axes.fill_between(places, lower, upper, color=shade, lw=edge, label=legend, zorder=1)


def _time_axis(
    axes: Axes, rows: Sequence[Observation | ForecastRow | Prediction], words: TimeWords
) -> list[Any]:
    """Where the rows lie: at their times if those can be drawn, and else at their index."""
    times: list[Any] = [getattr(row, "time", None) for row in rows]
    # Matplotlib cannot draw a date, or even a margin, outside the years 1 to 9999.
    if all(isinstance(time, str) and re.match(r"(?!00|99)\d{4}-", time) for time in times):
        zone = words.zone if times[0].endswith("Z") else None
        moments = [datetime.fromisoformat(time) for time in times]
        # Ticks on set days of the month would meet where it ends, as the 29th and the 1st do.
        daily = 3 <= (moments[-1] - moments[0]).days < 93
        locator = AutoDateLocator(
            zone, minticks=3, maxticks=7 - daily, interval_multiples=not daily
        )
        axes.xaxis.set_major_locator(locator)
        dates = ConciseDateFormatter(locator, zone, show_offset=False)
        dates.formats[2] = dates.zero_formats[2] = dates.zero_formats[3] = "%d %b"  # Not just "15".
        axes.xaxis.set_major_formatter(dates)
        axes.tick_params("x", labelsize=9)
        axes.set(xlabel=f"Time, from {words.time(times[0])}", xmargin=0.02)
        return moments
    axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 8))
    if isinstance(times[0], int | float):
        axes.locator_params("x", nbins=4)
        axes.set_xlabel("Time")
        return [float(time) for time in times]
    whole_numbers(axes.xaxis)
    axes.locator_params("x", nbins=4)
    axes.set_xlabel("Place in the series, from 0")
    return [row.index for row in rows]


def _errors(result: ForecastResult, axes: Axes) -> None:
    rows = _by_step(axes, result)
    models = {
        "rmse": "this forecast",
        "linear_rmse": "autoregression",
        "persistence_rmse": "latest value",
    }
    if rows[0].seasonal_naive_rmse is not None:
        models["seasonal_naive_rmse"] = "a season before"
    lines = "-", "--", ":", "-."
    for (field, legend), style, line in zip(models.items(), STYLES, lines, strict=False):
        axes.plot(
            column(rows, "step"),
            column(rows, field),
            ls=line,
            markevery=dot_spacing(len(rows)),
            label=legend,
            **(style if field == "rmse" else style | _BEHIND),
        )
    axes.set_ylabel(f"RMS error of {label(result.settings.target, 14, 1)}")
    axes.yaxis.set_major_formatter("{x:g}")  # A shared exponent would meet the counts on top.
    axes.set_ylim(0, 1.08 * max(getattr(row, field) for row in rows for field in models) or 1)


def _coverage(result: ForecastResult, axes: Axes) -> None:
    rows = _by_step(axes, result)
    levels = [*zip(*(row.coverage for row in rows), strict=True)][-_LEVELS_NAMED:]
    for coverage, style in zip(reversed(levels), STYLES, strict=False):
        level, every = coverage[0].level, dot_spacing(len(rows))
        legend = f"{level:g}% interval"
        axes.plot(
            column(rows, "step"),
            column(coverage, "covered"),
            markevery=every,
            label=legend,
            **style,
        )
        axes.axhline(level, color=GREY, linestyle=":", linewidth=1)
    axes.set(ylabel="Values inside, %", ylim=(0, 103))


def _by_step(axes: Axes, result: ForecastResult) -> list[Any]:
    """Sets up the axis of steps, with the number of values behind each along the top."""
    rows = result.backtest
    axes.set_xlabel(f"How far ahead, in {result.words.steps}")
    axes.set_xlim(rows[0].step - (margin := 0.5 + len(rows) / 50), rows[-1].step + margin)
    whole_numbers(axes.xaxis)
    marked = [rows[n] for n in np.unique(np.linspace(0, len(rows) - 1, 5).round().astype(int))]
    top = axes.secondary_xaxis("top")
    top.set_ticks([row.step for row in marked], [f"{row.count:,}" for row in marked], fontsize=9)
    top.set_xlabel("Held-out values behind each step", fontsize=9)
    if thin := [(row.step - 0.5, 1) for row in rows if row.count < FEW_VALUES]:
        across = axes.get_xaxis_transform()
        axes.broken_barh(thin, (0, 1), transform=across, color="#e4e4e4", linewidth=0.5, zorder=0)
    return rows
