"""The search: add what passes its trial, drop what no longer does, and exchange what is beaten."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lagsift_core.plans.candidates import DEFAULT_HISTORY
from lagsift_core.plans.lag_selection import LEVEL
from lagsift_core.plans.resolution import MAX_EXHAUSTIVE
from lagsift_core.rows import Term, embedding_of, newest_first
from lagsift_worker.analyses.selection.fit import Fit, Score
from lagsift_worker.analyses.selection.interactions import best_pairs, best_subset
from lagsift_worker.analyses.selection.sample import Sample
from lagsift_worker.analyses.selection.screen import Proposal, Screen, views_of
from lagsift_worker.analyses.selection.trial import Trial, try_term
from lagsift_worker.chunks import ChunkMap, T

SHORTLIST = 12

_FRONT_RUNNERS = 3
_RIVALS = 2
_MOST_MOVES = 80


class Rival(NamedTuple):
    """A term that could take another's place, and what the exchange would lose."""

    term: Term
    lost: float
    error: float


class Standing(NamedTuple):
    """A term's trial against the others of its set, and how those do without it."""

    trial: Trial
    without: Score


class Search:
    """After `run`, `fit` is the answer, and `standings` and `rivals` have its evidence."""

    def __init__(
        self,
        sample: Sample,
        candidates: Sequence[Term],
        required: Sequence[Term],
        max_terms: int,
        paired: int,
        each: ChunkMap,
    ) -> None:
        self._sample, self._each, self._max_terms = sample, each, max_terms
        self._required, self._candidates = list(required), newest_first(candidates)
        self._paired = self._candidates[:paired]
        self._shares = _shares(self._candidates)
        views = each(lambda item: views_of(sample, *item), [*embedding_of(candidates).items()])
        self._views = list(chain.from_iterable(views))
        self._proposals = [proposal for view in self._views for proposal in view.proposals]
        self._priors = 2 * np.log([self._shares[proposal[0]] for proposal in self._proposals])
        self._visited: set[frozenset[Term]] = set()
        self.costly: set[Term] = set()
        """Terms that passed, but would have cost over half of the rows."""
        self.standings: dict[Term, Standing] = {}
        self.rivals: dict[Term, list[Rival]] = {}

    def run(self) -> None:
        terms: list[Term] | None = self._required
        while terms is not None:
            self._visited.add(frozenset(terms))
            self.fit = self._alone(partial(Fit, self._sample, terms))
            self._leaders = self._ranked(self.fit)
            terms = self._move()

    def level(self, *terms: Term) -> float:
        """The p-value that these terms must reach, to be added together."""
        return LEVEL * math.prod(self._shares.get(term, 1.0) for term in terms)

    def shortlist(self, size: int = SHORTLIST) -> list[Term]:
        """The answer, then in turn the newest candidates and those that the screen likes best."""
        leading = chain.from_iterable(self._leaders)
        others = chain.from_iterable(zip(self._candidates, leading, strict=False))
        terms = dict.fromkeys(chain(self.fit.terms, others, self._candidates[:size]))
        return list(islice(terms, max(size, len(self.fit.terms))))

    def _move(self) -> list[Term] | None:
        """The next set, from the cheapest step that changes anything."""
        fit = self.fit
        newest = [
            (term,) for term in self._candidates[: len(fit.terms) + 1] if term not in fit.terms
        ]
        first = [*self._leaders[:_FRONT_RUNNERS], *newest[:1]]
        few = len(self._candidates) <= MAX_EXHAUSTIVE
        listed = self._candidates if few else self.shortlist(len(fit.terms) + SHORTLIST - 4)
        if grown := self._grown(first) or self._grown({(t,) for t in listed} - {*first}):
            return grown
        if (pruned := self._pruned()) is not None:
            return pruned
        if exchanged := self._exchanged():
            return exchanged
        if fit.exact or len(fit.terms) + 2 > self._max_terms:
            return None
        return self._grown(best_pairs(fit, self._paired, self._each)) or self._grown(
            best_subset(fit, listed if few else self.shortlist()[:SHORTLIST], self._each)
        )

    def _ranked(self, fit: Fit) -> list[Proposal]:
        """What the screen would add to a fit, the best first."""
        screen = self._alone(partial(Screen, fit))
        scores = np.concatenate(list(self._each(screen.scores, self._views))) + self._priors
        order = np.argsort(-scores, kind="stable")[: 2 * (MAX_EXHAUSTIVE + len(fit.terms))]
        return _new(fit, (self._proposals[index] for index in order))

    def _grown(self, proposals: Iterable[Proposal]) -> list[Term] | None:
        fit = self.fit
        allowed = [
            proposal
            for proposal in sorted(
                _new(fit, proposals), key=lambda terms: newest_first(terms)[0][::-1], reverse=True
            )
            if len(fit.terms) + len(proposal) <= self._max_terms
            and self._is_open([*fit.terms, *proposal])
        ]
        passed = {}
        for proposal, trial in zip(allowed, self._each(self._tried, allowed), strict=True):
            if trial.p_value > self.level(*proposal):
                continue
            if 2 * trial.size < fit.size:
                self.costly.update(proposal)
            else:
                passed[proposal] = round(trial.gain / len(proposal), 4)
        return [*fit.terms, *max(passed, key=passed.__getitem__)] if passed else None

    def _tried(self, proposal: Proposal) -> Trial:
        """The trial of the last term, given the others."""
        *others, last = proposal
        fit = Fit(self._sample, [*self.fit.terms, *others]) if others else self.fit
        return try_term(fit, last, self.level(*proposal))

    def _pruned(self) -> list[Term] | None:
        """Without the terms that fail. Of two that stand in for each other, one stays."""
        terms = self.fit.terms
        weighed = self._each(partial(self._standing, terms), terms)
        self.standings = dict(zip(terms, weighed, strict=True))
        failed = sorted(
            (standing.trial for standing in self.standings.values() if self._fails(standing.trial)),
            key=lambda trial: (round(trial.gain, 4), trial.term.offset),
        )
        for trial in failed:
            if trial is failed[0] or self._fails(
                self._alone(partial(self._standing, terms, trial.term)).trial
            ):
                terms = _without(terms, trial.term)
        return terms if failed else None

    def _standing(self, terms: list[Term], term: Term) -> Standing:
        rest = Fit(self._sample, _without(terms, term))
        return Standing(try_term(rest, term, self.level(term)), rest.score)

    def _fails(self, trial: Trial) -> bool:
        return trial.p_value > self.level(trial.term) and trial.term not in self._required

    def _exchanged(self) -> list[Term] | None:
        terms = self.fit.terms
        self.rivals = {term: self._rivals(term) for term in terms if term not in self._required}
        exchanges = [
            (rival.lost, exchanged)
            for term, rivals in self.rivals.items()
            for rival in rivals
            if rival.lost < -rival.error
            and self._is_open(exchanged := [*_without(terms, term), rival.term])
        ]
        return min(exchanges)[1] if exchanges else None

    def _rivals(self, term: Term) -> list[Rival]:
        rest = self._alone(partial(Fit, self._sample, _without(self.fit.terms, term)))

        def weigh(rival: Term) -> Rival | None:
            trial = try_term(rest, rival, self.level(rival))
            weak = trial.gain < self.standings[term].trial.gain / 2 or 2 * trial.size < rest.size
            if weak or self._fails(trial):
                return None
            lost, error, _ = Fit(self._sample, [*rest.terms, rival]).score.against(self.fit.score)
            return Rival(rival, lost, error)

        leading = [new[0] for new in self._ranked(rest) if len(new) == 1 and new[0] != term]
        return [rival for rival in self._each(weigh, leading[:_RIVALS]) if rival]

    def _is_open(self, terms: list[Term]) -> bool:
        """No set is entered twice, so the search ends."""
        return frozenset(terms) not in self._visited and len(self._visited) < _MOST_MOVES

    def _alone(self, work: Callable[[], T]) -> T:
        return next(self._each(lambda _: work(), [None]))


def _shares(candidates: list[Term]) -> dict[Term, float]:
    """Each candidate's share of the level. The recent ones keep half, however many the others."""
    recent = np.array([term.offset > -DEFAULT_HISTORY for term in candidates])
    shares = 1 / recent.size + recent / max(recent.sum(), 1)
    return dict(zip(candidates, (shares / shares.sum()).tolist(), strict=True))


def _new(fit: Fit, proposals: Iterable[Proposal]) -> list[Proposal]:
    """The distinct proposals, less the terms that the fit has."""
    new = (tuple(term for term in terms if term not in fit.terms) for terms in proposals)
    return list(dict.fromkeys(filter(None, new)))


def _without(terms: list[Term], term: Term) -> list[Term]:
    return [other for other in terms if other != term]
