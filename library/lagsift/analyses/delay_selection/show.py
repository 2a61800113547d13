"""The answer of `delay_selection` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses.delay_selection.schema import DelaySelectionResult
from lagsift.base.text import joined
from lagsift.show.tables import Table, table_of
from lagsift.show.view import View

_DIMENSIONS_NAMED = 6
_VERDICTS = {"end_of_range": "may lie beyond those tried", "no_information": "none beats chance"}


def _sentences(result: DelaySelectionResult) -> Iterator[str]:
    span, subject = result.words.span, result.settings.subject(result.words)
    spaced = [best for best in result.best if best.dimension > 1]
    if not spaced:
        yield "At dimension 1 there is one past value, so the delay makes no difference."
    for verdict, lead in (
        ("maximum", f"The spacing of past values that says the most about {subject} is"),
        ("end_of_range", "The best spacing may lie beyond those tried"),
        ("no_information", f"No spacing says more about {subject} than chance would"),
    ):
        own = [best for best in spaced if best.verdict == verdict][:_DIMENSIONS_NAMED]
        if own and verdict == "maximum":
            each = [f"{span(best.delay or 0)} for {best.dimension} values" for best in own]
            yield f"{lead} {joined(each)}."
        elif own:
            yield f"{lead}, for {joined([str(best.dimension) for best in own])} values."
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
