"""Stepwise selection: forward and backward steps (Efroymson, 1960), and swaps (Miller, 1984).

With conditional-independence tests as its criterion, it finds a Markov blanket as IAMB does
(Tsamardinos, Aliferis & Statnikov, 2003). It departs from both in adding several terms at once
where they matter only together.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lagsift.analyses._resolution.plan import MAX_EXHAUSTIVE
from lagsift.analyses.lag_selection.independence import Dependence, independence_test
from lagsift.analyses.lag_selection.interactions import best_pairs, best_subset
from lagsift.analyses.lag_selection.ranking import Proposal, Ranking
from lagsift.analyses.lag_selection.regression import Comparison, Fit
from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.parallel import ParallelMap, T
from lagsift.series.rows import Term

SHORTLIST = 12
RUNNERS_UP = 5

_TESTED_FIRST = 4
_NEARLY_BEST = 0.75
_SUBSTITUTES = 3
_HYSTERESIS = 2.0
# These are in nats.
_SWAP_MARGIN = 0.005
_COMPLEXITY_PENALTY = 0.0003
# These bound the work and the memory.
_MOST_ADDITIONS = 40
_MOST_SWAP_TESTS = 12  # Of single terms; after that, no more are swapped.
_KEPT_VALUES = 5_000_000


class Removal(NamedTuple):
    """A term's test against the others of its set, and what the set would lose without it."""

    test: Dependence
    loss: Comparison
    helps: bool
    rest: Fit | None
    """The fit without it, if that is small enough to keep."""


class Stepwise:
    """After `run`, `fit` is the answer, and `removals` and `substitutes` have its evidence."""

    def __init__(
        self,
        ranking: Ranking,
        required: Sequence[Term],
        max_terms: int,
        paired: int,
        parallel_map: ParallelMap,
    ) -> None:
        self.ranking, self._parallel_map = ranking, parallel_map
        self._required, self._max_terms = required, max_terms
        self._paired = ranking.terms[:paired]
        self._tried: set[frozenset[Term]] = set()
        self._tests: dict[Proposal, Dependence] = {}
        self._swap_tests, self._hysteresis = 0, 1.0
        self.fit = self._fitted(required)
        self.removals: dict[Term, Removal] = {}
        self.substitutes: dict[Term, dict[Term, Comparison]] = {}
        """For each term, the others that could take its place, and what that would lose."""
        self.costly: set[Term] = set()
        """Terms that passed, but would have cost over half of the rows."""

    def run(self, start: Sequence[Term] = ()) -> None:
        """From an earlier answer, if any. Terms at the edge of the penalty stay as they were."""
        if start:
            self.fit, self._hysteresis = self._entered([*start]), _HYSTERESIS
        elif self.ranking.has_inputs:
            # The target's own past goes first, so that no input is credited with what it explains.
            own = partial(self.ranking.ranked, parallel_map=self._parallel_map, own=True)
            while fit := self._grown(own(self.fit)[:_TESTED_FIRST]):
                self.fit = fit
        while (
            fit := self._forward()
            or self._backward()
            or self._swapped()
            or self._with_interaction()
        ):
            self.fit = fit

    def shortlist(self, size: int) -> list[Term]:
        """The answer, then in turn the newest candidates and those that screening ranks highest."""
        newest = self.ranking.terms[:size]
        others = zip(newest, chain.from_iterable(self._top_ranked), strict=False)
        terms = dict.fromkeys(chain(self.fit.terms, *others, newest))
        return list(islice(terms, max(size, len(self.fit.terms))))

    def runners_up(self) -> dict[Term, Dependence]:
        """The tests, given the answer, of the candidates that came closest."""
        first = [terms for terms in self._top_ranked if len(terms) == 1][:RUNNERS_UP]
        new = [terms for terms in first if terms not in self._tests]
        tests = self._tests | dict(zip(new, self._parallel_map(self._test, new), strict=True))
        return {terms[0]: test for terms, test in tests.items() if len(terms) == 1}

    def _forward(self) -> Fit | None:
        """Tests are costly, so the rest of the shortlist is tested only if the first few fail."""
        self._top_ranked = self.ranking.ranked(self.fit, self._parallel_map)
        self._tests.clear()
        front = self._top_ranked[:_TESTED_FIRST]
        rest = [(term,) for term in self.shortlist(len(self.fit.terms) + SHORTLIST - 2)]
        rest += [terms for terms in self._top_ranked if len(terms) == 1][:RUNNERS_UP]
        return self._grown(front) or self._grown(terms for terms in rest if terms not in front)

    def _with_interaction(self) -> Fit | None:
        """With terms that matter only together."""
        fit, terms = self.fit, self.ranking.terms
        if fit.exact or len(terms) < 2 or len(fit.terms) + 2 > self._max_terms:
            return None
        few = terms if len(terms) <= MAX_EXHAUSTIVE else self.shortlist(SHORTLIST)[:SHORTLIST]
        paired = self._grown(best_pairs(fit, self._paired, self._parallel_map))
        return paired or self._grown(best_subset(fit, few, self._parallel_map))

    def _grown(self, proposals: Iterable[Proposal]) -> Fit | None:
        """With the best proposal that passes its test, if that makes the fit better."""
        fit, level = self.fit, self.ranking.level
        allowed = [
            new for new in self.ranking.new(fit, proposals) if self._may_enter(fit.terms, new)
        ]
        gains = {}
        for proposal, test in zip(allowed, self._parallel_map(self._test, allowed), strict=True):
            self._tests[proposal] = test
            if test.p_value > level(*proposal):
                continue
            if fit.terms and 2 * test.size < fit.size:
                self.costly.update(proposal)
            else:
                gains[proposal] = max(test.gain, 0) * test.size / len(proposal)
        if not gains:
            return None
        # Old terms of a periodic or smooth series often edge out new ones that lead further.
        good = [new for new in gains if gains[new] >= _NEARLY_BEST * max(gains.values())]
        newest = max(good, key=lambda new: (new[0].offset, gains[new]))
        grown = self._entered([*fit.terms, *newest])
        worth = self._worth(newest[-1], self._tests[newest], fit.score.against(grown.score))
        return grown if _beats_penalty(worth / self._hysteresis, len(fit.terms)) else None

    def _test(self, proposal: Proposal) -> Dependence:
        """Of the last term, given the others."""
        *others, last = proposal
        fit = Fit(self.fit.sample, [*self.fit.terms, *others]) if others else self.fit
        return independence_test(fit, last, self.ranking.level(*proposal))

    def _backward(self) -> Fit | None:
        """Without the terms that fail. Of two that stand in for each other, one stays."""
        fit = self.fit
        removals = self._parallel_map(partial(self._removal, fit), fit.terms)
        self.removals = dict(zip(fit.terms, removals, strict=True))
        failed = [term for term in self._optional() if not self.removals[term].helps]
        failed.sort(key=lambda term: (round(self.removals[term].loss.lost, 4), term.offset))
        for term in failed:
            if fit is self.fit or not self._alone(partial(self._removal, fit, term)).helps:
                fit = self._fitted(_without(fit.terms, term))
        return fit if failed else None

    def _removal(self, fit: Fit, term: Term) -> Removal:
        rest = _fit_without(fit, term)
        level, loss = self.ranking.level(term), rest.score.against(fit.score)
        test = independence_test(rest, term, level)
        worthwhile = _beats_penalty(
            self._worth(term, test, loss) * self._hysteresis, len(rest.terms)
        )
        small = rest.design.size * len(fit.terms) <= _KEPT_VALUES
        return Removal(test, loss, test.p_value <= level and worthwhile, rest if small else None)

    def _worth(self, term: Term, test: Dependence, loss: Comparison) -> float:
        """A link that passed its test is a finding, so noise in the scores may not undo it."""
        own = term.column == self.fit.sample.target.column
        return loss.lost if own else max(loss.lost, test.gain)

    def _optional(self) -> list[Term]:
        return [term for term in self.fit.terms if term not in self._required]

    def _swapped(self) -> Fit | None:
        """With the substitute that most clearly beats a term in its place."""
        terms = self.fit.terms
        self.substitutes = {term: self._substitutes(term) for term in self._optional()}
        better = [
            (exchange.lost, _replaced(terms, term, substitute))
            for term, substitutes in self.substitutes.items()
            for substitute, exchange in substitutes.items()
            if -exchange.lost > max(exchange.error, self._margin(term, substitute))
            and self._may_enter(_without(terms, term), (substitute,))
        ]
        if not better or self._swap_tests >= _MOST_SWAP_TESTS:
            return None
        self._swap_tests += len(terms)
        return self._entered(min(better)[1])

    def _margin(self, term: Term, substitute: Term) -> float:
        """Of two sets that both determine the target, the older may only be easier to fit."""
        older = substitute.offset < term.offset
        lack_of_fit = self._alone(lambda: self.fit.lack_of_fit[0]) if older else 0.0
        return _SWAP_MARGIN + float(max(lack_of_fit, 0)) ** 4

    def _substitutes(self, term: Term) -> dict[Term, Comparison]:
        fit = self.fit
        rest = self.removals[term].rest or self._alone(partial(_fit_without, fit, term))

        def exchange(substitute: Term) -> Comparison | None:
            level = self.ranking.level(substitute)
            test = independence_test(rest, substitute, level)
            weak = test.p_value > level or test.gain < _NEARLY_BEST * self.removals[term].test.gain
            if weak or 2 * test.size < rest.size or not self._has_rows([*fit.terms, substitute]):
                return None
            return Fit(fit.sample, _replaced(fit.terms, term, substitute)).score.against(fit.score)

        top_ranked = self.ranking.ranked(rest, self._parallel_map)
        singles = [new[0] for new in top_ranked if len(new) == 1 and new[0] != term]
        substitutes = singles[:_SUBSTITUTES]
        exchanges = zip(substitutes, self._parallel_map(exchange, substitutes), strict=True)
        return {substitute: comparison for substitute, comparison in exchanges if comparison}

    def _may_enter(self, terms: list[Term], proposal: Proposal) -> bool:
        """Is there room, and are there rows? No set is entered twice, so the search ends."""
        grown = frozenset([*terms, *proposal])
        fresh = grown not in self._tried and len(self._tried) < _MOST_ADDITIONS
        return fresh and len(grown) <= self._max_terms and self._has_rows(grown)

    def _has_rows(self, terms: Iterable[Term]) -> bool:
        return bool(np.count_nonzero(self.ranking.sample.has(terms)) >= MIN_ROWS)

    def _entered(self, terms: list[Term]) -> Fit:
        self._tried.add(frozenset(terms))
        return self._fitted(terms)

    def _fitted(self, terms: Sequence[Term]) -> Fit:
        return self._alone(partial(Fit, self.ranking.sample, terms))

    def _alone(self, work: Callable[[], T]) -> T:
        """Even single steps go through `parallel_map`, which is where a canceled job stops."""
        return next(self._parallel_map(lambda _: work(), [None]))


def _beats_penalty(information: float, others: int) -> bool:
    """The larger the set, the more a term must add. That cuts a long tail of faint terms."""
    return information > _COMPLEXITY_PENALTY * others


def _fit_without(fit: Fit, term: Term) -> Fit:
    return Fit(fit.sample, _without(fit.terms, term), beside=[term])


def _without(terms: list[Term], term: Term) -> list[Term]:
    return [other for other in terms if other != term]


def _replaced(terms: list[Term], term: Term, substitute: Term) -> list[Term]:
    return [substitute if other == term else other for other in terms]
