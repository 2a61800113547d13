"""The error of the method of analogues, with J*(ε) and other embeddings (Holstein & Kantz)."""

import math
from bisect import bisect_left
from collections import Counter
from typing import Any, Literal

import numpy as np

from lagsift.analyses._resolution.plan import epsilon_units
from lagsift.analyses.optimal_embedding.run import OptimalEmbeddingAnalysis
from lagsift.analyses.optimal_embedding.schema import OptimalEmbeddingResult
from lagsift.analyses.plan import require_rows
from lagsift.analyses.prediction_error.analogues import Analogues, Predictor
from lagsift.analyses.prediction_error.kernels import ALL_EPSILONS
from lagsift.analyses.prediction_error.plan import PARTS
from lagsift.analyses.prediction_error.schema import (
    EmbeddingError,
    PredictionErrorResult,
    PredictionErrorRow,
    PredictionErrorSettings,
)
from lagsift.analyses.run import Analysis
from lagsift.analyses.schema import BaseResult
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap, checkpoint
from lagsift.base.schema import Embedding, Note
from lagsift.series.rows import Term, terms_of
from lagsift.stats.sampling import one_from_each_stratum

Source = Literal["optimal", "standard", "given"]

_RANKED_COVERAGE = 0.5
"""An embedding that predicts only a few easy rows could show the lowest error of all."""
_WORTH_ALL_EPSILONS = 3  # One histogram costs about as much as this many sums at one epsilon.
_PAIRS_IN_A_CHUNK = 2**24
_LONGEST_BLOCK = 320


class PredictionErrorAnalysis(Analysis[PredictionErrorSettings, int, Floats]):
    """Each part is some blocks of rows. All embeddings share their rows."""

    preparation = 0.3

    def first_stage(self) -> OptimalEmbeddingAnalysis:
        plan: Any = self.plan
        return OptimalEmbeddingAnalysis(plan, self.series)

    def prepare(self, parallel_map: ParallelMap) -> None:
        settings, search = self.settings, self.first_result
        assert isinstance(search, OptimalEmbeddingResult)
        self._search = search
        self._epsilons = sorted(set(settings.epsilons))
        fixed = [_key(e) for e in settings.standard_embeddings + settings.embeddings]
        optimal = [
            (_key(row.embedding), self._epsilons.index(row.epsilon))
            for row in search.rows
            if row.embedding is not None
        ]
        uses = Counter(terms for terms, _ in optimal if terms not in fixed)
        frequent = [terms for terms, count in uses.items() if count >= _WORTH_ALL_EPSILONS]
        predictors: list[Predictor] = [(terms, ALL_EPSILONS) for terms in fixed + frequent]
        predictors += [own for own in optimal if own[0] not in fixed + frequent]
        self._predictors = {own: place for place, own in enumerate(dict.fromkeys(predictors))}

        target = Term(settings.target, settings.lead)
        terms = {target, *terms_of(search.settings.shortlist)}.union(*fixed)
        self._rows = require_rows(self.series, terms)
        scale = self.plan.scales[settings.target]
        actual = self.series.column(settings.target)[self._rows + settings.lead]
        self._outliers = np.count_nonzero(np.abs(actual - scale.centre) > scale.reach)
        units = epsilon_units(settings.spreads, settings.target)
        futures = scale.clipped(actual)
        checkpoint()
        self._analogues = Analogues(
            self.series,
            units,
            settings.theiler,
            self._rows,
            futures,
            self._epsilons,
            [*self._predictors],
        )
        # Consecutive rows share most of their work, so a sample is of blocks, evenly spread.
        size = min(max(_PAIRS_IN_A_CHUNK // self.series.length, 4), _LONGEST_BLOCK)
        count = -(-self._rows.size // size)
        wanted = -(-(settings.sampled_rows or self._rows.size) // size)
        starts = size * one_from_each_stratum(count, wanted, settings.seed)
        self._blocks = [self._rows[start : start + size] for start in starts]
        self._predicted = sum(map(len, self._blocks))

    def parts(self) -> dict[int, float]:
        return dict.fromkeys(range(min(PARTS, len(self._blocks))), 1.0)

    def run_part(self, part: int, parallel_map: ParallelMap) -> Floats:
        chunks = parallel_map(self._analogues.errors, self._blocks[part::PARTS])
        return sum(chunks, next(chunks))

    def merge(self, partials: list[Floats]) -> BaseResult:
        self._squares, self._covered = np.sum(partials, axis=0)
        rows, errors = [], []
        for optimal in self._search.rows:
            scores = self._compare(optimal.epsilon, optimal.embedding)
            rows.append(_summary(optimal.epsilon, scores))
            errors += scores
        notes = list(self._search.notes)
        if self._outliers:
            message = (
                f"{self._outliers} far outliers among the values to predict were pulled in to the "
                "edge of the rest, so that they do not decide the errors."
            )
            notes.append(Note(code="outliers_clipped", message=message))
        found = self._search.settings
        settled: dict[str, Any] = {
            "shortlist": found.shortlist,
            "pairs": found.pairs,
            "sampled_rows": None,
        }
        if self._predicted < self._rows.size:
            settled |= {"pairs": "sampled", "sampled_rows": self._predicted}
            message = (
                f"Errors and coverage are over a seeded sample of {self._predicted:,} of "
                f"{self._rows.size:,} rows, each predicted from all the data. An error is then "
                f"uncertain by about {math.sqrt(0.5 / self._predicted):.1%}, or more for heavy "
                "tails. For every row, set the option pairs to all."
            )
            notes.append(Note(code="rows_sampled", message=message))
        settings = self.settings.model_copy(update=settled)
        return PredictionErrorResult(settings=settings, notes=notes, rows=rows, errors=errors)

    def _compare(self, epsilon: float, optimal: Embedding | None) -> list[EmbeddingError]:
        embeddings: dict[Source, list[Embedding]] = {
            "optimal": [] if optimal is None else [optimal],
            "standard": self.settings.standard_embeddings,
            "given": self.settings.embeddings,
        }
        scores = [
            self._score(epsilon, embedding, source)
            for source, listed in embeddings.items()
            for embedding in listed
        ]
        ranked = [score for score in scores if (score.coverage or 0) >= _RANKED_COVERAGE]
        # An embedding that is listed twice is one rival, and rounding breaks no tie.
        rivals = sorted({_key(own.embedding or {}): own.rmse or 0 for own in ranked}.values())
        for score in ranked:
            score.rank = 1 + bisect_left(rivals, (score.rmse or 0) * (1 - 1e-12))
        return scores

    def _score(self, epsilon: float, embedding: Embedding, source: Source) -> EmbeddingError:
        level, terms = self._epsilons.index(epsilon), _key(embedding)
        predictor = (terms, ALL_EPSILONS if (terms, ALL_EPSILONS) in self._predictors else level)
        cell = self._predictors[predictor], level
        covered, spread = self._covered[cell], self.settings.spreads[self.settings.target]
        return EmbeddingError(
            epsilon=epsilon,
            embedding=embedding,
            source=source,
            rmse=spread * math.sqrt(self._squares[cell] / covered) if covered else None,
            coverage=covered / self._predicted,
        )


def _key(embedding: Embedding) -> frozenset[Term]:
    return frozenset(terms_of(embedding))


def _summary(epsilon: float, scores: list[EmbeddingError]) -> PredictionErrorRow:
    optimal = [s.model_dump(exclude={"source"}) for s in scores if s.source == "optimal"]
    standard = [s for s in scores if s.source == "standard" and s.rank]
    best = min(standard, key=lambda score: score.rank or 0, default=None)
    return PredictionErrorRow(
        **(optimal[0] if optimal else {"epsilon": epsilon, "embedding": None}),
        standard_embedding=best.embedding if best else None,
        standard_rmse=best.rmse if best else None,
    )
