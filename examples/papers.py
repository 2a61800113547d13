"""Redraws the figures of both papers, and prints what each shows.

    python examples/papers.py FOLDER [--laser FILE]

It needs the extras `local` and `plot`. The papers are Holstein & Kantz, *Optimal Markov
Approximations and Generalized Embeddings* (HK), and Simon & Verleysen, *Lag Selection for
Regression Models Using High-Dimensional Mutual Information* (SV). Neither uses a Theiler window.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

import lagsift
from lagsift import BaseResult, systems

Figures = Iterator[tuple[str, Figure]]

DIMENSIONS = [2, 5, 10, 20]


def told(title: str, result: BaseResult) -> BaseResult:
    print(f"{title}: {result.summary}")
    return result


def grid(rows: int, columns: int, height: float = 3.2) -> tuple[Figure, np.ndarray]:
    size = 3.8 * columns, height * rows
    return pyplot.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)


def maps(number: int, series: dict[str, np.ndarray], columns: int) -> Figure:
    figure, axes = grid(-(-len(series) // columns), columns)
    for place, (title, values) in zip(axes.flat, series.items(), strict=False):
        told(f"HK {number}, {title}", lagsift.optimal_embedding(values, theiler=0)).plot(place)
        place.set_title(title)
    for spare in axes.flat[len(series) :]:
        spare.remove()
    return figure


def holstein_kantz() -> Figures:
    values = systems.autoregressive(50_000, {0: 0.2, -1: 0.3, -2: 0.4})
    yield "hk1", told("HK 1", lagsift.markov_order(values, theiler=0)).plot()

    values = systems.autoregressive(40_000, {0: 0.4, -2: 0.4})
    yield "hk2", told("HK 2", lagsift.optimal_embedding(values, theiler=0)).plot()

    sparse = {0: 0.3, -4: 0.3, -6: 0.3}
    series = {f"N = {n:,}": systems.autoregressive(n, sparse) for n in (50_000, 20_000, 8000, 3000)}
    yield "hk3", maps(3, series, columns=2)

    series = {f"K = {delay}": systems.mackey_glass(12_000, delay) for delay in (4, 5, 6, 8, 9)}
    yield "hk4", told("HK 4", lagsift.markov_order(series["K = 6"], theiler=0)).plot()
    yield "hk5", maps(5, series, columns=3)

    errors = lagsift.prediction_error(systems.generalized_henon(10_000), balance=4, theiler=0)
    yield "hk6", told("HK 6", errors).plot()


def unfolded(values: np.ndarray) -> Figure:
    result = told("SV 1", lagsift.delay_selection(values, dimensions=[2], theiler=0))
    figure, ((curve, plane),) = grid(1, 2)
    curve.plot(result.settings.delays, [row.input_information for row in result.rows], ".-")
    curve.set(xlabel="Delay, in steps", ylabel="Mutual information, nats")
    delay = result.best[0].first_minimum
    plane.plot(values[delay:], values[:-delay], linewidth=0.5)
    plane.set(xlabel="x(t)", ylabel=f"x(t - {delay})")
    return figure


def criteria(title: str, values: np.ndarray) -> Figure:
    delays = list(range(1, 31))
    result = told(
        title, lagsift.delay_selection(values, dimensions=DIMENSIONS, delays=delays, theiler=0)
    )
    figure, axes = grid(2, len(DIMENSIONS), height=2.6)
    for dimension, (above, below) in zip(DIMENSIONS, axes.T, strict=True):
        rows = [row for row in result.rows if row.dimension == dimension]
        curves = np.transpose([(row.input_information, row.target_information) for row in rows])
        print(f"  The two curves correlate by {np.corrcoef(curves)[0, 1]:.2f} at {dimension = }.")
        above.plot(delays, curves[0], ".-")
        above.set(title=f"Dimension {dimension}", ylabel="Among the terms (Eq. 3)")
        below.plot(delays, curves[1], ".-")
        below.set(xlabel="Delay, in steps", ylabel="With the target (Eq. 4)")
    return figure


def simon_verleysen(laser: Path | None) -> Figures:
    series = {3: ("Lorenz", systems.lorenz(2000)), 5: ("Henon", systems.henon(2000))}
    if laser:
        series[4] = "Santa Fe A", np.loadtxt(laser)[:1000]
    yield "sv1", unfolded(series[3][1])

    figure, axes = grid(1, len(series), height=2.6)
    for place, (title, values) in zip(axes.flat, series.values(), strict=True):
        place.plot(values, linewidth=0.4)
        place.set(title=title, xlabel="Step", ylabel="x")
    yield "sv2", figure

    for number, (title, values) in sorted(series.items()):
        yield f"sv{number}", criteria(f"SV {number}, {title}", values)


def main() -> None:
    parser = argparse.ArgumentParser(description="Redraws the figures of both papers.")
    parser.add_argument("folder", type=Path, help="where the figures go")
    parser.add_argument("--laser", type=Path, help="Santa Fe series A, for SV's Fig. 4")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for figures in holstein_kantz(), simon_verleysen(arguments.laser):
        for name, figure in figures:
            figure.savefig(arguments.folder / f"{name}.png", dpi=80)
            pyplot.close(figure)


if __name__ == "__main__":
    main()
