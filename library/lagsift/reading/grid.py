"""A grid of cells that may hold more than the table, and what each of its rows looks like."""

from dataclasses import dataclass

from lagsift.base.arrays import Ints
from lagsift.reading.cells import cell_kind, column_kind, is_datum
from lagsift.reading.table import Kind, Row, Text


@dataclass(frozen=True)
class Grid:
    columns: list[Text]
    measured: dict[int, Kind | None]
    """The kind of each column that holds numbers or times, by its place."""

    @classmethod
    def of(cls, columns: list[Text], occupied: Ints) -> "Grid":
        kinds = [_kind_amid(cells, occupied) for cells in columns]
        measured = [place for place, kind in enumerate(kinds) if kind not in (None, "text")]
        return cls(columns, {place: kinds[place] for place in measured or range(len(kinds))})

    def rows(self, places: Ints) -> dict[int, Row]:
        cells = zip(*(column.take(places).to_pylist() for column in self.columns), strict=True)
        return dict(zip(places.tolist(), map(list, cells), strict=True))

    def is_data(self, row: Row) -> bool:
        """Its first cell that says anything suits its column, or none says anything."""
        for place, usual in self.measured.items():
            if kind := cell_kind(row[place]):
                return kind == "number" or (kind != "text" and usual != "number")
        return not any(map(cell_kind, row))

    def is_header(self, row: Row) -> bool:
        """It names most of the measured columns. The first, an index, often goes unnamed."""
        names = [row[place] for place in self.measured]
        return 2 * sum(map(bool, names)) > len(names) or (len(names) > 1 and all(names[1:]))

    def has_number(self, row: Row) -> bool:
        return any(cell_kind(row[place]) == "number" for place in self.measured)

    def has_names(self, row: Row) -> bool:
        """It has several words and no number, which a row of failed readings does not."""
        words = {row[place] for place in self.measured if cell_kind(row[place])}
        return len(words) > 1 and not any(map(is_datum, words))


def _kind_amid(cells: Text, places: Ints) -> Kind | None:
    """Judged on the middle rows, or else the last: in a short file, titles outnumber the data."""
    places = places[:: len(places) // 2000 + 1]
    quarter = len(places) // 4
    kind = column_kind(cells.take(places[quarter : len(places) - quarter]))
    return kind if kind not in (None, "text") else column_kind(cells.take(places[3 * quarter :]))
