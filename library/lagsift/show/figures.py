"""Draws the panels of a result: all on one figure, or each as SVG for a page."""

import io
import math
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

try:
    import matplotlib.style
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("Figures need lagsift's `plot` extra", name=error.name) from None
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lagsift.show.labels import labels
from lagsift.show.panel import Panel

_WIDTH, _HEIGHT = 4.6, 3.7
"""Of a panel, in inches. It is narrow enough to be read on a phone, and two fit a desktop."""
_FOR_A_PAGE: Any = {"svg.fonttype": "none", "font.sans-serif": ["DejaVu Sans", "Verdana"]}


class Drawing(NamedTuple):
    title: str
    caption: str
    box: str
    shapes: str
    """SVG, in which all text is escaped."""


def plot(panels: Sequence[Panel], axes: Axes | Sequence[Axes] | None = None) -> Figure:
    """All the panels on a new figure, or as many as there are `axes` for."""
    if axes is None:
        from matplotlib import pyplot

        rows, columns = math.ceil(len(panels) / 2), min(len(panels), 2)
        size = columns * _WIDTH, rows * _HEIGHT
        figure = pyplot.figure(figsize=size, layout="constrained")
        axes = [figure.add_subplot(rows, columns, place + 1) for place in range(len(panels))]
    places: list[Axes] = np.ravel(np.array(axes)).tolist()
    titles = labels((panel.title for panel in panels), 40, lines=2)
    for panel, place in zip(panels, places, strict=False):
        panel.draw_on(place)
        place.set_title(titles[panel.title], fontsize="medium", fontweight="bold")
    whole = places[0].get_figure(root=True)
    assert whole is not None
    return whole


def drawings(panels: Iterable[Panel]) -> list[Drawing]:
    """Text stays text, so the browser supplies any letters that matplotlib's font lacks."""
    with matplotlib.style.context(["default", _FOR_A_PAGE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return [_drawing(panel) for panel in panels]


def _drawing(panel: Panel) -> Drawing:
    figure, svg = Figure((_WIDTH, _HEIGHT), layout="constrained"), io.StringIO()
    panel.draw_on(figure.add_subplot())
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    _, box, shapes = re.split(r'<svg [^>]*viewBox="([^"]*)"[^>]*>', svg.getvalue(), maxsplit=1)
    return Drawing(panel.title, panel.caption, box, shapes.rpartition("</svg>")[0])
