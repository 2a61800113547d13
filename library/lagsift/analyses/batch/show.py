"""The answer of `batch` in words, and its table."""

from collections import Counter
from collections.abc import Iterator

from lagsift.analyses.batch.schema import BatchResult
from lagsift.base.schema import Embedding, format_embedding
from lagsift.base.text import printable
from lagsift.show.tables import Column, Table
from lagsift.show.view import View

_MOST_ROWS = 100
_MOST_NAMED = 3


def embeddings(result: BatchResult) -> list[Embedding]:
    """Each item's terms, where the analysis gives one set of them."""
    found = (getattr(item.result, "embedding", None) for item in result.items)
    return [embedding for embedding in found if embedding is not None]


def _sentences(result: BatchResult) -> Iterator[str]:
    kind, over, items = result.settings.analysis["kind"], result.settings.over, result.items
    refused = [(item.label, item.error) for item in items if item.error]
    yield f"{kind} has an answer for {len(items) - len(refused):,} of {len(items):,} {over}."
    sets = Counter(format_embedding(e) if e else "no past value" for e in embeddings(result))
    if sets:
        named = "; ".join(f"{terms} in {n:,}" for terms, n in sets.most_common(_MOST_NAMED))
        yield f"It rests most often on {named}."
    for code, count in Counter(error.code for _, error in refused).most_common(_MOST_NAMED):
        label, error = next(own for own in refused if own[1].code == code)
        others = f" and {count - 1:,} more were" if count > 1 else " was"
        yield f"{label!r}{others} refused: {error.detail}"


def _tables(result: BatchResult) -> list[Table]:
    shown = result.items[:_MOST_ROWS]
    answers = [
        f"Refused: {item.error.detail}" if item.error else getattr(item.result, "summary", "")
        for item in shown
    ]
    caption = "The answer for each"
    if len(shown) < len(result.items):
        caption += f" of the first {len(shown)}. The result's own tables have all"
    labels = [printable(item.label) for item in shown]
    heading = result.settings.over.removesuffix("s")
    columns = [Column(heading, labels, False), Column("answer", [*map(printable, answers)], False)]
    return [Table(caption, columns)]


VIEW = View("What does each series say?", _sentences, {}, more_tables=_tables)
