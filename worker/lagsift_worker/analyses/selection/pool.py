"""The candidates: how much evidence each needs, and which deserve a trial."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from lagsift.schemas.base import embedding_of
from lagsift_core.plans.base import MIN_ROWS
from lagsift_core.plans.candidates import DEFAULT_HISTORY
from lagsift_core.plans.lag_selection import LEVEL
from lagsift_core.rows import Term, newest_first
from lagsift_worker.analyses.selection.fit import Fit
from lagsift_worker.analyses.selection.sample import Sample
from lagsift_worker.analyses.selection.screen import Proposal as Proposal
from lagsift_worker.analyses.selection.screen import Screen, views_of
from lagsift_worker.chunks import ChunkMap

_RANKED = 60
_CLOSE = 12


class Pool:
    def __init__(self, sample: Sample, candidates: Sequence[Term], each: ChunkMap) -> None:
        self.sample, self.terms = sample, newest_first(candidates)
        # The recent terms keep half of the level among them, however many the others are.
        recent = np.array([term.offset > -DEFAULT_HISTORY for term in self.terms])
        shares = 1 / recent.size + recent / max(recent.sum(), 1)
        self._shares = dict(zip(self.terms, (shares / shares.sum()).tolist(), strict=True))
        views = each(lambda column: views_of(sample, *column), [*embedding_of(candidates).items()])
        self._views = list(chain.from_iterable(views))
        self._proposals = [proposal for view in self._views for proposal in view.proposals]
        self._priors = 2 * np.log([self._shares[proposal[0]] for proposal in self._proposals])

    def level(self, *terms: Term) -> float:
        """The p-value that these terms must reach, to be added together."""
        return LEVEL * math.prod(self._shares.get(term, 1.0) for term in terms)

    def ranked(self, fit: Fit, each: ChunkMap) -> list[Proposal]:
        """What may be worth adding to a fit, the most promising first."""
        if fit.exact:
            return []
        ((screen, close),) = each(lambda fit: (Screen(fit), self._best_close_term(fit)), [fit])
        scores = np.concatenate(list(each(screen.scores, self._views))) + self._priors
        best, *others = (self._proposals[i] for i in np.argsort(-scores, kind="stable")[:_RANKED])
        latest = Term(self.sample.target.column, 0)
        return self.new(fit, [best, close, (latest,) * (latest in self._shares), *others])

    @staticmethod
    def new(fit: Fit, proposals: Iterable[Proposal]) -> list[Proposal]:
        """The distinct proposals, less the terms that the fit has."""
        new = (tuple(term for term in terms if term not in fit.terms) for terms in proposals)
        return list(dict.fromkeys(filter(None, new)))

    def _best_close_term(self, fit: Fit) -> Proposal:
        """By partial correlation. The screen underrates terms that the fit's own nearly explain."""
        beside = [term.shifted(steps) for steps in (-1, 1) for term in fit.terms]
        own = [Term(self.sample.target.column, -back) for back in range(DEFAULT_HISTORY)]
        close = dict.fromkeys(t for t in beside + own if t in self._shares and t not in fit.terms)
        terms = list(close)[: _CLOSE + len(fit.terms)]
        if not terms:
            return ()
        shared = self.sample.has(terms) & fit.trusted
        if np.count_nonzero(shared) < max(MIN_ROWS, 2 * len(fit.design)):
            return ()
        lacking = np.flatnonzero(fit.usable & ~shared)
        values = np.array([self.sample.term(term).values for term in terms])
        left = fit.unexplained(values * (fit.design[0] * shared), lacking)
        sizes = np.einsum("ij,ij->i", left, left) + 1e-12 * fit.size
        return (terms[np.argmax((left @ fit.responses[0]) ** 2 / sizes)],)
