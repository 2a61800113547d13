"""What an analysis supplies to be shown, and a result as the terminal and the page take it."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from lagsift.base.schema import Note
from lagsift.series.schema import SeriesOutline
from lagsift.show.tables import Table

if TYPE_CHECKING:
    from lagsift.show.panel import Panel


class View(NamedTuple):
    question: str
    sentences: Callable[[Any], Iterable[str]]
    """The answer of a result in plain words. The first sentence can stand alone."""
    tables: Callable[[Any], Iterable[Table]]
    """The one that holds the answer first."""


class Section(NamedTuple):
    kind: str
    question: str
    headline: str
    answer: str
    series: SeriesOutline | None
    tables: list[Table]
    notes: list[Note]
    settings: dict[str, Any]
    data: Callable[[str], tuple[list[str], list[list[Any]]]]
    """The header and all the rows of a table, unrounded."""
    panels: Callable[[], "Iterator[Panel]"]
    """Called only to draw, since it needs matplotlib."""
