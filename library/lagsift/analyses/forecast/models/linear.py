"""A long autoregression with a Minnesota prior (Litterman, 1986): older terms are shrunk harder.

With regressors it is an ARX model, in which automatic relevance determination weighs them.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.components.regressors import Regressors
from lagsift.analyses.forecast.kernels.maps import Map, run_map
from lagsift.analyses.forecast.ridge import Moments, best_fit, cross_fit, fold_moments, relevances
from lagsift.analyses.forecast.windows import LIMIT, UNLIMITED, Origins, Table, Training, padded
from lagsift.base.arrays import Floats
from lagsift.series.rows import Term

# The prior spreads of the coefficients, against 1 for the latest value's. Chosen on real data.
_DECAY = 0.7
_FAVOURED = 0.3
_MEAN = 30.0
_TREND, _TREND_TERMS = 3.0, 10
_NO_COLUMNS = np.empty((0, 0))


class Autoregression:
    """A fitted map. One of a single step is iterated, unless it draws on other columns."""

    def __init__(self, table: Table, fit: Map) -> None:
        self._table, self.map = table, fit
        steps = fit.coefficients.shape[1]
        self.reach = UNLIMITED if steps == 1 and not fit.terms[:, 0].any() else steps

    def predict(self, origins: Origins, horizon: int) -> Floats:
        folds = np.minimum(origins.folds, len(self.map.coefficients) - 1)
        steps = min(horizon, self.reach)
        return padded(run_map(self._table.windows(origins), folds, self.map, steps), horizon)


def fit_linear(
    training: Training,
    terms: Sequence[Term],
    favoured: Collection[Term],
    periods: Sequence[int] = (),
) -> list[Autoregression]:
    """One for each prior. The terms run from the newest; those `favoured` are shrunk little."""
    moments, fits = _moments(training, terms, _NO_COLUMNS), []
    for prior in _priors(terms, training.table.target, favoured, 0, periods):
        shifted = prior.applied(moments)
        penalty = best_fit(shifted.total(), len(training.rows)).penalty
        fits.append(_fitted(training.table, terms, _NO_COLUMNS, prior, shifted, penalty))
    return fits


def fit_arx(
    training: Training, terms: Sequence[Term], regressors: Regressors
) -> tuple[Autoregression, Floats]:
    """With the likelier prior. Also gives each block of regressors' gain in chi-squared."""
    moments, rows = _moments(training, terms, regressors.values), len(training.rows)
    priors = _priors(terms, training.table.target, (), regressors.blocks.size)
    prior = min(priors, key=lambda prior: best_fit(prior.applied(moments.total()), rows).cost)
    octaves = np.frexp(np.arange(len(terms) + 1))[1]
    blocks = np.append(octaves, octaves[-1] + 1 + regressors.blocks)
    spreads, gains = relevances(prior.applied(moments.total()), rows, blocks)
    prior = prior._replace(basis=prior.basis * spreads)
    fit = _fitted(training.table, terms, regressors.values, prior, prior.applied(moments), 1.0)
    return fit, gains[octaves[-1] + 1 :]


class _Prior(NamedTuple):
    """The coefficients are `centre + basis @ noise`."""

    centre: Floats
    basis: Floats

    def applied(self, moments: Moments) -> Moments:
        explained = (moments.gram @ self.centre)[..., None]
        return Moments(
            self.basis.T @ moments.gram @ self.basis,
            self.basis.T @ (moments.cross - explained),
            moments.squares - self.centre @ (2 * moments.cross - explained),
        )


def _priors(
    terms: Sequence[Term],
    target: str,
    favoured: Collection[Term],
    regressors: int,
    periods: Sequence[int] = (),
) -> list[_Prior]:
    """One is on levels, and shrinks to the mean. The other is on changes: it shrinks to the latest
    value, and is blind to the level, so it follows one that moves.
    """
    spreads = [max(_spread(1 - t.offset, periods), _FAVOURED * (t in favoured)) for t in terms]
    spreads += [_FAVOURED] * regressors
    levels = _Prior(np.zeros(1 + len(spreads)), np.diag([_MEAN, *spreads]))
    own = [1 + place for place, term in enumerate(terms) if term.column == target]
    if not own:
        return [levels]
    # A drift may wander too, so it is read from the terms if they suffice.
    basis = np.diag([float(len(own) < _TREND_TERMS or regressors > 0), *spreads])
    # Each term goes with the next older, as a change. The oldest goes with the newest, as a trend.
    basis[own[-1], own[-1]] = _TREND / len(own)
    basis[np.roll(own, -1), own] -= basis[own, own]
    return [levels, _Prior(np.eye(len(basis))[own[0]], basis)]


def _spread(lag: int, periods: Sequence[int]) -> float:
    """It falls with the lag, but less at each multiple of a season and on the lags just past it."""
    spread: float = lag**-_DECAY
    for period in periods:
        cycles = max((lag + period // 4) // period, 1)
        past = lag - cycles * period
        spread = max(spread, _FAVOURED * cycles**-_DECAY / (1 + max(past, -2 * past)))
    return spread


def _moments(training: Training, terms: Sequence[Term], regressors: Floats) -> Moments:
    table, rows, steps, parallel_map = training

    def design(some: slice) -> tuple[Floats, Floats]:
        own = rows[some]
        parts = [np.ones((len(own), 1)), table.read(own, terms)]
        parts += [regressors[own.steps + 1]] if regressors.size else []
        return np.hstack(parts), table.futures(own, steps)

    return fold_moments(rows.folds, design, parallel_map)


def _fitted(
    table: Table,
    terms: Sequence[Term],
    known: Floats,
    prior: _Prior,
    folds: Moments,
    penalty: float,
) -> Autoregression:
    fitted = prior.centre[:, None] + prior.basis @ cross_fit(folds, penalty)
    coefficients, limits = np.ascontiguousarray(fitted.transpose(0, 2, 1)), (-LIMIT, LIMIT)
    fit = Map(table.places(terms), known, _NO_COLUMNS, _NO_COLUMNS, coefficients, limits)
    return Autoregression(table, fit)
