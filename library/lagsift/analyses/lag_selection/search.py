"""The search: add what passes its trial, drop what no longer does, and exchange what is beaten."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lagsift.analyses._resolution.plan import MAX_EXHAUSTIVE
from lagsift.analyses.lag_selection.fit import Comparison, Fit
from lagsift.analyses.lag_selection.interactions import best_pairs, best_subset
from lagsift.analyses.lag_selection.pool import Pool, Proposal
from lagsift.analyses.lag_selection.trial import Trial, try_term
from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.parallel import ParallelMap, T
from lagsift.series.rows import Term

SHORTLIST = 12

_FRONT_RUNNERS = 4
_NEARLY_BEST = 0.75
_RIVALS = 3
_INERTIA = 2.0
_MOST_ADDITIONS = 40
_MOST_CHALLENGES = 12  # Of single terms by their rivals; after that, no more are exchanged.
# These are in nats.
_WORTH_AN_EXCHANGE = 0.005
_RENT = 0.0003


class Standing(NamedTuple):
    """A term's trial against the others of its set, and what the set would lose without it."""

    trial: Trial
    removal: Comparison
    helps: bool


class Search:
    """After `run`, `fit` is the answer, and `standings` and `rivals` have its evidence."""

    def __init__(
        self,
        pool: Pool,
        required: Sequence[Term],
        max_terms: int,
        paired: int,
        parallel_map: ParallelMap,
    ) -> None:
        self._pool, self._required, self._max_terms, self._parallel_map = (
            pool,
            required,
            max_terms,
            parallel_map,
        )
        self._paired = pool.terms[:paired]
        self._tried: set[frozenset[Term]] = set()
        self._challenges, self._inertia = 0, 1.0
        self.fit = self._fitted(required)
        self.standings: dict[Term, Standing] = {}
        self.rivals: dict[Term, dict[Term, Comparison]] = {}
        """For each term, the others that could take its place, and what that would lose."""
        self.costly: set[Term] = set()
        """Terms that passed, but would have cost over half of the rows."""

    def run(self, start: Sequence[Term] = ()) -> None:
        """From an earlier answer, if any. Terms at the edge of paying then stay as they were."""
        if start:
            self.fit, self._inertia = self._entered([*start]), _INERTIA
        while fit := self._with_one_more() or self._pruned() or self._exchanged() or self._joined():
            self.fit = fit

    def shortlist(self, size: int) -> list[Term]:
        """The answer, then in turn the newest candidates and those that the screen likes best."""
        newest = self._pool.terms[:size]
        others = zip(newest, chain.from_iterable(self._leaders), strict=False)
        terms = dict.fromkeys(chain(self.fit.terms, *others, newest))
        return list(islice(terms, max(size, len(self.fit.terms))))

    def _with_one_more(self) -> Fit | None:
        """Trials are dear, so the rest of the shortlist gets one only if the front runners fail."""
        self._leaders = self._pool.ranked(self.fit, self._parallel_map)
        front = self._leaders[:_FRONT_RUNNERS]
        rest = [(term,) for term in self.shortlist(len(self.fit.terms) + SHORTLIST - 2)]
        return self._grown(front) or self._grown(terms for terms in rest if terms not in front)

    def _joined(self) -> Fit | None:
        """With terms that matter only together."""
        fit, terms = self.fit, self._pool.terms
        if fit.exact or len(fit.terms) + 2 > self._max_terms:
            return None
        few = terms if len(terms) <= MAX_EXHAUSTIVE else self.shortlist(SHORTLIST)[:SHORTLIST]
        paired = self._grown(best_pairs(fit, self._paired, self._parallel_map))
        return paired or self._grown(best_subset(fit, few, self._parallel_map))

    def _grown(self, proposals: Iterable[Proposal]) -> Fit | None:
        """With the best proposal that passes its trial, if that makes the fit better."""
        fit, level = self.fit, self._pool.level
        allowed = [new for new in self._pool.new(fit, proposals) if self._is_open(fit.terms, new)]
        merits = {}
        for proposal, trial in zip(allowed, self._parallel_map(self._trial, allowed), strict=True):
            if trial.p_value > level(*proposal):
                continue
            if fit.terms and 2 * trial.size < fit.size:
                self.costly.update(proposal)
            else:
                merits[proposal] = max(trial.gain, 0) * trial.size / len(proposal)
        if not merits:
            return None
        # Old terms of a periodic or smooth series often edge out new ones that lead further.
        good = [new for new in merits if merits[new] >= _NEARLY_BEST * max(merits.values())]
        newest = max(good, key=lambda new: (new[0].offset, merits[new]))
        grown = self._entered([*fit.terms, *newest])
        worth = fit.score.against(grown.score).lost
        return grown if _pays(worth / self._inertia, len(fit.terms)) else None

    def _trial(self, proposal: Proposal) -> Trial:
        """Of the last term, given the others."""
        *others, last = proposal
        fit = Fit(self.fit.sample, [*self.fit.terms, *others]) if others else self.fit
        return try_term(fit, last, self._pool.level(*proposal))

    def _pruned(self) -> Fit | None:
        """Without the terms that fail. Of two that stand in for each other, one stays."""
        fit = self.fit
        standings = self._parallel_map(partial(self._standing, fit), fit.terms)
        self.standings = dict(zip(fit.terms, standings, strict=True))
        failed = [term for term in self._optional() if not self.standings[term].helps]
        failed.sort(key=lambda term: (round(self.standings[term].removal.lost, 4), term.offset))
        for term in failed:
            if fit is self.fit or not self._alone(partial(self._standing, fit, term)).helps:
                fit = self._fitted(_without(fit.terms, term))
        return fit if failed else None

    def _standing(self, fit: Fit, term: Term) -> Standing:
        rest = Fit(fit.sample, _without(fit.terms, term), beside=[term])
        level, removal = self._pool.level(term), rest.score.against(fit.score)
        trial = try_term(rest, term, level)
        pays = _pays(removal.lost * self._inertia, len(rest.terms))
        return Standing(trial, removal, trial.p_value <= level and pays)

    def _optional(self) -> list[Term]:
        return [term for term in self.fit.terms if term not in self._required]

    def _exchanged(self) -> Fit | None:
        """With the rival that most clearly beats a term in its place."""
        terms = self.fit.terms
        self.rivals = {term: self._rivals(term) for term in self._optional()}
        better = [
            (exchange.lost, _replaced(terms, term, rival))
            for term, rivals in self.rivals.items()
            for rival, exchange in rivals.items()
            if -exchange.lost > max(exchange.error, self._margin(term, rival))
            and self._is_open(_without(terms, term), (rival,))
        ]
        if not better or self._challenges >= _MOST_CHALLENGES:
            return None
        self._challenges += len(terms)
        return self._entered(min(better)[1])

    def _margin(self, term: Term, rival: Term) -> float:
        """Of two sets that both determine the target, the older may only be easier to fit."""
        misfit = self._alone(lambda: self.fit.misfit[0]) if rival.offset < term.offset else 0.0
        return _WORTH_AN_EXCHANGE + float(max(misfit, 0)) ** 4

    def _rivals(self, term: Term) -> dict[Term, Comparison]:
        fit, rest = self.fit, self._fitted(_without(self.fit.terms, term))

        def exchange(rival: Term) -> Comparison | None:
            level = self._pool.level(rival)
            trial = try_term(rest, rival, level)
            weak = (
                trial.p_value > level or trial.gain < _NEARLY_BEST * self.standings[term].trial.gain
            )
            if weak or 2 * trial.size < rest.size or not self._has_rows([*fit.terms, rival]):
                return None
            return Fit(fit.sample, _replaced(fit.terms, term, rival)).score.against(fit.score)

        leaders = self._pool.ranked(rest, self._parallel_map)
        rivals = [new[0] for new in leaders if len(new) == 1 and new[0] != term][:_RIVALS]
        exchanges = zip(rivals, self._parallel_map(exchange, rivals), strict=True)
        return {rival: comparison for rival, comparison in exchanges if comparison}

    def _is_open(self, terms: list[Term], proposal: Proposal) -> bool:
        """Is there room, and are there rows? No set is entered twice, so the search ends."""
        grown = frozenset([*terms, *proposal])
        fresh = grown not in self._tried and len(self._tried) < _MOST_ADDITIONS
        return fresh and len(grown) <= self._max_terms and self._has_rows(grown)

    def _has_rows(self, terms: Iterable[Term]) -> bool:
        return bool(np.count_nonzero(self._pool.sample.has(terms)) >= MIN_ROWS)

    def _entered(self, terms: list[Term]) -> Fit:
        self._tried.add(frozenset(terms))
        return self._fitted(terms)

    def _fitted(self, terms: Sequence[Term]) -> Fit:
        return self._alone(partial(Fit, self._pool.sample, terms))

    def _alone(self, work: Callable[[], T]) -> T:
        """Even single steps go through `parallel_map`, which is where a canceled job stops."""
        return next(self._parallel_map(lambda _: work(), [None]))


def _pays(information: float, others: int) -> bool:
    """The larger the set, the more a term must add. That cuts a long tail of faint terms."""
    return information > _RENT * others


def _without(terms: list[Term], term: Term) -> list[Term]:
    return [other for other in terms if other != term]


def _replaced(terms: list[Term], term: Term, rival: Term) -> list[Term]:
    return [rival if other == term else other for other in terms]
