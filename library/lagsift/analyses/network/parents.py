"""The terms on which a target's tests are conditioned: an estimate of its parents.

It is forward selection of an additive model, then a backward pass. The target's own past goes
first, so that no column is credited with what that explains. As in MARS (Friedman, 1991), chosen
terms may gain higher degrees, and products with each other. Where the residuals are autocorrelated
at a lag beyond the history, the target at that lag may enter too.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import chdtri

from lagsift.analyses.network.design import RIDGE, Design, Regression, Terms
from lagsift.analyses.network.granger import NESTED, critical_values
from lagsift.base.arrays import Floats

# The chances that a needless term enters. They are lenient, since a term that is missed can make a
# false link, while one too many costs only a little power. Set on benchmarks/network.py.
_OWN_LEVEL = 0.1
_OTHERS_LEVEL = 0.3
_SUBSTITUTE_LEVEL = 0.01
_REFINEMENT_LEVEL = 0.002  # For each.
_ROWS_FOR_EACH_FUNCTION = 5
# These bound the work.
_MOST_STEPS = 20
_MOST_REFINED = 6


class _Step(NamedTuple):
    excess: float
    """By how much its chi-squared passes the critical value."""
    terms: Terms
    functions: Floats


def with_parents(design: Design, target: int) -> Regression:
    model = Regression(design, target, {((target, 1),): design.functions[target, 1, :1]})
    model = _forward(model, _OTHERS_LEVEL)
    # An early term may only have stood in for later ones.
    for terms, functions in [*model.regressors.items()][1:-1]:
        rest = {own: kept for own, kept in model.regressors.items() if own != terms}
        without = Regression(design, target, rest, model.rows)
        if _excess(without, functions, _OWN_LEVEL / design.history) < 0:
            model = Regression(design, target, rest)
    return model


def without_source(model: Regression, source: int) -> Regression:
    """Whatever the source only stood in for takes its place."""
    rest = {
        terms: functions
        for terms, functions in model.regressors.items()
        if all(column != source for column, _ in terms)
    }
    return _forward(Regression(model.design, model.target, rest), _SUBSTITUTE_LEVEL, source)


def _forward(model: Regression, level: float, barred: int | None = None) -> Regression:
    columns, own = len(model.design.functions), slice(model.target, model.target + 1)
    stages: tuple[Callable[[Regression], list[_Step]], ...] = (
        lambda model: [_best_term(model, own, min(level, _OWN_LEVEL), barred)],
        lambda model: [
            _best_term(model, slice(0, columns), level / columns, barred),
            *_refined(model),
        ],
    )
    for steps in stages:
        for _ in range(_MOST_STEPS):
            if model.exact or _room(model) < 1:
                break
            best = max(steps(model), key=lambda step: step.excess)
            if best.excess <= 0:
                break
            model = model.plus({best.terms: best.functions})
    return model


def _room(model: Regression) -> float:
    """For more functions."""
    return model.size / _ROWS_FOR_EACH_FUNCTION - len(model.orthonormal)


def _best_term(model: Regression, columns: slice, level: float, barred: int | None) -> _Step:
    design = model.design
    squares = _squared_z(model, columns)[:, 1:].cumsum(axis=2)[..., NESTED[:-1] - 1]
    squares /= model.design_effects[columns, None, None]
    excess = squares - critical_values(design.history, level)[:, :-1]
    # A term may not cost over half of the rows.
    fewest = np.count_nonzero(design.present[model.target, :2].all(axis=0)) / 2
    excess[np.count_nonzero(design.present[columns, 1:] & model.rows, axis=2) < fewest] = 0
    excess[np.arange(columns.start, columns.stop) == barred] = 0
    column, lag, nested = map(int, np.unravel_index(excess.argmax(), excess.shape))
    term = columns.start + column, lag + 1
    return _Step(excess.max(), (term,), design.functions[term][: NESTED[nested]])


def _refined(model: Regression) -> list[_Step]:
    return [
        _Step(_excess(model, functions, _REFINEMENT_LEVEL), terms, functions)
        for terms, functions in _refinements(model)
        if len(functions) <= _room(model)
    ]


def _refinements(model: Regression) -> Iterator[tuple[Terms, Floats]]:
    design = model.design
    lag = int(np.abs(model.autocorrelations[: model.rows.size // 2]).argmax())
    if lag > design.history:
        yield ((model.target, lag),), design.beyond_history(model.target, lag)
    single = [terms[0] for terms in model.regressors if len(terms) == 1]
    chosen = [term for term in single if term[1] <= design.history][:_MOST_REFINED]
    for term in chosen:
        yield (term,), design.all_degrees(*term)
        if design.spent:
            yield (term, term), design.with_seasons(*term, model.target)
    for first, second in combinations(chosen, 2):
        products = design.functions[first][:2, None] * design.functions[second][:2]
        yield (first, second), products.reshape(4, -1)


def _excess(model: Regression, functions: Floats, level: float) -> float:
    left = model.residualise(functions)
    gram = left @ left.T + 100 * RIDGE * model.rows.size * np.eye(len(left))
    sums = left @ model.residuals
    squares = model.freedom * sums @ lapack.dposv(gram, sums)[1]
    return float(squares / model.design_effects.max()) - _critical_value(len(functions), level)


def _squared_z(model: Regression, columns: slice) -> Floats:
    """Of each function on its own. It takes no residuals of them, and so is quick."""
    functions, norms = model.design.functions[columns], model.design.norms[columns].ravel()
    flat = functions.reshape(norms.size, -1)
    parts = flat @ np.vstack([model.residuals, model.orthonormal]).T
    left_out = flat[:, ~model.rows]
    norms = norms - np.vecdot(left_out, left_out) - np.vecdot(parts[:, 1:], parts[:, 1:])
    squares: Floats = model.freedom * parts[:, 0] ** 2 / (np.abs(norms) + 100 * RIDGE * model.size)
    return squares.reshape(functions.shape[:-1])


_critical_value = cache(lambda count, level: float(chdtri(count, level)))
