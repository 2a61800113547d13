"""The answer of `delay_selection` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses.delay_selection.schema import BestDelay, DelaySelectionResult
from lagsift.base.text import joined
from lagsift.show.tables import Table, table_of
from lagsift.show.view import View

_MOST_NAMED = 6
_VERDICTS = {"end_of_range": "may lie beyond those tried", "no_information": "none beats chance"}


def _sentences(result: DelaySelectionResult) -> Iterator[str]:
    span, subject = result.words.span, result.settings.subject(result.words)
    spaced = [best for best in result.best if best.dimension > 1]
    if not spaced:
        yield "At dimension 1 there is one past value, so the delay makes no difference."
    if delays := [*dict.fromkeys(best.delay for best in spaced if best.delay)]:
        each = [
            f"{span(delay)} {_for([best for best in spaced if best.delay == delay])}"
            for delay in delays
        ]
        named = joined(each, _MOST_NAMED, last=", and ")
        yield f"The spacing of past values that says the most about {subject} is {named}."
    if own := [best for best in spaced if best.verdict == "end_of_range"]:
        yield f"The best spacing may lie beyond those tried, {_for(own)}."
    if own := [best for best in spaced if best.verdict == "no_information"]:
        yield f"No spacing says more about {subject} than chance would, {_for(own)}."
    for best in spaced[:1]:
        if best.dimension == 2 and best.first_minimum:
            minimum = span(best.first_minimum)
            yield f"The classical choice, the first minimum of mutual information, is {minimum}."
    if (found := result.reconstruction) and found.dimension:
        yield (
            f"To reconstruct the attractor, false neighbours ask for dimension {found.dimension}: "
            f"that many values, {span(found.delay)} apart."
        )
    elif found and found.false_neighbours:
        yield "No dimension removes the false neighbours, as is usual for a noisy series."


def _for(rows: list[BestDelay]) -> str:
    return f"for {joined([str(row.dimension) for row in rows], _MOST_NAMED)} values"


def _tables(result: DelaySelectionResult) -> Iterator[Table]:
    span, spans = result.words.span, result.words.spans
    yield table_of(
        "best",
        "The best delay, beside the classical choices. The dimension is the number of past values, "
        "and the delay is their spacing.",
        result.best,
        {
            "dimension": "dimension",
            "best delay": lambda row: _VERDICTS.get(row.verdict) or span(row.delay),
            "as good, within error": lambda row: spans(row.within_error) or None,
            "first minimum": lambda row: row.first_minimum and span(row.first_minimum),
            "autocorrelation zero": lambda row: (zero := row.autocorrelation_zero) and span(zero),
        },
    )


VIEW = View("Which delay suits an evenly spaced embedding?", _sentences, _tables)
