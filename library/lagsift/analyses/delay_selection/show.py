"""The answer of `delay_selection` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses.delay_selection.schema import DelaySelectionResult
from lagsift.show.view import View

_DIMENSIONS_NAMED = 6


def _sentences(result: DelaySelectionResult) -> Iterator[str]:
    subject = result.settings.subject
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
    if (found := result.reconstruction) and found.dimension:
        yield (
            f"To reconstruct the attractor, false neighbours ask for dimension {found.dimension} "
            f"at delay {found.delay}."
        )
    elif found and found.false_neighbours:
        yield "No dimension removes the false neighbours, as is usual for a noisy series."


VIEW = View(
    "Which delay suits an evenly spaced embedding?",
    _sentences,
    {
        "best": (
            "The best delay for each dimension, beside the classical answers",
            {
                "dimension": "dimension",
                "delay": "delay",
                "first_minimum": "first minimum",
                "autocorrelation_zero": "autocorrelation zero",
                "verdict": "verdict",
                "within_error": "within error of the best",
            },
        )
    },
)
