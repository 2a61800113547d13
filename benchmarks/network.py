"""Random networks beside tigramite's PCMCI, and false links from what columns share."""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

import lagsift
from benchmarks.harness import print_row
from benchmarks.network_systems import CONFOUNDED, random_network
from lagsift.series.series import Series

HISTORY = 5


def ours(columns, history=HISTORY):
    links = lagsift.network(Series.of(columns), history=history, threads=1).links
    return {(link.source, link.target) for link in links if link.significant}


def pcmci(columns):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    names, search = [*columns], PCMCI(DataFrame(np.column_stack([*columns.values()])), ParCorr())
    options = {"tau_min": 1, "tau_max": HISTORY, "pc_alpha": 0.2, "alpha_level": 0.05}
    graph = search.run_pcmci(fdr_method="fdr_bh", **options)["graph"]
    return {(names[a], names[b]) for a, b, _ in np.argwhere(graph == "-->") if a != b}


def scores(method, cases):
    """The means of F1, of the share of false discoveries, and of the CPU seconds."""
    rows = []
    for columns, truth in cases:
        started = time.process_time()
        found = method(columns)
        right, seconds = len(found & truth.keys()), time.process_time() - started
        false = (len(found) - right) / max(len(found), 1)
        rows.append((2 * right / (len(found) + len(truth)), false, seconds))
    return [f"{mean:.3f}" for mean in np.mean(rows, axis=0)]


def recovery(seeds):
    figures = ["F1", "false share", "CPU seconds"]
    print_row(
        [f"{len(seeds)} networks", *figures, *(f"PCMCI: {own}" for own in figures)], header=True
    )
    ours(random_network(0, 150)[0])
    for nonlinear in False, True:
        for length in 150, 500:
            cases = [random_network(seed, length, nonlinear) for seed in seeds]
            name = f"{'Nonlinear' if nonlinear else 'Linear'}, {length} values"
            print_row([name, *scores(ours, cases), *scores(pcmci, cases)])
    large = [random_network(seeds[0], 2000, nonlinear=True, size=50)]
    print_row(["One of 50 columns, 2,000 values", *scores(ours, large), "-", "-", "-"])


def confounders(seeds):
    header = ["`network`: p < 0.05", "link found", "`lag_selection`: false link", "link found"]
    print_row([f"{len(seeds)} runs", *header], header=True)
    for name, draw in CONFOUNDED.items():
        rows = []
        for seed in seeds:
            alone, linked = (draw(np.random.default_rng(seed), weight) for weight in (0, 0.3))
            false = np.mean(
                [link.p_value < 0.05 for link in lagsift.network(alone, threads=1).links]
            )
            found = any(
                link.source == "b" and 2 in link.lags
                for link in lagsift.network(linked, threads=1).links
            )
            selected = [
                lagsift.lag_selection(
                    series, target="a", inputs=["b"], history=4, threads=1
                ).embedding.get("b", [])
                for series in (alone, linked)
            ]
            rows.append((false, found, bool(selected[0]), -1 in selected[1]))
        print_row([name, *(f"{share:.0%}" for share in np.mean(rows, axis=0))])


def main():
    tables = {table.__name__: table for table in (recovery, confounders)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=tables, action="append", help="by default, all")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.table or tables:
            tables[name](range(options.first_seed, options.first_seed + options.seeds))


if __name__ == "__main__":
    main()
