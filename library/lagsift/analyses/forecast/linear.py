"""A long autoregression, in which older terms are shrunk harder."""

from collections.abc import Collection, Sequence

import numpy as np

from lagsift.analyses.forecast.past import Lesson, Past
from lagsift.analyses.forecast.ridge import Fit, Moments, by_fold, cross_fit, fold_moments
from lagsift.analyses.forecast.weights import blend_weights
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term

# These set the prior spreads of the coefficients, against 1 for the latest value's.
_DECAY = 0.7
_FAVOURED = 0.3
_MEAN = 30.0
_TREND = 3.0

_TREND_TERMS = 10
_CLEARLY_LIKELIER = 4.0
_WEIGHING_ROWS = 2000


class Linear:
    """Two fits, blended: one of levels, which shrinks to the mean, and one of the target's
    changes, which shrinks to persistence and follows a trend.
    """

    def __init__(
        self, lesson: Lesson, terms: Sequence[Term], favoured: Collection[Term] = ()
    ) -> None:
        """The terms run from the newest. Those `favoured` are shrunk little, however old."""
        self._terms, past = list(terms), lesson.past

        def design(some: Past) -> tuple[Floats, Floats]:
            return self._features(some), lesson.futures(some) - some.level()

        moments = fold_moments(lesson, lambda rows: design(past[rows]))
        priors = _priors(past, terms, favoured)
        fits = list(lesson.parallel_map(lambda prior: _fitted(lesson, moments, *prior), priors))
        self.favours_levels = fits[0].cost < fits[-1].cost - _CLEARLY_LIKELIER
        both = np.array([fit.coefficients for fit in fits])

        def errors(some: Past) -> Floats:
            features, futures = design(some)
            return np.stack([by_fold(features, own, some.folds) - futures for own in both], axis=1)

        weights = blend_weights(past.thinned(_WEIGHING_ROWS).mapped(errors, lesson.parallel_map))
        self.coefficients: Floats = np.einsum("mfts,ms->fts", both, weights)
        """Folds by the constant and the terms by steps."""

    def forecasts(self, past: Past, parallel_map: ParallelMap) -> Floats:
        return past.mapped(self.predict, parallel_map)

    def predict(self, past: Past) -> Floats:
        """Origins by steps."""
        return past.level() + by_fold(self._features(past), self.coefficients, past.folds)

    def _features(self, past: Past) -> Floats:
        features = past.shapes([past.latest, *self._terms])
        features[:, 0] = 1.0
        return features


def _priors(
    past: Past, terms: Sequence[Term], favoured: Collection[Term]
) -> list[tuple[Floats, Floats]]:
    """Under each, the coefficients are `centre + basis @ noise`."""
    spreads = [max((1 - term.offset) ** -_DECAY, _FAVOURED * (term in favoured)) for term in terms]
    levels = np.zeros(1 + len(terms)), np.diag([_MEAN, *spreads])
    own = [1 + place for place, term in enumerate(terms) if term.column == past.latest.column]
    if not own:
        return [levels]
    # The drift of a wandering series may wander too, so it is read from the terms if they suffice.
    basis = np.diag([float(not past.wanders or len(own) < _TREND_TERMS), *spreads])
    # Each term goes with the next older, as a change. The oldest goes with the newest, as a trend.
    basis[own[-1], own[-1]] = _TREND / len(own)
    basis[np.roll(own, -1), own] -= basis[own, own]
    changes = np.eye(len(basis))[own[0]], basis
    return [changes] if past.wanders else [levels, changes]


def _fitted(lesson: Lesson, moments: Moments, centre: Floats, basis: Floats) -> Fit:
    explained = (moments.gram @ centre)[..., None]
    shifted = Moments(
        basis.T @ moments.gram @ basis,
        basis.T @ (moments.cross - explained),
        moments.squares - centre @ (2 * moments.cross - explained),
    )
    fit = cross_fit(shifted, len(lesson.past), lesson.steps)
    return fit._replace(coefficients=centre[:, None] + basis @ fit.coefficients)
