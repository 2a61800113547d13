"""The panels of `batch`: how its items fared, what they share, and the first few of them."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from matplotlib.axes import Axes

from lagsift.analyses.batch.schema import BatchResult
from lagsift.analyses.batch.show import embeddings
from lagsift.series.rows import terms_of
from lagsift.show.panel import BLUE, Panel, name, whole_numbers

_MOST_BARS = 12
_MOST_ITEMS = 4


def panels(result: BatchResult) -> Iterator[Panel]:
    over = result.settings.over
    terms = Counter(
        f"{name(column)}[{offset}]"
        for embedding in embeddings(result)
        for column, offset in terms_of(embedding)
    )
    if terms:
        caption = f"In how many {over} each term is part of the answer."
        yield Panel("The commonest terms", caption, partial(_bars, terms, "Term", over))
    outcomes = Counter(item.error.code if item.error else "answered" for item in result.items)
    caption = "A refusal is counted under its code."
    yield Panel("Answers and refusals", caption, partial(_bars, outcomes, "Outcome", over))
    answered = ((item.label, item.result) for item in result.items if item.result)
    for label, own in islice(answered, _MOST_ITEMS):
        first = next(own.section().panels())
        yield first._replace(title=f"{name(label)}: {first.title}")


def _bars(counts: Counter[str], what: str, over: str, axes: Axes) -> None:
    labels, lengths = zip(*counts.most_common(_MOST_BARS), strict=True)
    axes.barh(range(len(labels)), lengths, tick_label=labels, color=BLUE, height=0.6)
    axes.set(xlabel=over.capitalize(), ylabel=what, ylim=(max(len(labels), 4) - 0.5, -0.5))
    whole_numbers(axes.xaxis)
