"""The panels of `nonlinearity`: the data's statistic among those of its surrogates."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from lagsift.analyses.nonlinearity.schema import NonlinearityResult
from lagsift.show.panel import BLUE, GREY, VERMILION, Panel, column, whole_numbers

_LABEL = "Error left, % of the linear error"


def panels(result: NonlinearityResult) -> Iterator[Panel]:
    own, others = 100 * result.statistic, 100 * column(result.surrogates, "statistic")

    def histogram(axes: Axes) -> None:
        ends = min(others[0], own) - 1e-4, max(others[-1], own) + 1e-4
        axes.hist(others, bins=40, range=ends, color=BLUE, label="surrogates")
        axes.axvline(own, color=VERMILION, linestyle="--", label="the data")
        axes.set(xlabel=_LABEL, ylabel="Surrogates")
        axes.locator_params("x", nbins=5)
        whole_numbers(axes.yaxis)

    def p_values(axes: Axes) -> None:
        shares = np.arange(2, others.size + 2) / (others.size + 1)
        axes.step(others, shares, where="post", color=BLUE, label="surrogates")
        axes.axhline(
            result.settings.alpha, color=GREY, linestyle=":", label="the level of the test"
        )
        axes.plot(own, result.p_value, "D", color=VERMILION, label="the data")
        axes.set(xlabel=_LABEL, ylabel="p-value", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.locator_params("x", nbins=5)

    caption = "The further the data lies to the left of them, the stronger the evidence."
    yield Panel("The data among its surrogates", caption, histogram)
    caption = "The evidence counts if the data lies on or below the dotted line."
    yield Panel("The p-value of each error", caption, p_values)
