"""What all panels share. Nothing is told by colour alone, and no legend covers the data."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator, ScalarFormatter
from matplotlib.transforms import offset_copy
from numpy.typing import NDArray

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7"
GREY = "#666666"
STYLES: list[dict[str, Any]] = [
    {"color": color, "marker": marker, "markersize": 3.5, "linewidth": 1.2}
    for color, marker in zip([BLUE, VERMILION, GREEN, ORANGE, PURPLE], "os^Dv", strict=True)
]
MOST_DOTS = 40
"""On one curve."""
ERRORS = 2
"""How many standard errors a bar or a band reaches to each side."""


class Panel(NamedTuple):
    title: str
    caption: str
    draw: Callable[[Axes], None]

    def draw_on(self, axes: Axes) -> None:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6", linewidth=0.6)
        axes.set_axisbelow(True)
        if isinstance(axes.yaxis.get_major_formatter(), ScalarFormatter):
            axes.ticklabel_format(axis="y", scilimits=(-5, 8))  # "1e6" above is easily missed.
        self.draw(axes)
        handles, labels = axes.get_legend_handles_labels()
        if distinct := dict(zip(labels, handles, strict=True)):
            figure = axes.get_figure(root=True)
            below = offset_copy(axes.transAxes, figure, y=-38, units="points")
            axes.legend(
                distinct.values(),
                distinct,
                loc="upper right",
                bbox_to_anchor=(1, 0),
                bbox_transform=below,
                ncols=2,
                frameon=False,
                fontsize=9,
                columnspacing=1,
                borderaxespad=0,
                borderpad=0,
            )


def caption(*sentences: object) -> str:
    """Of those that are text, so that `drawn and "About it."` is there only when it applies."""
    return " ".join(sentence for sentence in sentences if sentence and isinstance(sentence, str))


def column(rows: Iterable[Any], field: str) -> NDArray[np.float64]:
    """NaN, which is not drawn, where a number is undefined."""
    return np.array([getattr(row, field) for row in rows], dtype=np.float64)


def dot_spacing(points: int) -> int:
    return points // MOST_DOTS + 1


def whole_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def logarithmic(axis: Axis, values: NDArray[np.float64]) -> None:
    """Plain numbers, and never so many that they meet."""
    positive = values[values > 0]
    low, high = (positive.min(), positive.max()) if positive.size else (1.0, 1.0)
    decades = np.log10(high) - np.log10(low)
    # A narrow range would hold no round number to label.
    margin = 10 ** max(0.04 * decades, (0.8 - decades) / 2)
    letter = "x" if isinstance(axis, XAxis) else "y"
    axis.axes.set(**{f"{letter}scale": "log", f"{letter}lim": (low / margin, high * margin)})
    powers = np.arange(math.floor(np.log10(low / margin)), np.log10(high * margin))
    ticks = np.outer(
        10.0 ** powers[:: math.ceil(powers.size / 5)], [1, 3] if decades < 2.5 else [1]
    )
    axis.set_major_locator(FixedLocator(ticks.ravel().tolist()))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")


def graded(axes: Axes, values: Sequence[int], label: str) -> list[Any]:
    """For many curves in order: a colour for each, from dark to light, and a scale beside them."""
    colors = ListedColormap(colormaps["viridis"](np.linspace(0, 0.85, 64)))
    scale = ScalarMappable(Normalize(min(values), max(values)), colors)
    bar = axes.figure.colorbar(scale, ax=axes, label=label, aspect=30, pad=0.02)
    whole_numbers(bar.ax.yaxis)
    return list(scale.to_rgba(np.array(values)))


def say(axes: Axes, text: str) -> None:
    """For a panel with nothing to draw."""
    axes.text(0.5, 0.5, text, ha="center", va="center", color=GREY, transform=axes.transAxes)
