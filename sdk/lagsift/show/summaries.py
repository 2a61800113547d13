"""The answer of each analysis in plain words."""

import math
from collections.abc import Callable, Hashable, Iterator
from functools import singledispatch
from statistics import median
from typing import TypeVar

from lagsift.schemas.analysis import BaseResult, HistorySettings
from lagsift.schemas.base import embedding_of, format_embedding
from lagsift.schemas.delay_selection import DelaySelectionResult, DelaySelectionSettings
from lagsift.schemas.entropy import EntropyResult, EntropyRow
from lagsift.schemas.forecast import ForecastResult, ForecastRow
from lagsift.schemas.lag_selection import Evidence, LagSelectionResult
from lagsift.schemas.markov_order import MarkovOrderResult, MarkovOrderRow
from lagsift.schemas.optimal_embedding import OptimalEmbeddingResult, OptimalEmbeddingRow
from lagsift.schemas.prediction_error import PredictionErrorResult
from lagsift.schemas.series import SeriesInfo

RowT = TypeVar("RowT", OptimalEmbeddingRow, MarkovOrderRow)

_TOO_FEW_PAIRS = "Too few pairs of rows match to say. Try coarser `epsilons`, or a longer series."
_STEADY_SHARE = 1 / 8  # Of the epsilons.
_NEGLIGIBLE = 0.01  # Nats.
_ENOUGH_PAIRS = 100
_DIMENSIONS_NAMED = 6
_TRANSFORMS = {
    "difference": "the changes from step to step",
    "log": "the logarithms",
    "log_difference": "the changes in the logarithms",
}


def summarise(result: BaseResult) -> str:
    sentences = [*_sentences(result)]
    if (transform := result.settings.transform) and not isinstance(result, ForecastResult):
        sentences.append(f"All this is of {_TRANSFORMS[transform]}, not of the values themselves.")
    return " ".join(sentences)


def summarise_series(series: SeriesInfo) -> str:
    parts = [f"{series.length:,} steps of {', '.join(column.name for column in series.columns)}"]
    if series.time:
        parts.append(f"from {series.time.first} to {series.time.last}")
    if series.groups:
        parts.append(f"in {len(series.groups)} groups")
    return f"Read {', '.join(parts)}."


@singledispatch
def _sentences(result: BaseResult) -> Iterator[str]:
    raise NotImplementedError(result.kind)


@_sentences.register
def _lag_selection(result: LagSelectionResult) -> Iterator[str]:
    subject = _subject(result.settings)
    helpful = [row for row in result.evidence if row.changes]
    idle = [row for row in result.evidence if not row.changes]
    if helpful:
        yield f"{subject[0].upper()}{subject[1:]} depends on {_named(helpful)}."
        yield from _details(result)
    elif idle:
        yield f"Beyond the required terms, nothing helps to predict {subject}."
    else:
        count = sum(map(len, result.settings.candidates.values()))
        searched = f"{count:,} past values were tried" if count > 1 else "one past value was tried"
        yield f"Nothing in the past helps to predict {subject} ({searched})."
    if idle:
        yield f"Required, but adding nothing to the rest: {_named(idle)}."


def _details(result: LagSelectionResult) -> Iterator[str]:
    if any(row.changes == "mean" for row in result.evidence):
        cut = 1 - result.error_left
        amount = "over 99%" if cut > 0.99 else "under 1%" if cut < 0.01 else f"{cut:.0%}"
        yield f"Knowing that cuts the typical error by {amount}."
    if spread := [row for row in result.evidence if row.changes == "spread"]:
        yield f"Only its spread depends on {_named(spread)}."
    if result.linear:
        yield f"A linear model would {'' if result.linear.adequate else 'not '}do."
    for closest in result.alternatives[:1]:
        added, removed = format_embedding(closest.added), format_embedding(closest.removed)
        yield f"With {added} in place of {removed}, the answer is about as good."


def _named(rows: list[Evidence]) -> str:
    return format_embedding(embedding_of((row.column, row.offset) for row in rows))


@_sentences.register
def _forecast(result: ForecastResult) -> Iterator[str]:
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
            f"{_rounded(row.rmse)}, beside {_rounded(row.persistence_rmse)} for the latest value "
            f"and {_rounded(row.linear_rmse)} for a linear autoregression."
        )


def _described(row: ForecastRow) -> str:
    """With as many digits as tell the bounds apart."""
    when = "" if row.time is None else f" at {row.time}"
    widest = row.intervals[-1]
    sharpness = abs(row.value) / (widest.upper - widest.lower or math.inf)
    digits = 3 + math.ceil(math.log10(min(max(sharpness, 1), 1e12)))
    value, lower, upper = (_rounded(x, digits) for x in (row.value, widest.lower, widest.upper))
    return f"about {value}{when} ({widest.level:g}% interval {lower} to {upper})"


@_sentences.register
def _optimal_embedding(result: OptimalEmbeddingResult) -> Iterator[str]:
    subject = _subject(result.settings)
    rows = [row for row in result.rows if row.embedding is not None]
    if not rows:
        yield _TOO_FEW_PAIRS
        return
    wins = _clearest(rows, lambda row: format_embedding(row.embedding or {}), len(result.rows))
    where = _where(wins, len(result.rows))
    if not wins:
        yield f"No one set of past values predicts {subject} best over many resolutions."
        yield "For one answer, use `lag_selection`."
    elif best := wins[0].embedding:
        yield f"The past values that best predict {subject} are {format_embedding(best)} {where}."
    else:
        yield f"No past value helps to predict {subject} {where}."
    sizes = [sum(map(len, (row.embedding or {}).values())) for row in rows]
    if min(sizes) < max(sizes):
        yield f"Over all the resolutions, the best set has {min(sizes)} to {max(sizes)} terms."


@_sentences.register
def _markov_order(result: MarkovOrderResult) -> Iterator[str]:
    rows = [row for row in result.rows if row.order is not None]
    if not rows:
        yield _TOO_FEW_PAIRS
        return
    if wins := _clearest(rows, lambda row: row.order, len(result.rows)):
        where = _where(wins, len(result.rows))
        yield f"The best Markov order for {result.settings.target} is {wins[0].order} {where}."
    else:
        yield f"No one Markov order suits {result.settings.target} over many resolutions."
    orders = [row.order or 0 for row in rows]
    if min(orders) < max(orders):
        yield f"Over all the resolutions, it runs from {min(orders)} to {max(orders)}."


def _clearest(rows: list[RowT], answer: Callable[[RowT], Hashable], tried: int) -> list[RowT]:
    """The rows of the steady answer that says the most of the target; of equals, the commonest.

    The commonest alone is often a part of the true set, which is all that few pairs can support.
    """
    groups: dict[Hashable, list[RowT]] = {}
    for row in rows:
        groups.setdefault(answer(row), []).append(row)

    def merit(group: list[RowT]) -> tuple[float, int]:
        sure = median((row.redundancy or 0) - 4 * (row.redundancy_error or 0) for row in group)
        return max(sure, _NEGLIGIBLE), len(group)

    steady = [group for group in groups.values() if len(group) >= _STEADY_SHARE * tried]
    return max(steady, key=merit, default=[])


def _where(rows: list[RowT], tried: int) -> str:
    ends = [_rounded(epsilon) for epsilon in sorted(row.epsilon for row in rows)]
    span = f"between ε = {ends[0]} and {ends[-1]}" if ends[1:] else f"ε = {''.join(ends)}"
    return f"at {len(rows)} of {tried} resolutions ({span})" if tried > 1 else f"at {span}"


@_sentences.register
def _entropy(result: EntropyResult) -> Iterator[str]:
    rows = sorted((row for row in result.rows if row.pairs), key=lambda row: row.epsilon)
    if not rows:
        yield _TOO_FEW_PAIRS
        return
    of, given = result.settings.of, result.settings.given
    condition = f" given {format_embedding(given)}" if given else ""
    # The finest that is well counted, and the coarsest at which most pairs still differ.
    telling = [r for r in rows if r.pairs >= _ENOUGH_PAIRS and r.correlation_sum < 0.5] or rows[:1]
    ends = " and ".join(dict.fromkeys(map(_entropy_at, (telling[0], telling[-1]))))
    yield f"The entropy of {format_embedding(of)}{condition} is {ends}."


def _entropy_at(row: EntropyRow) -> str:
    entropy, error = row.conditional_entropy or 0, row.standard_error or 0
    return f"{_rounded(entropy)} ± {_rounded(error, 2)} nats at ε = {_rounded(row.epsilon)}"


@_sentences.register
def _prediction_error(result: PredictionErrorResult) -> Iterator[str]:
    ranked = [row for row in result.rows if row.rank]
    if not ranked:
        yield "At no resolution does J*(ε) find analogues for half of the rows."
        yield "Try coarser `epsilons`, or a longer series."
        return
    best = min(ranked, key=lambda row: row.rmse or 0)
    subject, error = _subject(result.settings), _rounded(best.rmse or 0)
    if best.embedding:
        yield (
            f"Analogues in J*(ε) predict {subject} best at ε = {_rounded(best.epsilon)}, with "
            f"{format_embedding(best.embedding)}: the RMS error is {error}, on the "
            f"{best.coverage:.0%} of rows that have one."
        )
    else:
        yield f"No J*(ε) predicts {subject} better than its mean, whose RMS error is {error}."
    if standard := [row.standard_rmse for row in result.rows if row.standard_rmse is not None]:
        yield f"The best standard embedding reaches {_rounded(min(standard))}."
    firsts = sum(row.rank == 1 for row in ranked)
    yield f"J*(ε) ranks first at {firsts} of the {len(ranked)} resolutions where it is ranked."


@_sentences.register
def _delay_selection(result: DelaySelectionResult) -> Iterator[str]:
    subject = _subject(result.settings)
    spaced = [best for best in result.best if best.dimension > 1]
    if not spaced:
        yield "At dimension 1 a vector has one term, so the delay makes no difference."
    for verdict, lead in (
        ("maximum", f"The delay that says the most about {subject} is"),
        ("end_of_range", "The best delay may lie beyond those tried"),
        ("no_information", f"No delay says more about {subject} than chance would"),
    ):
        own = [best for best in spaced if best.verdict == verdict][:_DIMENSIONS_NAMED]
        if own and verdict == "maximum":
            yield f"{lead} {'; '.join(f'{b.delay} at dimension {b.dimension}' for b in own)}."
        elif own:
            yield f"{lead}, at dimension {', '.join(str(best.dimension) for best in own)}."
    for best in spaced[:1]:
        if best.dimension == 2 and best.first_minimum:
            yield f"The classical first minimum of mutual information is at {best.first_minimum}."


def _subject(settings: HistorySettings | DelaySelectionSettings) -> str:
    ahead = "the next value" if settings.lead == 1 else f"the value {settings.lead} steps ahead"
    return f"{ahead} of {settings.quantity(settings.target)}"


def _rounded(value: float, digits: int = 3) -> str:
    """To so many digits, but with 52,300 rather than 5.23e+04."""
    return f"{float(f'{value:.{digits}g}'):,.15g}"
