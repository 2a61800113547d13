"""How to put into words an answer that changes with the resolution."""

from collections.abc import Callable, Hashable, Sequence
from statistics import median
from typing import TypeVar

from lagsift.analyses._resolution.schema import Memory, ResolutionSettings
from lagsift.base.text import rounded

RowT = TypeVar("RowT", bound=Memory)

TRY_COARSER = "Try larger values of the option epsilons, or a longer series."
TOO_FEW_PAIRS = f"Too few pairs of rows match to say. {TRY_COARSER}"
ENTROPY_COLUMNS = {"entropy": "conditional_entropy", "±": "standard_error"}

# Rules of thumb for the wording alone.
_STEADY_SHARE = 1 / 8  # Of the epsilons.
_NEGLIGIBLE = 0.01  # Nats.


def steadiest(rows: list[RowT], answer: Callable[[RowT], Hashable], tried: int) -> list[RowT]:
    """The rows of the steady answer that says the most of the target; of equals, the commonest.

    The commonest alone is often a part of the true set, which is all that few pairs can support.
    """
    groups: dict[Hashable, list[RowT]] = {}
    for row in rows:
        groups.setdefault(answer(row), []).append(row)

    def score(group: list[RowT]) -> tuple[float, int]:
        lower_bound = median(
            (row.redundancy or 0) - 4 * (row.redundancy_error or 0) for row in group
        )
        return max(lower_bound, _NEGLIGIBLE), len(group)

    steady = [group for group in groups.values() if len(group) >= _STEADY_SHARE * tried]
    return max(steady, key=score, default=[])


def at_resolutions(rows: Sequence[Memory], tried: int) -> str:
    ends = [rounded(epsilon) for epsilon in sorted(row.epsilon for row in rows)]
    span = f"ε from {ends[0]} to {ends[-1]}" if ends[1:] else f"ε = {''.join(ends)}"
    return f"at {len(rows)} of {tried} resolutions ({span})" if tried > 1 else f"at {span}"


def about_epsilon(settings: ResolutionSettings) -> str:
    column = settings.quantity(next(iter(settings.spreads)))
    return f"At resolution ε, two values of {column} match if they differ by less than ε."


def about_entropy(settings: ResolutionSettings) -> str:
    return f"{about_epsilon(settings)} Entropy is what stays uncertain, in nats."
