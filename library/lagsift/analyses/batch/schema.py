"""`batch`: one analysis of many series, as one job."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from lagsift.analyses import load
from lagsift.analyses.registry import KINDS
from lagsift.analyses.schema import BaseResult, BaseSettings, BaseSpec, choose_table
from lagsift.base.schema import Response

Over = Literal["groups", "columns"]

_NOT_ANSWERS = "kind", "series", "settings", "notes"


def _any_other(name: str) -> Any:
    models = (load(kind, "schema", name) for kind in KINDS if kind != "batch")
    return Annotated[reduce(or_, models), Field(discriminator="kind")]


def _with_kind(spec: BaseSpec) -> BaseSpec:
    """A spec is sent and stored with only the fields that were set, which must include this one."""
    return spec.model_copy(update={"kind": spec.kind})


if TYPE_CHECKING:
    ItemSpec = BaseSpec
    ItemResult = BaseResult
else:
    ItemSpec, ItemResult = _any_other("{Kind}"), _any_other("{Kind}Result")


class Batch(BaseSpec):
    """Any other analysis, on each group or each column in turn."""

    examples: ClassVar[list[dict[str, Any]]] = [{"analysis": {"kind": "markov_order"}}]
    transforms_itself: ClassVar[bool] = True
    if not TYPE_CHECKING:
        # These fields belong to `analysis`, so the batch itself has none of them.
        theiler: ClassVar = None
        pairs: ClassVar = None
        seed: ClassVar = None
        transform: ClassVar = None

    kind: Literal["batch"] = "batch"
    analysis: Annotated[ItemSpec, AfterValidator(_with_kind)]
    """The spec to run on each item, such as `{"kind": "forecast", "horizon": 12}`."""
    over: Over | None = None
    """`groups`: each group as a series of its own. `columns`: each value column as the target. By
    default, the groups if there are any."""


class BatchSettings(BaseSettings):
    if not TYPE_CHECKING:
        theiler: ClassVar = None
        pairs: ClassVar = None
        seed: ClassVar = None
        transform: ClassVar = None

    analysis: dict[str, Any]
    """The spec, as it was given. Each item's result has the defaults that it resolved."""
    over: Over
    integer_labels: bool = False
    """Whether the groups' labels came as integers, as tables then give them back."""


class ItemError(Response):
    """The refusal that this item would get on its own."""

    code: str
    detail: str


class BatchItem(Response):
    """One group or column, with either its `result` or its `error`."""

    label: str
    result: ItemResult | None = None
    error: ItemError | None = None


class BatchResult(BaseResult):
    kind: Literal["batch"] = "batch"
    settings: BatchSettings
    items: list[BatchItem]
    """In the order of the series."""

    @classmethod
    def table_columns(cls) -> dict[str, list[str]]:
        """A batch has the tables of the analysis that it ran, so any of these may be one."""
        inner = (load(kind, "schema", "{Kind}Result") for kind in KINDS if kind != "batch")
        return reduce(or_, (own.table_columns() for own in inner), {"items": ["summary"]})

    def table(self, name: str | None = None) -> tuple[list[str], list[list[Any]]]:
        """One table of every item, stacked; by default, their main one. `items` has a row for each.

        An item that was refused, or whose table is empty, still has a row.
        """
        inner: type[BaseResult] = load(self.settings.analysis["kind"], "schema", "{Kind}Result")
        tables = inner.table_columns()
        single = [field for field in inner.model_fields if field not in {*tables, *_NOT_ANSWERS}]
        tables |= {"items": single}
        name = choose_table(name, tables)

        def table_of(result: BaseResult) -> tuple[list[str], list[list[Any]]]:
            if name != "items":
                return result.table(name)
            fields = result.model_dump(include={*single})
            return single, [[fields[field] for field in single]]

        own = [table_of(item.result) if item.result else ([], []) for item in self.items]
        header = [*{column: None for columns, rows in own if rows for column in columns}]
        header, stacked = header or tables[name], []
        for item, (columns, rows) in zip(self.items, own, strict=True):
            label = int(item.label) if self.settings.integer_labels else item.label
            error = [item.error.code, item.error.detail] if item.error else [None, None]
            for row in rows or [[]]:
                cells = dict(zip(columns, row, strict=False))
                stacked.append([label, *map(cells.get, header), *error])
        return ["label", *header, "error_code", "error"], stacked

    @property
    def zone(self) -> str | None:
        return next((item.result.zone for item in self.items if item.result), None)
