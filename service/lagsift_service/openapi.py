"""What FastAPI cannot see for itself: the bodies that routes parse, and examples to try."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from lagsift.analyses.registry import SPECS
from lagsift.client.schema import JobRequest, Problem
from lagsift.systems import henon

_REFERENCE = "#/components/schemas/{model}"
_VALUES = (50 + 30 * henon(60)).round().astype(int).tolist()
"""Short to read, and just long enough for every analysis."""


def _json_body(model: str, examples: dict[str, Any]) -> dict[str, Any]:
    schema = {"$ref": _REFERENCE.format(model=model)}
    return {"schema": schema, "examples": {name: {"value": v} for name, v in examples.items()}}


def _request_body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


_SERIES_EXAMPLES = {
    "one column": {"values": _VALUES},
    "columns, times and a gap": {
        "columns": {"load": [5.1, 4.9, None, 5.6], "temperature": [3, 4, 4, 1]},
        "time": ["2026-01-01", "2026-01-02", "2026-01-03", "2026-01-04"],
    },
}
SERIES_BODY = _request_body(
    {
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        "application/json": _json_body("InlineSeries", _SERIES_EXAMPLES),
    }
)

_STORED = {"analysis": {"kind": "forecast", "horizon": 12}, "series": "series_ID_FROM_AN_UPLOAD"}
_JOB_EXAMPLES = {
    kind: {
        "analysis": {"kind": kind, **spec.examples[0]},
        "series": {"columns": spec.example_columns(_VALUES)},
    }
    for kind, spec in SPECS.items()
} | {"a stored series": _STORED}
JOB_BODY = _request_body({"application/json": _json_body("JobRequest", _JOB_EXAMPLES)})


class DocumentedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            _, extra = models_json_schema(
                [(JobRequest, "validation"), (Problem, "serialization")], ref_template=_REFERENCE
            )
            super().openapi()["components"]["schemas"].update(extra["$defs"])
        return super().openapi()
