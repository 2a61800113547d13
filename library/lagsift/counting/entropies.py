"""From pair counts to Rényi entropies of order 2 and their errors (HK II, III and V)."""

import math
from typing import Any

import numpy as np

from lagsift.base.arrays import Bools, Floats, Ints, number

_MIN_PAIRS = 10
"""The fewest matching pairs on which a set is judged: a Poisson count is then good to a third."""
_MARGIN = 5
"""In errors. In simulations it covered the lowest of a thousand noisy estimates."""


def conditional_entropy(
    given_pairs: Ints, pairs: Ints, conditioned: Bools | bool
) -> tuple[Floats, Floats]:
    """H (Eq. 24) and its error (Eq. 17); NaN without pairs. An empty condition has no error."""
    joint = np.where(pairs > 0, pairs, np.nan)
    variance = 0.5 / joint + 0.5 * conditioned / np.maximum(given_pairs, 1)
    return np.log(given_pairs / joint), np.sqrt(variance)


class ConditionalEntropies:
    """What each of some sets of terms says about the target, at one epsilon.

    `counts` has the target as bit 0, and `subsets` starts with the empty set.
    """

    def __init__(self, counts: Ints, subsets: Ints, searched: int) -> None:
        self.pairs = counts[subsets + 1]
        self.supported = self.pairs >= _MIN_PAIRS
        self.entropy, self.error = conditional_entropy(counts[subsets], self.pairs, subsets > 0)
        self.redundancy_error = np.sqrt(self.error[0] ** 2 + self.error**2)
        # HK do not say how to estimate the entropy given the whole past. We take the least upper
        # confidence bound, which widens slowly with the number of sets searched.
        margin = _MARGIN * math.sqrt(max(math.log2(searched) / 10, 1))
        floor = np.min(self.entropy + margin * self.error, where=self.supported, initial=np.inf)
        self.ignored = (
            np.maximum(self.entropy - floor, 0) if self.supported[0] else self.entropy * np.nan
        )

    @staticmethod
    def supported_subsets(counts: Ints) -> Ints:
        """The empty set, and every other set without the target that has enough pairs."""
        enough = counts[1::2] >= _MIN_PAIRS
        enough[0] = True
        return 2 * np.flatnonzero(enough)

    def fields(self, index: int) -> dict[str, Any]:
        """The fields of `Memory`, for `subsets[index]`."""
        return {
            "conditional_entropy": number(self.entropy[index]),
            "entropy_error": number(self.error[index]),
            "redundancy": number(self.entropy[0] - self.entropy[index]),
            "redundancy_error": number(self.redundancy_error[index]),
            "ignored_memory": number(self.ignored[index]),
            "pairs": int(self.pairs[index]),
        }
