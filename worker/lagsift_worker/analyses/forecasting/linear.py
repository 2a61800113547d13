"""A long autoregression, in which older terms are shrunk harder."""

from collections.abc import Collection, Sequence

import numpy as np

from lagsift_core.arrays import Floats
from lagsift_core.rows import Term
from lagsift_worker.analyses.forecasting.past import Lesson, Past
from lagsift_worker.analyses.forecasting.ridge import Moments, by_fold, cross_fit, fold_moments
from lagsift_worker.analyses.forecasting.weights import blend_weights

_FREE = 30.0  # A prior this wide leaves the mean unshrunk.
_FAVOURED = 0.3
_WEIGHING_ROWS = 4000


class Linear:
    """Two fits, blended: one of levels, which shrinks to the mean, and one of the target's
    changes, which shrinks to persistence and so follows a trend.

    The prior spread of a coefficient falls as 1 / lag, except for the `favoured` terms.
    """

    names = ("linear",)

    def __init__(
        self, lesson: Lesson, terms: Sequence[Term], favoured: Collection[Term] = ()
    ) -> None:
        self._terms, past = list(terms), lesson.past
        moments = fold_moments(
            lesson, lambda rows: (self._features(past[rows]), lesson.futures(past[rows]))
        )
        spreads = [max(1 / (1 - t.offset), _FAVOURED * (t in favoured)) for t in terms]
        levels = np.diag([_FREE, *spreads])
        priors = [(np.zeros(len(levels)), levels)]
        if own := [1 + i for i, term in enumerate(terms) if term.column == past.latest.column]:
            changes = np.diag([1.0, *spreads])
            changes[own[1:], own[:-1]] = -changes[own[:-1], own[:-1]]
            priors.append((np.eye(len(levels))[own[0]], np.delete(changes, own[-1], axis=1)))
        fits = list(lesson.each(lambda prior: _fitted(lesson, moments, *prior), priors))

        def errors(some: Past) -> Floats:
            features, futures = self._features(some), lesson.futures(some)
            return np.stack([by_fold(features, fit, some.folds) - futures for fit in fits], axis=1)

        weights = blend_weights(past.thinned(_WEIGHING_ROWS).mapped(errors, lesson.each))
        self.coefficients: Floats = np.einsum("mfts,ms->fts", fits, weights)
        """Folds by the constant and the terms by steps."""

    def predict(self, past: Past) -> Floats:
        """Origins by steps."""
        return by_fold(self._features(past), self.coefficients, past.folds)

    def _features(self, past: Past) -> Floats:
        features = past.values([past.latest, *self._terms])
        features[:, 0] = 1.0
        return features


def _fitted(lesson: Lesson, moments: Moments, centre: Floats, basis: Floats) -> Floats:
    """Under the prior that the coefficients are `centre + basis @ noise`."""
    explained = (moments.gram @ centre)[..., None]
    shifted = Moments(
        basis.T @ moments.gram @ basis,
        basis.T @ (moments.cross - explained),
        moments.squares - centre @ (2 * moments.cross - explained),
    )
    return centre[:, None] + basis @ cross_fit(shifted, len(lesson.past), lesson.steps)
