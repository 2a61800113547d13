"""What every request and response has in common."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MAX_OFFSET = 10_000_000

# A process uses few of the models, so building each at its first use makes the import quicker.
_COMMON = ConfigDict(use_attribute_docstrings=True, defer_build=True)


class Request(BaseModel):
    """Sent by clients. Unknown fields are refused, so that a typo cannot pass for a default."""

    model_config = _COMMON | ConfigDict(extra="forbid", allow_inf_nan=False)


class Response(BaseModel):
    """Sent by the service. Unknown fields are kept, so that an old SDK reads a newer service."""

    model_config = _COMMON | ConfigDict(
        extra="allow", json_schema_serialization_defaults_required=True
    )


class Note(Response):
    """Something that was assumed, or that bears on how to read a result."""

    code: str
    """A stable name, for programs."""
    message: str


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number, not true or false")
    return value


def _tidy(embedding: dict[str, list[int]]) -> dict[str, list[int]]:
    return {column: sorted(set(offsets)) for column, offsets in embedding.items() if offsets}


NOT_BOOLEAN = BeforeValidator(_not_boolean)
ASCENDING = AfterValidator(lambda numbers: sorted(set(numbers)))

Offset = Annotated[int, Field(ge=-MAX_OFFSET, le=MAX_OFFSET), NOT_BOOLEAN]
"""0 is the latest known value, -2 is two steps before it, and 1 is the next."""

Count = Annotated[int, Field(ge=1, le=MAX_OFFSET), NOT_BOOLEAN]

_Offsets = Annotated[list[Offset], Field(max_length=10_000, fail_fast=True)]
Embedding = Annotated[
    dict[str, _Offsets], Field(max_length=200, fail_fast=True), AfterValidator(_tidy)
]
"""A set of terms as `{column: [offsets, ascending]}`, such as `{"x": [-2, 0]}`."""


def embedding_of(terms: Iterable[tuple[str, int]]) -> Embedding:
    """From pairs of a column and an offset."""
    embedding: Embedding = {}
    for column, offset in sorted(terms):
        embedding.setdefault(column, []).append(offset)
    return embedding


def format_embedding(embedding: Embedding) -> str:
    """Write `{"x": [-2, 0]}` as `x[-2, 0]`, and the empty embedding as `{}`."""
    return " ".join(f"{column}{offsets}" for column, offsets in embedding.items()) or "{}"
