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
from lagsift.base.arrays import Floats, Ints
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

    def iterated(self, stride: int) -> "Autoregression":
        """Its first so many steps, taken again and again."""
        coefficients = np.ascontiguousarray(self.map.coefficients[:, :stride])
        model = Autoregression(self._table, self.map._replace(coefficients=coefficients))
        model.reach = UNLIMITED
        return model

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
    prior = prior._replace(spreads=prior.spreads * spreads)
    fit = _fitted(training.table, terms, regressors.values, prior, prior.applied(moments), 1.0)
    return fit, gains[octaves[-1] + 1 :]


class _Prior(NamedTuple):
    """The coefficients are `centre` plus independent noise of these `spreads`.

    The noise of each of the `paired` features is also subtracted from the next one's coefficient,
    and the last one's from the first's.
    """

    centre: Floats
    spreads: Floats
    paired: Ints

    def applied(self, moments: Moments) -> Moments:
        """The moments for a fit of the noise."""
        explained = (moments.gram @ self.centre)[..., None]
        return Moments(
            self._of_noise(self._of_noise(moments.gram).mT),
            self._of_noise(moments.cross - explained),
            moments.squares - self.centre @ (2 * moments.cross - explained),
        )

    def coefficients(self, noise: Floats) -> Floats:
        """Both are folds by features by outputs."""
        scaled = noise * self.spreads[:, None]
        scaled[:, np.roll(self.paired, -1)] -= scaled[:, self.paired]
        return self.centre[:, None] + scaled

    def _of_noise(self, sums: Floats) -> Floats:
        changed = sums.copy()
        changed[..., self.paired, :] -= sums[..., np.roll(self.paired, -1), :]
        changed *= self.spreads[:, None]
        return changed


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
    own = np.array([1 + place for place, t in enumerate(terms) if t.column == target], np.int64)
    levels = _Prior(np.zeros(1 + len(spreads)), np.array([_MEAN, *spreads]), own[:0])
    if not own.size:
        return [levels]
    # A drift may wander too, so it is read from the terms if they suffice.
    changes = np.array([float(own.size < _TREND_TERMS or regressors > 0), *spreads])
    # Each term goes with the next older, as a change. The oldest goes with the newest, as a trend.
    changes[own[-1]] = _TREND / own.size
    return [levels, _Prior(1.0 * (np.arange(changes.size) == own[0]), changes, own)]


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
    fitted = prior.coefficients(cross_fit(folds, penalty))
    coefficients, limits = np.ascontiguousarray(fitted.transpose(0, 2, 1)), (-LIMIT, LIMIT)
    fit = Map(table.places(terms), known, _NO_COLUMNS, _NO_COLUMNS, coefficients, limits)
    return Autoregression(table, fit)
