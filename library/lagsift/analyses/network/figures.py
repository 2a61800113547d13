"""The panels of `network`: the graph, and each link's profile over lags."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from lagsift.analyses.network.schema import Link, NetworkResult, SameStep
from lagsift.show.labels import labels
from lagsift.show.panel import BLUE, GREY, ORANGE, Panel, caption, whole_numbers

_MOST_PROFILES = 20
_FEWEST_PROFILES = 4
_MOST_LABELLED = 15
_BEND = 0.18


def panels(result: NetworkResult) -> Iterator[Panel]:
    significant = [link for link in result.links if link.significant]
    found, most = len(significant), max(_MOST_PROFILES, 2 * len(result.settings.columns))
    # In a dense network, every line would only make a tangle.
    arrows, dashes = significant[:most], result.same_step[: most // 2]
    about = caption(
        "An arrow points to the column that is predicted, and is wider the more it says."
        if found
        else "No link is significant, so there is no arrow.",
        0 < found <= _MOST_LABELLED and f"Its numbers are its lags, in {result.words.steps}.",
        found > most and f"These are the surest {most} of {found:,}.",
        dashes and "A dashed line joins columns that are related at the same step.",
        dashes != result.same_step
        and f"These are the surest {len(dashes)} of {len(result.same_step):,}.",
    )
    yield Panel("The links", about, partial(_graph, result, arrows, dashes))
    links = result.links[: min(max(found, _FEWEST_PROFILES), _MOST_PROFILES)]
    about = caption(
        "The darker a cell, the more that lag says on its own.",
        found and "Dots mark the lags of significant links, each shaded against its own best lag.",
        found > len(links) and f"These are the surest {len(links)} of {found:,}.",
        found < len(links) and "A row without a dot could be chance.",
    )
    yield Panel("Each link, lag by lag", about, partial(_profiles, result, links))


def _graph(result: NetworkResult, found: list[Link], pairs: list[SameStep], axes: Axes) -> None:
    columns = result.settings.columns
    crowded = len(columns) > 12
    named = labels(columns, 10 if crowded else 12, lines=1 if len(columns) > 8 else 2)
    turns = -np.exp(-2j * np.pi * np.arange(len(columns)) / len(columns))
    places = dict(zip(columns, turns, strict=True))
    axes.plot(turns.real, turns.imag, "o", color=GREY, markersize=3 if crowded else 7)
    for column, place in places.items():
        right = place.real > 0
        axes.text(
            *_xy((1.07 if crowded else 1.16) * place),
            named[column],
            ha="center" if abs(place.real) < 0.1 and not crowded else "left" if right else "right",
            va="center",
            fontsize=min(9, 300 / len(columns)),
            rotation=np.angle(place if right else -place, deg=True) * crowded,
            rotation_mode="anchor",
        )
    for pair in pairs:
        ends = np.array([places[pair.first], places[pair.second]])
        axes.plot(ends.real, ends.imag, "--", color=ORANGE, zorder=1)
    most = max((link.information for link in found), default=0) or 1
    for link in found:
        start, end = places[link.source], places[link.target]
        arrow = FancyArrowPatch(
            _xy(start),
            _xy(end),
            connectionstyle=f"arc3,rad={_BEND}",
            arrowstyle="-|>",
            mutation_scale=8 if crowded else 13,
            shrinkA=5,
            shrinkB=5,
            color=BLUE,
            linewidth=(0.7 + 2.3 * (link.information / most) ** 0.5) / (1 + crowded),
        )
        axes.add_patch(arrow)
        if len(found) <= _MOST_LABELLED:
            # Links cross most often half way along.
            middle = start + (0.3 - 0.42j * _BEND) * (end - start)
            lags, box = ",".join(map(str, link.lags)), {"fc": "white", "ec": "none", "pad": 0.5}
            axes.text(*_xy(middle), lags, ha="center", va="center", fontsize=9, bbox=box)
    height = 2 if crowded else 1.35  # Names then point outwards.
    axes.set(xlim=(-2, 2), ylim=(-height, height), xticks=[], yticks=[], aspect="equal")
    axes.set_xlabel(f"{len(found):,} of {len(result.links):,} possible links")
    axes.set_ylabel(f"{len(columns)} columns")
    axes.spines[:].set_visible(False)


def _profiles(result: NetworkResult, links: list[Link], axes: Axes) -> None:
    profiles = np.array([link.profile for link in links])
    # A link that is not significant is drawn against the strongest, so that noise stays pale.
    best = [max(link.profile) if link.significant else max(profiles.max(), 0.05) for link in links]
    lags, rows = np.arange(result.settings.history + 1) + 0.5, np.arange(len(links) + 1) - 0.5
    shares = profiles / np.maximum(best, 1e-9)[:, None]
    axes.pcolormesh(lags, rows, shares, cmap="Blues", vmin=0, vmax=1.3)
    for row, link in enumerate(links):
        axes.plot(link.lags, [row] * len(link.lags), "o", mfc="white", mec="black", markersize=4)
    width, arrow = (22, "\n→ ") if len(links) <= 7 else (12, " → ")
    named = labels(result.settings.columns, width)
    pairs = [f"{named[link.source]}{arrow}{named[link.target]}" for link in links]
    axes.set_yticks(range(len(links)), pairs, fontsize=9)
    axes.set(xlabel=f"Lag, in {result.words.steps}", ylabel="Link, the surest first")
    axes.invert_yaxis()
    axes.grid(False)
    whole_numbers(axes.xaxis)


def _xy(place: complex) -> tuple[float, float]:
    return place.real, place.imag
