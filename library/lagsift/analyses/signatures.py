"""Gives each analysis' function the real signature and docstring of its spec.

Editors do not run code, so `make generate` writes the same signatures into stub files.
"""

import textwrap
from collections.abc import Callable, Iterator
from functools import reduce
from inspect import Parameter, Signature, signature
from operator import or_
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator
from pydantic.fields import FieldInfo

from lagsift.analyses.registry import RESULTS, SPECS
from lagsift.analyses.schema import BaseSpec
from lagsift.series.schema import ReadOptions

F = TypeVar("F", bound=Callable[..., Any])

_DATA = (
    "A list, an array, a dict of columns, a pandas or polars object, the path of a file, or a "
    "series that has been read or stored."
)
_HOW_TO_RUN = {
    "timeout": "How many seconds to wait for the job.",
    "progress": "Whether to show a bar on standard error.",
    "threads": "How many threads to use. By default, one for each core. The result is the same.",
}


def split_fields(kind: str, fields: dict[str, Any]) -> tuple[BaseSpec, dict[str, Any]]:
    """The spec, and the reading options. The spec takes a name that both have, and any typo."""
    options = fields.keys() & ReadOptions.model_fields.keys() - SPECS[kind].model_fields.keys()
    spec = SPECS[kind](**{name: fields[name] for name in fields if name not in options})
    return spec, {name: fields[name] for name in options}


def as_analysis(kind: str, function: F) -> F:
    """`function` ends in `**fields`, which stands for the spec's fields and the reading options."""
    spec = SPECS[kind]
    _sign(function, spec, RESULTS[kind], Parameter("reading", Parameter.VAR_KEYWORD))
    function.__name__ = function.__qualname__ = kind
    own = (name for name in _HOW_TO_RUN if name in signature(function).parameters)
    entries = "".join(_entry(name, _HOW_TO_RUN[name]) for name in own)
    reading = _entry("**reading", "Options such as `time` or `resample`: see `lagsift.read`.")
    function.__doc__ = _docstring(spec.__doc__, spec) + entries + reading
    return function


def takes_reading_options(function: F) -> F:
    """`function` ends in `**options`."""
    _sign(function, ReadOptions, signature(function).return_annotation)
    function.__doc__ = _docstring(function.__doc__, ReadOptions)
    return function


def parameters_of(model: type[BaseModel]) -> Iterator[Parameter]:
    for name, field in _fields(model).items():
        default = field.get_default(call_default_factory=True)
        yield Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if field.is_required() else default,
            annotation=_plain(field.annotation),
        )


def _fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """Those that every analysis has are the least used, and go last."""
    names = sorted(model.model_fields, key=BaseSpec.model_fields.__contains__)
    return {name: model.model_fields[name] for name in names if name != "kind"}


def _sign(function: Any, model: type[BaseModel], returns: Any, *last: Parameter) -> None:
    *own, _ = signature(function).parameters.values()
    # A stable sort, so the model's fields come after `data` and before the other keywords.
    parameters = sorted([*parameters_of(model), *own, *last], key=lambda p: p.kind)
    function.__signature__ = Signature(parameters, return_annotation=returns)


def _plain(annotation: Any) -> Any:
    """What a caller may pass, without pydantic's constraints."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        wider = [rule.json_schema_input_type for rule in arguments if type(rule) is BeforeValidator]
        return _plain(next(filter(get_origin, wider), arguments[0]))
    if origin in (Union, UnionType):
        return reduce(or_, map(_plain, arguments))
    return annotation if origin in (None, Literal) else origin[tuple(map(_plain, arguments))]


def _docstring(summary: str | None, model: type[BaseModel]) -> str:
    fields = {name: f.description for name, f in _fields(model).items()}
    entries = "".join(_entry(name, text or "") for name, text in {"data": _DATA, **fields}.items())
    return f"{summary}\n\nParameters\n----------\n{entries}"


def _entry(name: str, text: str) -> str:
    return f"{name}\n{textwrap.indent(textwrap.fill(text, 88), '    ')}\n"
