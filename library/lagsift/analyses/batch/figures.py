"""The panels of `batch`: what its items share, the first few of them, and how they fared."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes

from lagsift.analyses.batch.schema import BatchResult
from lagsift.analyses.batch.show import embeddings, lead_of
from lagsift.series.rows import terms_of
from lagsift.show.labels import term_labels
from lagsift.show.panel import BLUE, Panel, caption, whole_numbers

_MOST_BARS = 12
_MOST_ITEMS = 4


def panels(result: BatchResult) -> Iterator[Panel]:
    over, lead = result.settings.over, lead_of(result)
    terms = Counter(
        (own, lead - offset) for found in embeddings(result) for own, offset in terms_of(found)
    )
    if max(terms.values(), default=0) > 1:
        commonest, counts = zip(*terms.most_common(_MOST_BARS), strict=True)
        named = term_labels(commonest, (own for own, _ in terms), result.words)
        about = f"In how many {over} each is part of the answer."
        bars = partial(_bars, named, counts, "Past value", over)
        yield Panel("The commonest past values", about, bars)
    answered = [(item.label, item.result) for item in result.items if item.result]
    for place, (label, own) in enumerate(answered[:_MOST_ITEMS]):
        first = next(own.section().panels())
        some = f"The first {_MOST_ITEMS} of {len(answered):,} {over} are drawn."
        about = caption(first.caption, not place and answered[_MOST_ITEMS:] and some)
        yield Panel(f"{label}: {first.title[0].lower()}{first.title[1:]}", about, first.draw)
    if len(answered) < len(result.items):
        outcomes = Counter(item.error.code if item.error else "answered" for item in result.items)
        codes, counts = zip(*outcomes.most_common(_MOST_BARS), strict=True)
        bars = partial(_bars, [code.replace("_", " ") for code in codes], counts, "Outcome", over)
        yield Panel("Answers and refusals", "Refusals are counted by their cause.", bars)


def _bars(named: list[str], counts: Sequence[int], what: str, over: str, axes: Axes) -> None:
    axes.barh(range(len(named)), counts, color=BLUE, height=0.6)
    axes.set_yticks(range(len(named)), named, fontsize=9)
    axes.set(xlabel=over.capitalize(), ylabel=what, ylim=(max(len(named), 4) - 0.5, -0.5))
    whole_numbers(axes.xaxis)
