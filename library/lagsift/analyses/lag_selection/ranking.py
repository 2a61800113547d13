"""The order in which candidates are tested, and the level that each must reach.

The levels are a weighted Bonferroni correction (Genovese, Roeder & Wasserman, 2006) that favours
recent terms.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from lagsift.analyses.candidates import DEFAULT_HISTORY
from lagsift.analyses.lag_selection.regression import Fit
from lagsift.analyses.lag_selection.sample import Sample
from lagsift.analyses.lag_selection.screening import Proposal as Proposal
from lagsift.analyses.lag_selection.screening import Screening, batches_of
from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import embedding_of
from lagsift.series.rows import Term, newest_first

_RANKED = 60
_CLOSE = 12


class Ranking:
    def __init__(
        self, sample: Sample, candidates: Sequence[Term], alpha: float, parallel_map: ParallelMap
    ) -> None:
        self.sample, self.terms = sample, newest_first(candidates)
        self._alpha = alpha
        self._latest: tuple[Fit, Screening, Proposal] | None = None
        self.has_inputs = any(term.column != sample.target.column for term in candidates)
        # The recent terms keep half of the level among them, however many the others are.
        recent = np.array([term.offset > -DEFAULT_HISTORY for term in self.terms])
        shares = 1 / max(recent.size, 1) + recent / max(recent.sum(), 1)
        self._shares = dict(zip(self.terms, (shares / shares.sum()).tolist(), strict=True))
        batches = parallel_map(
            lambda column: batches_of(sample, *column), [*embedding_of(candidates).items()]
        )
        self._batches = list(chain.from_iterable(batches))
        self._priors = [
            2 * np.log([self._shares[terms[0]] for terms in batch.proposals])
            for batch in self._batches
        ]

    def level(self, *terms: Term) -> float:
        """The p-value that these terms must reach, to be added together."""
        return self._alpha * math.prod(self._shares.get(term, 1.0) for term in terms)

    def ranked(self, fit: Fit, parallel_map: ParallelMap, own: bool = False) -> list[Proposal]:
        """What may be worth adding, the most promising first; or only the target's `own` terms."""
        target = self.sample.target.column
        wanted = [n for n, batch in enumerate(self._batches) if not own or batch.column == target]
        if fit.exact or not wanted:
            return []
        if self._latest is None or self._latest[0] is not fit:
            (self._latest,) = parallel_map(
                lambda fit: (fit, Screening(fit), self._best_close_term(fit)), [fit]
            )
        _, screening, close = self._latest
        scores = np.concatenate(
            [*parallel_map(lambda n: screening.scores(self._batches[n]) + self._priors[n], wanted)]
        )
        proposals = [*chain.from_iterable(self._batches[n].proposals for n in wanted)]
        best, *others = (proposals[i] for i in np.argsort(-scores, kind="stable")[:_RANKED])
        latest = Term(target, 0)
        return self.new(fit, [best, close, (latest,) * (latest in self._shares), *others])

    @staticmethod
    def new(fit: Fit, proposals: Iterable[Proposal]) -> list[Proposal]:
        """The distinct proposals, less the terms that the fit has."""
        new = (tuple(term for term in terms if term not in fit.terms) for terms in proposals)
        return list(dict.fromkeys(filter(None, new)))

    def _best_close_term(self, fit: Fit) -> Proposal:
        """By partial correlation. Screening underrates terms that the fit's own nearly explain."""
        beside = [term.shifted(steps) for steps in (-1, 1) for term in fit.terms]
        own = [Term(self.sample.target.column, -back) for back in range(DEFAULT_HISTORY)]
        close = dict.fromkeys(t for t in beside + own if t in self._shares and t not in fit.terms)
        terms = list(close)[: _CLOSE + len(fit.terms)]
        if not terms:
            return ()
        shared = self.sample.has(terms) & fit.unclipped
        if np.count_nonzero(shared) < max(MIN_ROWS, 2 * len(fit.design)):
            return ()
        lacking = np.flatnonzero(fit.usable & ~shared)
        values = np.array([self.sample.term(term).values for term in terms])
        left = fit.residualise(values * (fit.design[0] * shared), lacking)
        sizes = np.einsum("ij,ij->i", left, left) + 1e-12 * fit.size
        return (terms[np.argmax((left @ fit.residuals[0]) ** 2 / sizes)],)
