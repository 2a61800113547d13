"""A method for each analysis in the registry, on both clients. See `methods.pyi`."""

from typing import Any

from lagsift.analyses.registry import KINDS
from lagsift.analyses.schema import BaseResult
from lagsift.analyses.signatures import as_analysis, split_fields
from lagsift.client.http import blocking
from lagsift.client.job import DEFAULT_TIMEOUT


def _method(kind: str) -> Any:
    async def method(
        self: Any,
        /,
        data: Any,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        progress: bool = False,
        **fields: Any,
    ) -> BaseResult:
        spec, options = split_fields(kind, fields)
        result: BaseResult = await self.run(data, spec, timeout, progress, **options)
        return result

    return as_analysis(kind, method)


_METHODS = {kind: _method(kind) for kind in KINDS}
AsyncMethods = type("AsyncMethods", (), _METHODS)
Methods = type("Methods", (), {kind: blocking(method) for kind, method in _METHODS.items()})
