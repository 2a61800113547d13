"""The command `analyze`: a file in, the answer out."""

import json
import math
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

import lagsift
from lagsift.analyses.batch.schema import Batch
from lagsift.analyses.registry import SPECS
from lagsift.analyses.schema import BaseResult, BaseSpec
from lagsift.base.schema import Request
from lagsift.errors import SetupError
from lagsift.reading.encode import default_options
from lagsift.series.schema import ReadOptions, SeriesDescription
from lagsift.show.text import section_text, series_text
from lagsift_cli.flags import as_flags, flag, given

RequestT = TypeVar("RequestT", bound=Request)

DEFAULT_KINDS = ["lag_selection", "optimal_embedding", "forecast"]

_of_reading = partial(as_flags, models=[ReadOptions], dest="read")
_of_specs = partial(as_flags, models=SPECS.values(), dest="spec")


def analyze(arguments: Namespace) -> int:
    kinds = arguments.kind or DEFAULT_KINDS
    specs = _specs(kinds, given(arguments, "spec"))
    file, piped = arguments.file, str(arguments.file) == "-"
    reading = ({} if piped else default_options(file)) | given(arguments, "read")
    options = _request(ReadOptions, reading, "read")
    if arguments.report:
        _require_reportable(arguments.report, file)
    body = sys.stdin.buffer.read() if piped else file.read_bytes()

    with ExitStack() as cleanup:
        with _in_flags(_of_reading):
            series, run = _read(body, options.model_dump(exclude_none=True), cleanup)
        with _in_flags(_of_specs):
            results = _run(run, series, specs, arguments)
    if arguments.json:
        answer = {"series": series} | dict(zip(kinds, results, strict=True))
        fields = {name: part.model_dump(mode="json") for name, part in answer.items()}
        _print(json.dumps(fields, indent=2), arguments)
    if arguments.report:
        from lagsift.show.page import report

        page = report([result.section() for result in results])
        arguments.report.write_text(page, encoding="utf-8")
        print(f"\nThe report is in {arguments.report}.", file=sys.stderr)
    return 0


def _read(
    body: bytes, options: dict[str, Any], cleanup: ExitStack
) -> tuple[SeriesDescription, Callable[..., BaseResult]]:
    """How the file was read, and what runs a spec on it: here, or on the server that is named."""
    if not os.environ.get("LAGSIFT_URL"):
        series = lagsift.read(body, **options)
        return series.describe(), partial(lagsift.run, series)
    client = cleanup.enter_context(lagsift.Client())
    stored = client.upload(body, **options)

    @cleanup.callback
    def delete() -> None:
        with suppress(lagsift.LagsiftError):
            client.delete_series(stored)

    return stored, partial(client.run, stored, timeout=math.inf)


def _run(
    run: Callable[..., BaseResult],
    series: SeriesDescription,
    specs: list[BaseSpec],
    arguments: Namespace,
) -> list[BaseResult]:
    """Each answer is printed as soon as it is known."""
    results, seen = [], list(series.notes)
    if not arguments.json:
        _print(_of_reading(series_text(series)), arguments)
    for spec in specs:
        result = run(spec, progress=sys.stderr.isatty())
        if not arguments.json:
            _print(f"\n{_of_specs(section_text(result.section(), seen))}", arguments)
        results.append(result)
        seen += result.notes
    return results


def _print(text: str, arguments: Namespace) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Print no more, but do not lose the report.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not arguments.report:
            raise


@contextmanager
def _in_flags(reword: Callable[[str], str]) -> Iterator[None]:
    try:
        yield
    except lagsift.Refused as refusal:
        refusal.detail = reword(refusal.detail)
        raise


def _require_reportable(path: Path, data: Path) -> None:
    """Before the work, so that none is done in vain and a slip overwrites no data."""
    if path.is_dir() or not path.parent.is_dir():
        raise SetupError(f"--report: {path} is not a file in a folder that exists.")
    if path.exists() and data.exists() and path.samefile(data):
        raise SetupError(f"--report: {path} is the file to analyse. Name another, such as r.html.")
    if not find_spec("matplotlib"):
        raise SetupError("--report draws figures. Install lagsift with its `plot` extra.")


def _specs(kinds: list[str], fields: dict[str, Any]) -> list[BaseSpec]:
    if "over" in fields and "batch" not in kinds:
        over, specs = fields.pop("over"), _specs(kinds, fields)
        return [_request(Batch, {"analysis": spec, "over": over}, "spec") for spec in specs]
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
