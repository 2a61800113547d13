"""A server reserves what a plan says, so a plan must not say too little."""

import pytest

from lagsift import DelaySelection, Entropy, MarkovOrder, OptimalEmbedding, PredictionError
from lagsift.systems import henon
from tests.support import analyse, plan

NAME = "a long name " * 20
EPSILONS = [0.01 * 1.02**n for n in range(250)]


@pytest.mark.parametrize(
    "spec",
    [
        Entropy(of={NAME: [1]}, epsilons=EPSILONS),
        MarkovOrder(epsilons=EPSILONS),
        OptimalEmbedding(epsilons=EPSILONS),
        PredictionError(epsilons=EPSILONS[::2], embeddings=[{NAME: [-7, 0]}]),
        DelaySelection(dimensions=[1, 2, 3], delays=range(1, 70)),
    ],
    ids=lambda spec: spec.kind,
)
def test_a_plan_bounds_the_size_of_its_result_closely(spec):
    data = {NAME: henon(300)}
    size = len(analyse(spec, data).model_dump_json())
    assert size <= plan(spec, data).result_bytes < 3 * size
