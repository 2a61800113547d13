"""Which products of curves a model has: the plainest that it can afford."""

import heapq
from functools import cache
from typing import NamedTuple

from lagsift.analyses.lag_selection.curves import DEGREES

_EARLY = 3


class Product(NamedTuple):
    """An earlier product, times one curve of a term that it lacks."""

    complexity: float
    """The product of (degree + 1) over the terms: 2 for x, 3 for x², 4 for xy, 6 for x²y."""
    factors: int
    parent: int
    term: int
    degree: int


@cache
def plainest_products(terms: int, count: int) -> list[Product]:
    """A hyperbolic cross: the constant, each term, each square, then ever more complex ones.

    Terms that come late in a long list are weaker, and their curves count as more complex, so that
    they do not crowd out those of the first.
    """
    products: list[Product] = []
    waiting = [Product(1, 0, 0, -1, 0)]
    while waiting and len(products) < count:
        plainest = heapq.heappop(waiting)
        for term in range(plainest.term + 1, terms):
            for degree in range(1, DEGREES + 1):
                lateness = max(term / _EARLY, 1) if products or degree > 1 else 1
                complexity = plainest.complexity * (degree + 1) * lateness
                factors = plainest.factors + 1
                heapq.heappush(waiting, Product(complexity, factors, len(products), term, degree))
        products.append(plainest)
    return products
