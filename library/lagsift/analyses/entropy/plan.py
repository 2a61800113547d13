"""The plan of the `entropy` analysis."""

from lagsift.analyses._resolution.plan import (
    LESS_WORK,
    MAX_EXHAUSTIVE,
    Resolution,
    require_countable,
)
from lagsift.analyses.entropy.schema import Entropy, EntropySettings
from lagsift.analyses.plan import Plan, estimate_result_bytes, require_length, varying_scale
from lagsift.base.schema import Embedding, embedding_of, format_embedding
from lagsift.counting.stencils import Nesting
from lagsift.errors import Refused
from lagsift.series.rows import Term, terms_of
from lagsift.series.series import Series


def plan_entropy(spec: Entropy, series: Series) -> Plan[EntropySettings]:
    if not spec.of:
        raise Refused("no_terms", '`of` is empty. List at least one term, as in {"x": [1]}.')
    if both := set(terms_of(spec.of)) & set(terms_of(spec.given)):
        raise Refused(
            "overlapping_terms",
            f"{format_embedding(embedding_of(both))} is in both `of` and `given`. "
            "Remove it from one of them.",
        )
    of, given = aligned(spec.of, spec.given)
    terms = of + given
    require_countable(len(terms), "Shorten `of` or `given`.", MAX_EXHAUSTIVE + 1)
    require_length(series, -min(term.offset for term in terms))
    scales = {column: varying_scale(series, column) for column in spec.of | spec.given}
    resolution = Resolution.resolve(series, spec, terms, scales, nesting=subsets(of, given))
    return Plan[EntropySettings](
        settings=EntropySettings(of=spec.of, given=spec.given, **resolution.settings),
        notes=resolution.notes,
        scales=scales,
        work=resolution.work,
        memory=resolution.memory,
        less_work=LESS_WORK,
        result_bytes=estimate_result_bytes(len(resolution.settings["epsilons"]), [terms] * 4),
        parts=resolution.parts,
    )


def subsets(of: list[Term], given: list[Term]) -> Nesting:
    """The standard error also needs the count of the first given term."""
    return Nesting(tuple(of), tuple(tuple(own) for own in (given[:1], given[1:]) if own))


def aligned(of: Embedding, given: Embedding) -> tuple[list[Term], list[Term]]:
    """Both sets, shifted so that the newest term is at 0: only their distances matter."""
    shift = -max(term.offset for term in terms_of(of) + terms_of(given))
    return (
        [term.shifted(shift) for term in terms_of(of)],
        [term.shifted(shift) for term in terms_of(given)],
    )
