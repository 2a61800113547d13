"""Command-line flags made from request models, so that each option is defined once."""

import json
import re
from argparse import SUPPRESS, BooleanOptionalAction, Namespace, _ActionsContainer
from collections.abc import Callable, Iterable
from typing import Any

from pydantic import BaseModel

from lagsift.base.text import BEFORE_AN_OPTION


def add_flags(parser: _ActionsContainer, models: Iterable[type[BaseModel]], dest: str) -> None:
    """One flag for each field. Those that are given can be had from `given(arguments, dest)`."""
    fields: dict[str, dict[str, Any]] = {}
    for model in models:
        fields = fields | model.model_json_schema()["properties"] | fields
    fields.pop("kind", None)
    for name, schema in fields.items():
        kind = schema.get("anyOf", [schema])[0]
        if "discriminator" in kind:
            kind = {"type": "object"}
        options: dict[str, Any] = {"action": BooleanOptionalAction}
        if kind.get("type") != "boolean":
            options = {"type": _parser(kind), "metavar": _placeholder(kind)}
        parser.add_argument(
            flag(name, dest),
            dest=f"{dest}.{name}",
            default=SUPPRESS,
            help=schema.get("description", "").replace("%", "%%"),
            **options,
        )


def flag(field: str, dest: str) -> str:
    # A file's `group` is a column, and a forecast's is one of that column's labels.
    return (
        "--continue-group" if (dest, field) == ("spec", "group") else f"--{field.replace('_', '-')}"
    )


def as_flags(text: str, models: Iterable[type[BaseModel]], dest: str) -> str:
    """Refusals name fields in backticks, and notes after the word "option". Here they are flags."""
    fields = "|".join(name for model in models for name in model.model_fields)
    named = rf"(?<=`)(?:{fields})(?=[`=])|{BEFORE_AN_OPTION}(?:{fields})\b"
    return re.sub(named, lambda found: flag(found[0], dest), text)


def given(arguments: Namespace, dest: str) -> dict[str, Any]:
    prefix = f"{dest}."
    return {k.removeprefix(prefix): v for k, v in vars(arguments).items() if k.startswith(prefix)}


def _parser(schema: dict[str, Any]) -> Callable[[str], Any]:
    """Only as far as text to structure: the model converts and checks the rest."""

    def embedding(text: str) -> Any:
        return json.loads(text)

    def items(text: str) -> Any:
        return json.loads(text) if text.startswith("[") else text.split(",")

    return {"object": embedding, "array": items}.get(schema.get("type", ""), str)


def _placeholder(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return "{" + " ".join(schema["enum"]) + "}"
    names = {"object": "JSON", "array": "A,B", "integer": "N", "number": "X"}
    return names.get(schema.get("type", ""), "TEXT")
