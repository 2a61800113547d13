"""How often lag selection finds exactly the true terms, and how long it takes through HTTP."""

import argparse
from functools import partial

import numpy as np

from benchmarks import lag_selection_systems as known
from benchmarks.harness import median_seconds, print_row, stack
from lagsift import LagSelection
from lagsift.base.schema import embedding_of
from lagsift.series.rows import Term
from lagsift.systems import autoregressive, generalized_henon

HISTORY = 10
THRESHOLDS = [0.01, 0.02, 0.05]


def cases(system, seeds, gaps=False):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        yield system(rng).with_gaps(rng) if gaps else system(rng)


def ours(client, case):
    return client.lag_selection(case.columns, **case.spec()).embedding


def pcmci(columns, threshold):
    """Tigramite's parents of `x`, with 10 neighbours, on two threads, among the latest offsets."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.cmiknn import CMIknn
    from tigramite.pcmci import PCMCI

    names, lags = list(columns), range(1, HISTORY + 1)
    target = names.index("x")
    links = {column: {} for column in range(len(names))}
    links[target] = {(column, -lag): "-?>" for column in range(len(names)) for lag in lags}
    search = PCMCI(
        DataFrame(np.column_stack(list(columns.values())).astype(float)),
        CMIknn(significance="fixed_thres", knn=10, workers=2),
    )
    graph = search.run_pcmci(
        link_assumptions=links,
        tau_min=1,
        tau_max=HISTORY,
        pc_alpha=threshold,
        alpha_level=threshold,
    )["graph"]
    parents = np.argwhere(graph[:, target] == "-->").tolist()
    return embedding_of(Term(names[column], 1 - lag) for column, lag in parents)


def recovery(client, seeds):
    print_row([f"Right, of {len(seeds)} seeds", "complete", "1% missing"], header=True)
    for system in known.WITH_TERMS + known.WITHOUT_LINKS:
        right = [
            sum(case.is_right(ours(client, case)) for case in cases(system, seeds, gaps))
            for gaps in (False, True)
        ]
        print_row([system.__name__, *right])


def peer_recovery(client, seeds):
    peers = [f"PCMCI at {threshold}" for threshold in THRESHOLDS]
    print_row([f"Right, of {len(seeds)} seeds", "lagsift", *peers], header=True)
    for system in known.WITHIN_TEN_OFFSETS:
        verdicts = [
            [case.is_right(ours(client, case))]
            + [case.is_right(pcmci(case.columns, threshold)) for threshold in THRESHOLDS]
            for case in cases(system, seeds)
        ]
        print_row([system.__name__, *np.sum(verdicts, axis=0)])


def speed(client, seeds):
    length = 3000
    print_row(
        [f"{length:,} values, two cores", "lagsift, seconds", "PCMCI, seconds", "ratio"], True
    )
    noise = np.random.default_rng(seeds[0] + 1).standard_normal(length)
    pcmci({"x": noise[:200]}, THRESHOLDS[1])  # It compiles on its first call.
    for name, x in {
        "AR": autoregressive(length, {0: 0.3, -4: 0.3, -6: 0.3}, seeds[0]),
        "Generalized Henon": generalized_henon(length, seed=seeds[0]),
        "White noise": noise,
    }.items():
        own = median_seconds(partial(client.run, {"x": x}, LagSelection(history=HISTORY)))
        peer = median_seconds(partial(pcmci, {"x": x}, THRESHOLDS[1]), repeats=1)
        print_row([name, f"{own:.3f}", f"{peer:.2f}", f"{peer / own:.1f}"])


def main():
    tables = {table.__name__: table for table in (recovery, peer_recovery, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=tables, action="append", help="by default, all")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    with stack(threads=2) as client:
        for name in options.table or tables:
            tables[name](client, range(options.first_seed, options.first_seed + options.seeds))


if __name__ == "__main__":
    main()
