"""What the plans of the pair-counting analyses share: the epsilons, the rows and the work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lagsift.analyses._resolution.schema import ResolutionSpec
from lagsift.analyses.plan import require_rows, resolve_theiler
from lagsift.base.arrays import Floats
from lagsift.base.schema import Note
from lagsift.counting.samples import EVERY_PAIR
from lagsift.counting.schedule import schedule
from lagsift.counting.stencils import FAST_BITS, Nesting
from lagsift.errors import Refused
from lagsift.series.rows import Term, count_times, newest_first
from lagsift.series.scale import Scale, rounding_step
from lagsift.series.series import Series

MAX_EXHAUSTIVE = 20
"""The most terms, beside the target, whose subsets are all counted."""

LESS_WORK = "Leave `pairs` at `auto`, or use fewer `epsilons`, fewer terms or a shorter series."

_DEFAULT_EPSILONS = np.geomspace(0.01, 3, 40)
"""In spreads: about the range of the figures of Holstein & Kantz."""


@dataclass(frozen=True)
class Resolution:
    settings: dict[str, Any]
    """The fields of `ResolutionSettings`."""
    notes: list[Note]
    work: float
    memory: float
    parts: int

    @classmethod
    def resolve(
        cls,
        series: Series,
        spec: ResolutionSpec,
        terms: Sequence[Term],
        scales: Mapping[str, Scale],
        placeholders: Sequence[Term] = (),
        nesting: Nesting | None = None,
    ) -> Self:
        """Epsilon is in the units of the first term's column. `placeholders` count only as work."""
        name = terms[0].column
        spreads = {column: scale.spread for column, scale in scales.items()}
        rows = require_rows(series, terms)
        step = rounding_step(series.column(name), spreads[name])
        epsilons = spec.epsilons or default_epsilons(spreads[name], step).tolist()
        settings: dict[str, Any] = {
            "theiler": resolve_theiler(series, spec, name, scales[name], rows),
            "seed": spec.seed,
            "epsilons": epsilons,
            "spreads": spreads,
            "rounding_step": step,
        }
        notes = [] if spec.epsilons is None else _on_the_lattice(np.array(epsilons), step, name)
        counted = tuple(newest_first([*terms, *placeholders]))
        ordered = {term.column: series.column(term.column) for term in counted}
        ordered = {column: np.sort(values[~np.isnan(values)]) for column, values in ordered.items()}
        # A very wide window leaves so few pairs that a sample might hold none.
        may_sample = spec.pairs == "auto" and settings["theiler"] < count_times(series, rows) / 2
        units = epsilon_units(spreads, name)
        chains = schedule(series, counted, rows, epsilons, ordered, units, may_sample, nesting)
        if chains[-1][-1].method.sample != EVERY_PAIR:
            settings["pairs"] = "sampled"
        steps, values = [step for chain in chains for step in chain], series.length * len(ordered)
        # The schedule's seconds are those of the fastest cores, on 16-bit lanes.
        slower = 2.0 if series.length < 2**FAST_BITS else 2.6
        work = slower * sum(step.seconds for step in steps) + values * (2e-7 + 1e-8 * len(steps))
        histograms = any(step.method.name != "nested" for step in steps)
        memory = 1e7 + 80 * series.length + 60 * values + 100 * 2 ** len(counted) * histograms
        return cls(settings, notes, work, memory, len(chains))


def epsilon_units(spreads: Mapping[str, float], column: str) -> dict[str, float]:
    """Each column's epsilon, as a multiple of the epsilon in `column`."""
    return {name: spread / spreads[column] for name, spread in spreads.items()}


def default_epsilons(spread: float, step: float | None) -> Floats:
    """On rounded data, half way between multiples of the step, safe from rounding error."""
    epsilons = _DEFAULT_EPSILONS * spread
    return epsilons if step is None else np.unique(np.floor(epsilons / step) + 0.5) * step


def require_countable(terms: int, remedy: str, most: int = MAX_EXHAUSTIVE) -> None:
    if terms > most:
        raise Refused("too_many_terms", f"That is {terms} terms; at most {most} fit. {remedy}")


def _on_the_lattice(epsilons: Floats, step: float | None, name: str) -> list[Note]:
    # Multiples of a power of two, such as whole numbers, are subtracted exactly.
    if step is None or np.log2(step).is_integer():
        return []
    multiples = epsilons[epsilons < 1e6 * step] / step
    if not np.any((np.abs(multiples - np.rint(multiples)) < 1e-6) & (multiples > 0.5)):
        return []
    message = (
        f"Column {name!r} is rounded to steps of {step:.6g}, and some epsilons are multiples of "
        "that. Floating-point error then decides whether values exactly epsilon apart match. "
        "Add half a step to those epsilons."
    )
    return [Note(code="epsilon_on_rounding_step", message=message)]
