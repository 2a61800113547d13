"""The report of a stored result."""

from anyio import CapacityLimiter, to_process

from lagsift.schemas.kinds import RESULTS
from lagsift.show.page import report


async def render(kind: str, stored: bytes, turns: CapacityLimiter) -> str:
    """In another process: drawing holds the GIL, and matplotlib's settings are global."""
    return await to_process.run_sync(_render, kind, stored, limiter=turns)


def _render(kind: str, stored: bytes) -> str:
    return report([RESULTS[kind].model_validate_json(stored)])
