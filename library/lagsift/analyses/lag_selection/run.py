"""One set of past values that matter, with the evidence for each."""

from lagsift.analyses.lag_selection.plan import MOST_ROWS, MOST_TERMS
from lagsift.analyses.lag_selection.ranking import Ranking
from lagsift.analyses.lag_selection.regression import Fit, Score
from lagsift.analyses.lag_selection.sample import Sample
from lagsift.analyses.lag_selection.schema import (
    Alternative,
    Evidence,
    LagSelectionResult,
    LagSelectionSettings,
    Linearity,
)
from lagsift.analyses.lag_selection.stepwise import Stepwise
from lagsift.analyses.run import Analysis
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import Note, embedding_of, format_embedding
from lagsift.series.rows import Term, rows_of, terms_of

_NEGLIGIBLE = 0.01  # Nats.


class LagSelectionAnalysis(Analysis[LagSelectionSettings, bool, Score]):
    """Each step of the search needs the last, so it is all preparation."""

    preparation = 0.95

    def prepare(self, parallel_map: ParallelMap) -> None:
        settings = self.settings
        self._required = terms_of(settings.required)
        target = Term(settings.target, settings.lead)
        start: list[Term] = []
        # All the rows of a long series start from the sample's answer, and mend it where they can.
        long = rows_of(self.series, [target]).size > MOST_ROWS
        for size in dict.fromkeys([MOST_ROWS if long else None, settings.sampled_rows]):
            self._sample = Sample(
                self.series,
                target,
                self.plan.scales,
                settings.theiler,
                size,
                settings.seed,
                parallel_map,
            )
            self._ranking = Ranking(self._sample, terms_of(settings.candidates), parallel_map)
            self._search = Stepwise(
                self._ranking,
                self._required,
                settings.max_terms,
                settings.paired_terms,
                parallel_map,
            )
            self._search.run(start)
            start = self._search.fit.terms

    def parts(self) -> dict[bool, float]:
        """The two linear models to compare the answer with: without its terms, and with them."""
        return {False: 1.0, True: 1.0}

    def run_part(self, part: bool, parallel_map: ParallelMap) -> Score:
        terms = self._search.fit.terms
        return Fit(self._sample, terms if part else [], beside=terms, linear=True).score

    def merge(self, partials: list[Score]) -> LagSelectionResult:
        (nothing, linear), fit = partials, self._search.fit
        information, error, ratio = nothing.against(fit.score)
        return LagSelectionResult(
            settings=self.settings,
            notes=self.plan.notes + self._notes(),
            embedding=embedding_of(fit.terms),
            information=information,
            standard_error=error,
            error_left=1 / ratio,
            row_count=fit.size,
            linear=self._linearity(linear) if fit.terms else None,
            evidence=sorted(map(self._evidence, fit.terms), key=lambda row: -row.information),
            alternatives=sorted(self._alternatives(), key=lambda row: row.information_lost),
        )

    def _evidence(self, term: Term) -> Evidence:
        test, (information, error, ratio), helps = self._search.removals[term]
        level = self._ranking.level(term)
        return Evidence(
            column=term.column,
            offset=term.offset,
            information=information,
            standard_error=error,
            error_ratio=ratio,
            p_value=min(test.p_value * self.settings.level / level, 1.0),
            changes=None if not helps else "mean" if test.p_values[0] <= level else "spread",
            required=term in self._required,
        )

    def _alternatives(self) -> list[Alternative]:
        return [
            Alternative(
                embedding=embedding_of({*self._search.fit.terms, substitute} - {term}),
                removed=embedding_of([term]),
                added=embedding_of([substitute]),
                information_lost=lost,
                standard_error=error,
            )
            for term, substitutes in self._search.substitutes.items()
            for substitute, (lost, error, _) in substitutes.items()
            if _about_as_good(lost, error)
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
        if costly := self._search.costly - {*terms}:
            message = (
                f"Left out {format_embedding(embedding_of(costly))}: each seems to help, but gaps "
                "or groups would leave under half of the rows. To keep one, make it `required`."
            )
            notes.append(Note(code="candidates_left_out", message=message))
        if len(terms) == MOST_TERMS:
            message = f"The answer has {MOST_TERMS} terms, which is the limit. More may help."
            notes.append(Note(code="term_limit", message=message))
        return notes


def _about_as_good(lost: float, error: float) -> bool:
    return lost <= max(2 * error, _NEGLIGIBLE)
