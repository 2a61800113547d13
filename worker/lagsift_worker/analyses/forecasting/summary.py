"""The forecast in plain words."""

import math

from lagsift.schemas.base import format_embedding
from lagsift.schemas.forecast import ForecastResult, ForecastRow


def summarise(result: ForecastResult) -> str:
    first, last = result.forecast[0], result.forecast[-1]
    sentences = [f"The next value of {result.settings.target} is {_described(first)}."]
    if last is not first:
        sentences.append(f"After {last.step} steps it is {_described(last)}.")
    if result.embedding:
        sentences.append(f"That rests mainly on {format_embedding(result.embedding)}.")
    else:
        sentences.append("No past value stands out as helping.")
    if result.backtest:
        row = result.backtest[0]
        sentences.append(
            f"On {row.count:,} held-out values the RMS error at step {row.step} was "
            f"{row.rmse:.3g}, beside {row.persistence_rmse:.3g} for the latest value and "
            f"{row.linear_rmse:.3g} for a linear autoregression."
        )
    return " ".join(sentences)


def _described(row: ForecastRow) -> str:
    """With as many digits as tell the bounds apart."""
    when = "" if row.time is None else f" at {row.time}"
    widest = row.intervals[-1]
    sharpness = abs(row.value) / (widest.upper - widest.lower or math.inf)
    digits = 3 + math.ceil(math.log10(min(max(sharpness, 1), 1e12)))
    value, lower, upper = (f"{x:.{digits}g}" for x in (row.value, widest.lower, widest.upper))
    return f"about {value}{when} ({widest.level:g}% interval {lower} to {upper})"
