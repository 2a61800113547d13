"""The answer of `nonlinearity` in words, and its table."""

from collections.abc import Iterator

from lagsift.analyses.nonlinearity.schema import NonlinearityResult
from lagsift.show.tables import rounded, table_of
from lagsift.show.view import View

_NULL = "a linear Gaussian process behind a monotonic sensor"
_LOWEST = 5


def _sentences(result: NonlinearityResult) -> Iterator[str]:
    settings, rows = result.settings, result.surrogates
    column, p = settings.quantity(settings.target), f"p = {rounded(result.p_value, 2)}"
    if result.significant:
        yield f"There is evidence that {column} is not {_NULL} ({p})."
    else:
        yield f"There is no evidence of nonlinearity in {column} ({p}): it could be {_NULL}."
    yield (
        f"Analogues leave {result.statistic:.3f} of the error of a linear prediction, against "
        f"{rows[0].statistic:.3f} to {rows[-1].statistic:.3f} in {len(rows):,} surrogates."
    )
    if result.significant:
        yield "That is no proof of chaos: a season, a drift or skewed shocks can do the same."


VIEW = View(
    "Is the series nonlinear?",
    _sentences,
    {},
    more_tables=lambda result: [
        table_of(
            "The surrogates that were best predicted",
            result.surrogates[:_LOWEST],
            {"number": "surrogate", "statistic": "error left"},
            {},
        )
    ],
)
