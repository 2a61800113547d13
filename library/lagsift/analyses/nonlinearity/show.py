"""The answer of `nonlinearity` in words, and its table."""

from collections.abc import Iterator

from lagsift.analyses.nonlinearity.schema import NonlinearityResult
from lagsift.base.text import rounded
from lagsift.show.tables import Table, table_of
from lagsift.show.view import View

_NULL = "a linear process with Gaussian noise, perhaps on a distorted scale"


def _sentences(result: NonlinearityResult) -> Iterator[str]:
    settings, rows = result.settings, result.surrogates
    column, p = settings.quantity(settings.target), f"p = {rounded(result.p_value, 2)}"
    if result.significant:
        yield f"There is evidence of nonlinearity in {column} ({p}): it is unlike {_NULL}."
    else:
        yield f"There is no evidence of nonlinearity in {column} ({p}): it could be {_NULL}."
    yield (
        f"Looking up similar moments leaves {result.statistic:.1%} of the error of a linear "
        f"prediction, against {rows[0].statistic:.1%} to {rows[-1].statistic:.1%} in "
        f"{len(rows):,} random series of that kind."
    )
    if result.significant:
        yield "That is no proof of chaos: a season, a drift or skewed shocks can do the same."


def _tables(result: NonlinearityResult) -> Iterator[Table]:
    rows = result.surrogates
    statistics = {
        "the data": result.statistic,
        "the lowest surrogate": rows[0].statistic,
        "the middle surrogate": rows[len(rows) // 2].statistic,
        "the highest surrogate": rows[-1].statistic,
    }
    yield table_of(
        "surrogates",
        f"The data beside its {len(rows):,} surrogates. Those are random series with the same "
        "values and about the same autocorrelation. The error is that of a linear prediction, "
        "once similar moments have corrected it.",
        [*statistics],
        {"series": str, "error left": lambda which: f"{statistics[which]:.1%}"},
    )


VIEW = View("Is the series nonlinear?", _sentences, _tables)
