"""One set of past values that matter, with the evidence for each."""

import math
from collections.abc import Iterator
from functools import partial

from lagsift.analyses.lag_selection.delay import feedback_delay
from lagsift.analyses.lag_selection.independence import independence_test
from lagsift.analyses.lag_selection.plan import MOST_ROWS, MOST_TERMS
from lagsift.analyses.lag_selection.regression import Fit, Score
from lagsift.analyses.lag_selection.schema import (
    Alternative,
    Evidence,
    LagSelectionResult,
    LagSelectionSettings,
    Linearity,
    Reason,
    Rejected,
)
from lagsift.analyses.lag_selection.select import Query, select
from lagsift.analyses.lag_selection.stepwise import RUNNERS_UP, Stepwise
from lagsift.analyses.run import Analysis
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import Note, embedding_of
from lagsift.series.rows import Term, rows_of, terms_of

_NEGLIGIBLE = 0.01  # Nats.


class LagSelectionAnalysis(Analysis[LagSelectionSettings, bool, Score]):
    """Each step of the search needs the last, so it is all preparation."""

    preparation = 0.95

    def prepare(self, parallel_map: ParallelMap) -> None:
        settings = self.settings
        target = Term(settings.target, settings.lead)
        long = rows_of(self.series, [target]).size > MOST_ROWS
        query = Query(
            target,
            terms_of(settings.candidates),
            settings.theiler,
            settings.seed,
            terms_of(settings.required),
            settings.level,
            settings.max_terms,
            settings.paired_terms,
            [*dict.fromkeys([MOST_ROWS if long else None, settings.sampled_rows])],
        )
        self._search, self._links, self._allowed_for = select(
            self.series, self.plan.scales, query, parallel_map
        )
        inputs = [
            column for column in embedding_of(self._links.fit.terms) if column != target.column
        ]
        self._same_step = {
            term for terms in parallel_map(self._explained_at_lag_0, inputs) for term in terms
        }
        (self._delay,) = parallel_map(
            partial(feedback_delay, self._search.fit.sample), [query.candidates]
        )
        self._rejected = [*self._runners_up()]

    def parts(self) -> dict[bool, float]:
        """The two linear models to compare the answer with: without its terms, and with them."""
        return {False: 1.0, True: 1.0}

    def run_part(self, part: bool, parallel_map: ParallelMap) -> Score:
        fit = self._search.fit
        return Fit(fit.sample, fit.terms if part else [], beside=fit.terms, linear=True).score

    def merge(self, partials: list[Score]) -> LagSelectionResult:
        (nothing, linear), fit = partials, self._search.fit
        information, error, ratio = nothing.against(fit.score)
        return LagSelectionResult(
            settings=self.settings,
            notes=self._allowed_for.still_apt(self.plan.notes) + self._notes(),
            embedding=embedding_of(fit.terms),
            information=information,
            standard_error=error,
            error_left=1 / ratio,
            row_count=fit.size,
            allowed_for=self._allowed_for,
            delay=self._delay,
            linear=self._linearity(linear) if fit.terms else None,
            evidence=sorted(map(self._evidence, fit.terms), key=lambda row: -row.information),
            alternatives=sorted(self._alternatives(), key=lambda row: row.information_lost),
            rejected=sorted(self._rejected, key=lambda row: (row.p_value, row.single_p_value))[
                :RUNNERS_UP
            ],
        )

    def _search_of(self, term: Term) -> Stepwise:
        """The search in which a term was tested."""
        return self._search if term.column == self.settings.target else self._links

    def _evidence(self, term: Term) -> Evidence:
        search = self._search_of(term) if term in self._links.removals else self._search
        test, (information, error, ratio), helps, _ = search.removals[term]
        alpha = self.settings.level
        p_value = test.p_value * alpha / search.ranking.level(term)
        if required := term.offset in self.settings.required.get(term.column, []):
            # It was not searched for, so it needs no allowance for the other candidates. Its
            # information is tested too, so that the two figures cannot disagree.
            z = information / error if error else 0.0
            p_value = 2 * min(test.p_value, math.erfc(z / math.sqrt(2)) / 2)
            helps = p_value <= alpha
        level = alpha if required else search.ranking.level(term)
        only_spread = test.p_values[1] <= level < test.p_values[0]
        return Evidence(
            column=term.column,
            offset=term.offset,
            information=information,
            standard_error=error,
            error_ratio=ratio,
            p_value=min(p_value, 1.0),
            changes=None if not helps else "spread" if only_spread else "mean",
            required=required,
            same_step=term in self._same_step,
        )

    def _explained_at_lag_0(self, column: str) -> list[Term]:
        """The column's terms that only foretell its value at the target's own step."""
        fit, alpha = self._links.fit, self.settings.level
        now = Term(column, self.settings.lead)
        if independence_test(fit, now, alpha).p_value > alpha:
            return []

        def explained(term: Term) -> bool:
            given = Fit(fit.sample, [*(other for other in fit.terms if other != term), now])
            return independence_test(given, term, alpha).p_value > alpha

        return [term for term in fit.terms if term.column == column and explained(term)]

    def _runners_up(self) -> Iterator[Rejected]:
        for search in dict.fromkeys([self._search, self._links]):
            for term, test in search.runners_up().items():
                if self._search_of(term) is not search:
                    continue
                level, gain, size = search.ranking.level(term), max(test.gain, 0), max(test.size, 1)
                yield Rejected(
                    column=term.column,
                    offset=term.offset,
                    lag=self.settings.lead - term.offset,
                    information=gain,
                    standard_error=math.sqrt(
                        -math.expm1(-2 * gain) / size + test.functions / 2 / size**2
                    ),
                    p_value=min(test.p_value * self.settings.level / level, 1.0),
                    single_p_value=test.p_value,
                    reason=self._reason(search, term, test.p_value <= level),
                )

    def _reason(self, search: Stepwise, term: Term, significant: bool) -> Reason:
        if not significant:
            return "not_significant"
        if term in search.costly:
            return "too_few_rows"
        return "no_room" if len(search.fit.terms) >= self.settings.max_terms else "adds_too_little"

    def _alternatives(self) -> list[Alternative]:
        terms = self._search.fit.terms
        return [
            Alternative(
                embedding=embedding_of({*terms, substitute} - {term}),
                removed=embedding_of([term]),
                added=embedding_of([substitute]),
                information_lost=lost,
                standard_error=error,
            )
            for term in terms
            for substitute, (lost, error, _) in self._search_of(term)
            .substitutes.get(term, {})
            .items()
            if _about_as_good(lost, error) and substitute not in terms
        ]

    def _linearity(self, linear: Score) -> Linearity:
        lost, error, ratio = linear.against(self._search.fit.score)
        return Linearity(
            adequate=_about_as_good(lost, error),
            information_lost=lost,
            standard_error=error,
            error_ratio=ratio,
        )

    def _notes(self) -> list[Note]:
        notes, terms = [], self._search.fit.terms
        if costly := (self._search.costly | self._links.costly) - {*terms}:
            named = self.series.outline().words.terms(embedding_of(costly), self.settings.lead)
            message = (
                f"Left out {named}: each seems to help, but gaps or groups would leave under half "
                "of the rows. To keep one, list it in the option required."
            )
            notes.append(Note(code="candidates_left_out", message=message))
        if len(terms) == MOST_TERMS:
            message = f"The answer has {MOST_TERMS} past values, which is the limit. More may help."
            notes.append(Note(code="term_limit", message=message))
        return notes


def _about_as_good(lost: float, error: float) -> bool:
    return lost <= max(2 * error, _NEGLIGIBLE)
