"""The report of a stored result."""

from anyio import CapacityLimiter, to_process

from lagsift.analyses.registry import RESULTS


async def render(kind: str, stored: bytes, turns: CapacityLimiter) -> str:
    """In another process: drawing holds the GIL, and matplotlib's settings are global."""
    return await to_process.run_sync(_render, kind, stored, limiter=turns)


def _render(kind: str, stored: bytes) -> str:
    return RESULTS[kind].model_validate_json(stored).to_html()
