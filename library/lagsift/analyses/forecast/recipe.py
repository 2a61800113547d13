"""Which terms each model gets."""

from typing import NamedTuple

from lagsift.analyses.forecast.plan import SEARCHED_ROWS
from lagsift.analyses.forecast.schema import ForecastSettings, Method
from lagsift.analyses.lag_selection.select import select_terms
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term, newest_first, terms_of
from lagsift.series.scale import Scale
from lagsift.series.series import Series

_PAIRED = 20
_RECENT = 12
_LONG = 500
_LONG_OF_INPUTS = 100


class Recipe(NamedTuple):
    """Each list of terms has the selected ones, and runs from the newest."""

    method: Method
    neighbors: int | None
    selected: list[Term]
    recent: list[Term]
    long: list[Term]
    leading: frozenset[Term]
    """The terms of other columns that may stand in for selected ones at later steps."""

    def later(self, steps: int) -> "Recipe":
        """For a target so many steps later, what other columns say of it comes that much later."""
        moved = {term: term.shifted(min(steps, -term.offset)) for term in self.selected}
        selected = {new if new in self.leading else old for old, new in moved.items()}
        return self._replace(
            selected=newest_first(selected),
            recent=newest_first({*self.recent} - {*self.selected} | selected),
            long=newest_first({*self.long} | selected),
        )

    def draws_only_on(self, column: str) -> bool:
        return all(term.column == column for term in self.long)

    def may_wander(self, latest: Term) -> bool:
        """The level matters to a local method by definition, and wherever other columns do."""
        alone = self.draws_only_on(latest.column) and latest in self.long
        return alone and self.method in ("auto", "linear")


def choose_recipe(known: Series, settings: ForecastSettings, parallel_map: ParallelMap) -> Recipe:
    selected = candidates = newest_first(terms_of(settings.candidates))
    if settings.max_terms is not None:
        scales = {name: Scale.of(known.column(name)) for name in known.names}
        selected = select_terms(
            known,
            Term(settings.target, 1),
            candidates,
            scales,
            theiler=settings.theiler,
            seed=settings.seed,
            max_terms=settings.max_terms,
            rows=SEARCHED_ROWS,
            paired=_PAIRED,
            parallel_map=parallel_map,
        )
    if not selected and settings.method.startswith("local"):
        selected = candidates[:1]

    inputs = {term.column for term in selected} - {settings.target}
    own = [term for term in candidates if term.column == settings.target]
    others = [term for term in candidates if term.column in inputs]
    return Recipe(
        settings.method,
        settings.neighbors,
        selected,
        recent=newest_first({*selected, *own[:_RECENT]}),
        long=newest_first({*selected, *own[:_LONG], *others[:_LONG_OF_INPUTS]}),
        leading=frozenset(others if settings.max_terms else ()),
    )
