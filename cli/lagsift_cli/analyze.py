"""The command `analyze`: a file in, the answer out."""

import json
import os
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from lagsift import Client, LagsiftError
from lagsift.schemas.analysis import BaseSpec
from lagsift.schemas.base import Request
from lagsift.schemas.kinds import SPECS
from lagsift.schemas.series import ReadOptions
from lagsift_cli.display import show_result, show_series
from lagsift_cli.flags import flag, given
from lagsift_core.errors import SetupError

RequestT = TypeVar("RequestT", bound=Request)

DEFAULT_KINDS = ["lag_selection", "optimal_embedding", "forecast"]


def analyze(arguments: Namespace) -> int:
    specs = _specs(arguments.kind or DEFAULT_KINDS, given(arguments, "spec"))
    options = _request(ReadOptions, given(arguments, "read"), "read")
    body = sys.stdin.buffer.read() if str(arguments.file) == "-" else arguments.file.read_bytes()

    with _client() as client:
        series = client.upload(body, **options.model_dump())
        answer: dict[str, Any] = {"series": series.model_dump(mode="json")}
        seen = list(series.notes)
        try:
            if not arguments.json:
                print(show_series(series), flush=True)
            for spec in specs:
                result = client.run(series, spec, timeout=float("inf"))
                answer[spec.kind] = result.model_dump(mode="json")
                if not arguments.json:
                    print(f"\n{show_result(result, seen)}", flush=True)
                seen += result.notes
        finally:
            with suppress(LagsiftError):
                client.delete_series(series)
    if arguments.json:
        print(json.dumps(answer, indent=2))
    return 0


def _specs(kinds: list[str], fields: dict[str, Any]) -> list[BaseSpec]:
    models = [SPECS[kind] for kind in kinds]
    for name in fields:
        if not any(name in model.model_fields for model in models):
            takers = [kind for kind, model in SPECS.items() if name in model.model_fields]
            raise SetupError(f"{flag(name, 'spec')} goes with --kind {' or '.join(takers)}.")
    return [_request(model, fields, "spec") for model in models]


def _request(model: type[RequestT], fields: dict[str, Any], dest: str) -> RequestT:
    try:
        return model(**{name: fields[name] for name in fields.keys() & model.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        raise SetupError(f"{flag(str(first['loc'][0]), dest)}: {first['msg']}.") from None


def _client() -> AbstractContextManager[Client]:
    if os.environ.get("LAGSIFT_URL"):
        return Client()
    from lagsift_cli.stack import temporary_client

    return temporary_client()
