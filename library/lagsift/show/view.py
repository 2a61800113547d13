"""What an analysis supplies to be shown, and a result as the terminal and the page take it."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel

from lagsift.base.schema import Note
from lagsift.show.tables import Table, table_of

if TYPE_CHECKING:
    from lagsift.show.panel import Panel


class View(NamedTuple):
    question: str
    sentences: Callable[[Any], Iterator[str]]
    """The answer of a result in plain words."""
    tables: Mapping[str, tuple[str, Mapping[str, str]]]
    """For each table of the result that is shown: what it holds, and its headings by field."""
    formats: Mapping[str, Callable[[Any], str]] = {}
    """For the fields that are not written in the usual way."""
    more_tables: Callable[[Any], list[Table]] = lambda _: []
    """Any that are not simply a table of the result."""

    def tables_of(self, result: BaseModel) -> list[Table]:
        return [
            table_of(caption, rows, headings, self.formats)
            for name, (caption, headings) in self.tables.items()
            if (rows := getattr(result, name))
        ] + self.more_tables(result)


class Section(NamedTuple):
    kind: str
    question: str
    answer: str
    tables: list[Table]
    notes: list[Note]
    settings: dict[str, Any]
    panels: Callable[[], "Iterator[Panel]"]
    """Called only to draw, since it needs matplotlib."""
