"""The list of analyses. The functions, clients, routes and flags all follow from it."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from lagsift.analyses import load
from lagsift.analyses.schema import BaseResult, BaseSpec

KINDS = [
    "lag_selection",
    "optimal_embedding",
    "prediction_error",
    "markov_order",
    "entropy",
    "delay_selection",
    "forecast",
    "network",
    "nonlinearity",
    "batch",
]

SPECS: dict[str, type[BaseSpec]] = {kind: load(kind, "schema", "{Kind}") for kind in KINDS}
RESULTS: dict[str, type[BaseResult]] = {
    kind: load(kind, "schema", "{Kind}Result") for kind in KINDS
}

if TYPE_CHECKING:
    AnySpec = BaseSpec
    AnyResult = BaseResult
else:
    AnySpec = Annotated[reduce(or_, SPECS.values()), Field(discriminator="kind")]
    AnyResult = Annotated[reduce(or_, RESULTS.values()), Field(discriminator="kind")]
