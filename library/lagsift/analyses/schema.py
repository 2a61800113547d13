"""What the specs and results of all analyses have in common."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, get_args, get_origin

from pydantic import AfterValidator, Field

from lagsift.analyses import load
from lagsift.base.schema import MAX_OFFSET, NOT_BOOLEAN, Count, Embedding, Note, Request, Response
from lagsift.base.text import printable
from lagsift.errors import UnknownTable
from lagsift.series.schema import SeriesOutline
from lagsift.series.time_words import TimeWords
from lagsift.series.transform import Transform
from lagsift.show.spreadsheet import csv_text
from lagsift.show.text import section_text
from lagsift.show.view import Section, View

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_HISTORY = 500
MAX_INPUTS = 100

_SIGNS = {None: "", "difference": "Δ", "log": "log ", "log_difference": "Δlog "}
_IN_WORDS = {
    "difference": "the changes from step to step",
    "log": "the logarithms",
    "log_difference": "the changes in the logarithms",
}

Alpha = Annotated[float, Field(ge=1e-12, le=0.5), NOT_BOOLEAN]


class BaseSpec(Request):
    """A question about a series."""

    examples: ClassVar[list[dict[str, Any]]] = [{}]
    """Fields for the series `example_columns`. /docs offers the first, and a worker runs them all
    to compile its kernels."""
    fewest_columns: ClassVar[int] = 1
    """How many columns the analysis needs."""
    transforms_itself: ClassVar[bool] = False
    """Does the analysis take the series as it is, so as to answer in its original units?"""

    kind: str
    theiler: Annotated[int, Field(ge=0, le=MAX_OFFSET), NOT_BOOLEAN] | Literal["auto"] = "auto"
    """Rows this close in time, or closer, are not compared, unless they are of separate trials.
    `auto` is the first lag at which the autocorrelation falls below 1/e, at most a twentieth of
    the rows."""
    pairs: Literal["auto", "all"] = "auto"
    """`all` insists that every pair of rows is compared. `auto` takes a seeded sample where
    the series is long."""
    seed: Annotated[int, Field(ge=0, lt=2**32), NOT_BOOLEAN] = 0
    """Seeds whatever is sampled. The same seed gives the same result."""
    transform: Transform | None = None
    """Applied to every column that is used, before the analysis. `log_difference` is the
    difference of the logarithms. Epsilons and errors are then in the new units; forecasts are
    mapped back."""

    @classmethod
    def example_columns(cls, values: list[float]) -> dict[str, list[float]]:
        """The values as the column `x`, then as many lagged copies as the analysis needs."""
        lags = range(cls.fewest_columns)
        return {f"x{lag or ''}": values[-lag:] + values[:-lag] for lag in lags}


class TargetSpec(BaseSpec):
    """A question about what the past says of one column's future."""

    target: str | None = None
    """The column to predict. By default, the only value column."""
    lead: Count = 1
    """How many steps after offset 0 the target lies."""


class HistorySpec(TargetSpec):
    """A question about the latest values of the target and of other columns."""

    inputs: list[str] = Field(default_factory=list, max_length=MAX_INPUTS)
    """Other columns to draw terms from."""
    history: Annotated[int, Field(ge=1, le=MAX_HISTORY), NOT_BOOLEAN] | None = None
    """How many offsets of each column are candidates: 0 to 1 - history. By default 10, or fewer
    for a short series."""


class SearchSpec(HistorySpec):
    """A search among the subsets of some candidate terms."""

    candidates: Embedding | None = None
    """The terms to choose from, instead of `history`."""
    max_terms: Count | None = None
    """The most terms that an answer may have."""


class BaseSettings(Response):
    """A spec with each default as resolved."""

    theiler: int
    pairs: Literal["all", "sampled"] = "all"
    """Whether every pair of rows was compared, or a seeded sample. A note gives the details."""
    seed: int
    transform: Transform | None = None

    def quantity(self, column: str) -> str:
        """What was analysed of a column: its values, or what the transform made of them."""
        return f"{_SIGNS[self.transform]}{column}"


class TargetSettings(BaseSettings):
    target: str
    lead: int

    def subject(self, words: TimeWords) -> str:
        """What is predicted, as in "the next value of load"."""
        transform = self.transform or ""
        what = "change in" if "difference" in transform else "value of"
        what += f" {'log ' * ('log' in transform)}{self.target}"
        return f"the next {what}" if self.lead == 1 else f"the {what} {words.span(self.lead)} ahead"


class HistorySettings(TargetSettings):
    inputs: list[str]
    history: int
    candidates: Embedding


def choose_table(name: str | None, tables: Collection[str]) -> str:
    """By default, the first."""
    if name is not None and name not in tables:
        detail = f"There is no table {name[:80]!r}. Choose from {[*tables]}."
        raise UnknownTable("unknown_table", detail)
    return next(iter(tables)) if name is None else name


class BaseResult(Response):
    """An answer. Its tables are lists of rows, and an undefined number is null."""

    kind: str
    summary: Annotated[str, AfterValidator(printable)] = ""
    """The answer in plain words."""
    series: SeriesOutline | None = None
    """The name and span of the series. Null in a result that release 0.3.0 or earlier stored."""
    settings: BaseSettings
    notes: list[Note]

    @classmethod
    def table_columns(cls) -> dict[str, list[str]]:
        """The column names of each table, the main table first."""
        return {
            name: list(row.model_fields)
            for name, field in cls.model_fields.items()
            if name != "notes" and get_origin(field.annotation) is list
            for row in get_args(field.annotation)
        }

    def table(self, name: str | None = None) -> tuple[list[str], list[list[Any]]]:
        """The header and the rows of one table; by default, the main one."""
        tables = self.table_columns()
        name = choose_table(name, tables)
        rows = [dict(_flat(row.model_dump())) for row in getattr(self, name)]
        return list(rows[0]) if rows else tables[name], [list(row.values()) for row in rows]

    def to_csv(self, table: str | None = None) -> str:
        """One table as CSV text; by default, the main one."""
        return csv_text(*self.table(table))

    def to_pandas(self, table: str | None = None) -> "pd.DataFrame":
        """One table as a data frame; by default, the main one. Needs `lagsift[pandas]`."""
        import pandas as pd

        header, rows = self.table(table)
        frame = pd.DataFrame(rows, columns=header)
        if "time" in frame and pd.api.types.is_string_dtype(times := frame["time"].dropna()):
            moments = times.str.removesuffix("Z").astype("M8[us]")
            if times.str.endswith("Z").any():
                moments = moments.dt.tz_localize("UTC").dt.tz_convert(self.zone or "UTC")
            elif self.zone:
                moments = moments.dt.tz_localize(self.zone, True, "shift_forward")
            frame["time"] = moments
        return frame

    @property
    def zone(self) -> str | None:
        """The time zone that the series' times came in, for a result that has any."""
        return None

    @property
    def words(self) -> TimeWords:
        """Tells lags and times in the series' own units."""
        return self.series.words if self.series else TimeWords()

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        return printable(next(iter(self._view().sentences(self))))

    def summarise(self) -> str:
        """What `summary` is set to."""
        sentences = [*self._view().sentences(self)]
        transform = self.settings.transform
        if transform and not load(self.kind, "schema", "{Kind}").transforms_itself:
            sentences.append(
                f"All this is of {_IN_WORDS[transform]}, not of the values themselves."
            )
        return printable(" ".join(sentences))

    def section(self) -> Section:
        """The result as the terminal and the report show it."""
        view = self._view()
        return Section(
            self.kind,
            view.question,
            self.headline,
            self.summary,
            self.series,
            [table for table in view.tables(self) if table.columns],
            self.notes,
            dict(self.settings),
            self.table,
            lambda: load(self.kind, "figures", "panels")(self),
        )

    def plot(self, axes: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """The panels on a new figure, or the first few on `axes`. Needs `lagsift[plot]`."""
        from lagsift.show.figures import plot

        return plot([*self.section().panels()], axes)

    def to_html(self) -> str:
        """The report, as one self-contained page. Needs `lagsift[plot]`."""
        from lagsift.show.page import report

        return report([self.section()])

    def _view(self) -> View:
        view: View = load(self.kind, "show", "VIEW")
        return view

    def _repr_html_(self) -> str:
        from lagsift.show.page import notebook_cell

        return notebook_cell(self.section())

    def __str__(self) -> str:
        return section_text(self.section())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.summary!r}>"


def _flat(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """What is given for each interval level gets columns of its own, such as `lower_95`."""
    for column, value in row.items():
        if value and isinstance(value, list) and isinstance(value[0], dict):
            for at in value:
                yield from ((f"{name}_{at['level']:g}", at[name]) for name in at if name != "level")
        else:
            yield column, value
