"""The answer of `entropy` in words, and its table."""

from collections.abc import Iterator

from lagsift.analyses._resolution.show import ENTROPY_COLUMNS, TOO_FEW_PAIRS, about_entropy
from lagsift.analyses.entropy.schema import EntropyResult, EntropyRow
from lagsift.base.schema import Embedding
from lagsift.base.text import joined, rounded
from lagsift.show.tables import Table, table_of
from lagsift.show.view import View

_ENOUGH_PAIRS = 100


def _sentences(result: EntropyResult) -> Iterator[str]:
    rows = sorted((row for row in result.rows if row.pairs), key=lambda row: row.epsilon)
    if not rows:
        yield TOO_FEW_PAIRS
        return
    of, given = result.settings.of, result.settings.given
    condition = f", given {_named(result, given)}," if given else ""
    # The finest that is well counted, and the coarsest at which most pairs still differ.
    telling = [r for r in rows if r.pairs >= _ENOUGH_PAIRS and r.correlation_sum < 0.5] or rows[:1]
    ends = ", and ".join(dict.fromkeys(map(_entropy_at, (telling[0], telling[-1]))))
    yield f"The entropy of {_named(result, of)}{condition} is {ends}."


def _named(result: EntropyResult, embedding: Embedding) -> str:
    """Counted from the latest of the values whose entropy it is."""
    of, spans = result.settings.of, result.words.spans
    now, each = max(offsets[-1] for offsets in of.values()), []
    for column, offsets in embedding.items():
        times = ["at that time" if embedding is not of else "at one time"] * (now in offsets)
        if earlier := [now - offset for offset in offsets if offset < now]:
            times.append(f"{spans(earlier)} earlier")
        if later := [offset - now for offset in offsets if offset > now]:
            times.append(f"{spans(later)} later")
        alone = embedding == of == {column: [now]}
        each.append(column if alone else f"{column} ({joined(times)})")
    return joined(each, last=", and ")


def _entropy_at(row: EntropyRow) -> str:
    entropy, error = rounded(row.conditional_entropy or 0), rounded(row.standard_error or 0, 2)
    return f"{entropy} ± {error} nats at resolution ε = {rounded(row.epsilon)}"


def _tables(result: EntropyResult) -> Iterator[Table]:
    yield table_of(
        "rows",
        f"The entropy at each resolution. {about_entropy(result.settings)}",
        result.rows,
        {"ε": "epsilon", **ENTROPY_COLUMNS, "joint entropy": "joint_entropy", "pairs": "pairs"},
    )


VIEW = View("How uncertain are these values?", _sentences, _tables)
