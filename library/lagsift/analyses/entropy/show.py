"""The answer of `entropy` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses._resolution.show import ENTROPY_HEADINGS, TOO_FEW_PAIRS
from lagsift.analyses.entropy.schema import EntropyResult, EntropyRow
from lagsift.base.schema import format_embedding
from lagsift.show.tables import rounded
from lagsift.show.view import View

_ENOUGH_PAIRS = 100


def _sentences(result: EntropyResult) -> Iterator[str]:
    rows = sorted((row for row in result.rows if row.pairs), key=lambda row: row.epsilon)
    if not rows:
        yield TOO_FEW_PAIRS
        return
    of, given = result.settings.of, result.settings.given
    condition = f" given {format_embedding(given)}" if given else ""
    # The finest that is well counted, and the coarsest at which most pairs still differ.
    telling = [r for r in rows if r.pairs >= _ENOUGH_PAIRS and r.correlation_sum < 0.5] or rows[:1]
    ends = " and ".join(dict.fromkeys(map(_entropy_at, (telling[0], telling[-1]))))
    yield f"The entropy of {format_embedding(of)}{condition} is {ends}."


def _entropy_at(row: EntropyRow) -> str:
    entropy, error = row.conditional_entropy or 0, row.standard_error or 0
    return f"{rounded(entropy)} ± {rounded(error, 2)} nats at ε = {rounded(row.epsilon)}"


VIEW = View(
    "How uncertain are these values?",
    _sentences,
    {
        "rows": (
            "The entropy at each resolution ε, in nats",
            ENTROPY_HEADINGS | {"joint_entropy": "joint entropy", "pairs": "pairs"},
        )
    },
)
