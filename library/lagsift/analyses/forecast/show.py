"""The answer of `forecast` in words, and its tables."""

import math
from collections.abc import Iterator
from functools import partial

from lagsift.analyses.forecast.schema import ForecastResult, ForecastRow
from lagsift.base.schema import format_embedding
from lagsift.show.tables import cell, rounded
from lagsift.show.view import View

_value = partial(cell, digits=6)


def _sentences(result: ForecastResult) -> Iterator[str]:
    first, last = result.forecast[0], result.forecast[-1]
    yield f"The next value of {result.settings.target} is {_described(first)}."
    if last is not first:
        yield f"After {last.step} steps it is {_described(last)}."
    if result.settings.max_terms is None:
        yield f"That uses {format_embedding(result.embedding)}, as given."
    elif result.embedding:
        yield f"That rests mainly on {format_embedding(result.embedding)}."
    else:
        yield "No past value stands out as helping."
    for row in result.backtest[:1]:
        yield (
            f"On {row.count:,} held-out values the RMS error at step {row.step} was "
            f"{rounded(row.rmse)}, beside {rounded(row.persistence_rmse)} for the latest value "
            f"and {rounded(row.linear_rmse)} for a linear autoregression."
        )


def _described(row: ForecastRow) -> str:
    """With as many digits as tell the bounds apart."""
    when = "" if row.time is None else f" at {row.time}"
    widest = row.intervals[-1]
    sharpness = abs(row.value) / (widest.upper - widest.lower or math.inf)
    digits = 3 + math.ceil(math.log10(min(max(sharpness, 1), 1e12)))
    value, lower, upper = (rounded(x, digits) for x in (row.value, widest.lower, widest.upper))
    return f"about {value}{when} ({widest.level:g}% interval {lower} to {upper})"


VIEW = View(
    "What comes next?",
    _sentences,
    {
        "forecast": (
            "The forecast",
            {
                "step": "step",
                "time": "time",
                "value": "forecast",
                "intervals": "{level} interval",
            },
        ),
        "backtest": (
            "The RMS errors on the held-out values, and how many fell in each interval",
            {
                "step": "step",
                "rmse": "backtest RMSE",
                "linear_rmse": "linear",
                "persistence_rmse": "persistence",
                "coverage": "in {level}",
            },
        ),
    },
    formats={
        "value": _value,
        "intervals": lambda interval: f"{_value(interval.lower)} to {_value(interval.upper)}",
        "coverage": lambda coverage: f"{coverage.covered:.0f}%",
    },
)
