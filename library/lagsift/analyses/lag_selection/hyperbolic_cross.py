"""A sparse tensor-product basis: the hyperbolic cross (Babenko, 1960).

It is anisotropic: terms that were selected later get fewer of the products.
"""

import heapq
from functools import cache
from typing import NamedTuple

from lagsift.analyses.lag_selection.basis import DEGREES

_LEADING_TERMS = 3


class Product(NamedTuple):
    """An earlier product, times one basis function of a term that it lacks."""

    complexity: float
    """The product of (degree + 1) over the terms: 2 for x, 3 for x², 4 for xy, 6 for x²y."""
    factors: int
    parent: int
    term: int
    degree: int


@cache
def hyperbolic_cross(terms: int, count: int) -> list[Product]:
    """The constant, each term, each square, then ever more complex ones.

    Terms that come late in a long list are weaker, and their functions count as more complex, so
    that they do not crowd out those of the first.
    """
    products: list[Product] = []
    waiting = [Product(1, 0, 0, -1, 0)]
    while waiting and len(products) < count:
        simplest = heapq.heappop(waiting)
        for term in range(simplest.term + 1, terms):
            for degree in range(1, DEGREES + 1):
                anisotropy = max(term / _LEADING_TERMS, 1) if products or degree > 1 else 1
                complexity = simplest.complexity * (degree + 1) * anisotropy
                factors = simplest.factors + 1
                heapq.heappush(waiting, Product(complexity, factors, len(products), term, degree))
        products.append(simplest)
    return products
