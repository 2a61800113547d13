"""The answer of `batch` in words, and its table."""

from collections import Counter
from collections.abc import Iterator

from lagsift.analyses import load
from lagsift.analyses.batch.schema import BatchItem, BatchResult, ItemError
from lagsift.base.schema import Embedding
from lagsift.show.tables import Table, table_of
from lagsift.show.view import View

_MOST_NAMED = 3


def embeddings(result: BatchResult) -> list[Embedding]:
    """Each item's terms, where they are the answer."""
    if result.settings.analysis["kind"] != "lag_selection":
        return []
    return [vars(item.result)["embedding"] for item in result.items if item.result]


def lead_of(result: BatchResult) -> int:
    return int(result.settings.analysis.get("lead", 1))


def _sentences(result: BatchResult) -> Iterator[str]:
    kind, over, items = result.settings.analysis["kind"], result.settings.over, result.items
    refused = [(item.label, item.error) for item in items if item.error]
    question = load(kind, "show", "VIEW").question
    yield f'{len(items) - len(refused):,} of {len(items):,} {over} have an answer to "{question}"'
    terms, lead = result.words.terms, lead_of(result)
    sets = Counter(terms(own, lead) or "no past value" for own in embeddings(result))
    if repeated := [f"{own} ({n:,} {over})" for own, n in sets.most_common(_MOST_NAMED) if n > 1]:
        yield f"The commonest {'are' if repeated[1:] else 'is'} {'; '.join(repeated)}."
    for code, count in Counter(error.code for _, error in refused).most_common(_MOST_NAMED):
        label, error = next(own for own in refused if own[1].code == code)
        others = f" and {count - 1:,} more were" if count > 1 else " was"
        yield f"{label!r}{others} refused: {_cause(error)}"


def _cause(error: ItemError) -> str:
    return error.detail.replace("`", "")


def _answer(item: BatchItem) -> str | None:
    if item.error:
        return f"Refused: {_cause(item.error)}"
    return item.result.headline if item.result else None


def _tables(result: BatchResult) -> Iterator[Table]:
    """Its CSV stacks the main tables of all the items."""
    main, *_ = load(result.settings.analysis["kind"], "schema", "{Kind}Result").table_columns()
    each = result.settings.over.removesuffix("s")
    caption = f"The answer for each {each}, in brief. The CSV has the whole table of each."
    yield table_of(main, caption, result.items, {each: "label", "answer": _answer})


VIEW = View("What does each series say?", _sentences, _tables)
