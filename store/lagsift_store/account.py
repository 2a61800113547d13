"""One owner's series and jobs."""

import asyncio
import json
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any, NoReturn

from lagsift import __version__
from lagsift.analyses.plan import Plan
from lagsift.analyses.schema import BaseSpec
from lagsift.client.schema import JobInfo, JobPage
from lagsift.errors import Refused
from lagsift_store.api_store import ApiStore
from lagsift_store.records import compress, id_of


@dataclass(frozen=True)
class IdempotencyKey:
    key: str
    fingerprint: str
    """A digest of the request that came with it."""


class Account:
    def __init__(self, store: ApiStore, owner: str) -> None:
        self._store, self._call, self.owner = store, store.call, owner

    def ref(self, id: str) -> str:
        return f"{self.owner}:{id}"

    def new_series(self) -> tuple[str, datetime]:
        """The id and the expiry of a series that is about to be stored."""
        retention = timedelta(seconds=self._store.settings.retention_seconds)
        return _new_id("series"), datetime.now(UTC) + retention

    async def uploaded(self, idempotency: IdempotencyKey) -> tuple[str, bytes] | None:
        """The id and the description of the series that this key has made already, if any."""
        found = await self._call("uploaded", self.ref(idempotency.key))
        return _series(found, idempotency) if found else None

    async def put_series(
        self, id: str, info: str, data: bytes, idempotency: IdempotencyKey | None
    ) -> tuple[str, bytes]:
        """Gives the id and the description back, or those of what the key made meanwhile."""
        lasts = round(1000 * self._store.settings.retention_seconds)
        repeat = (self.ref(idempotency.key), idempotency.fingerprint) if idempotency else ("", "")
        async with self._store.staged(self.ref(id), data, len(info)) as staged:
            stored = await self._store.admit(
                "put_series", self.ref(id), *staged, info, lasts, *repeat
            )
        return _series(stored, idempotency)

    async def series_info(self, id: str) -> bytes:
        return await self._store.field("series", self.ref(id), "info") or _missing("series", id)

    async def series_pieces(self, id: str) -> int:
        """The size of a stored series, in pieces of `PIECE_BYTES`."""
        stored = await self._store.field("series", self.ref(id), "format")
        pieces = stored and await self._store.field("values", self.ref(id), "pieces")
        return int(pieces or _missing("series", id))

    async def series_data(self, id: str) -> list[bytes]:
        return await self._store.values(self.ref(id)) or _missing("series", id)

    async def delete_series(self, id: str) -> None:
        if not await self._call("delete_series", self.ref(id)):
            _missing("series", id)

    async def submitted(self, idempotency: IdempotencyKey) -> JobInfo | None:
        """The job that this key has made already, if any."""
        shown = await self._call("repeated", self.ref(idempotency.key))
        return _job(shown, idempotency) if shown else None

    async def submit(
        self,
        spec: BaseSpec,
        plan: Plan[Any],
        series: str | bytes,
        idempotency: IdempotencyKey | None,
    ) -> JobInfo:
        """`series` is the id of a stored one, or the data of one that only this job uses."""
        id, reserved = _new_id("job"), plan.result_bytes // 2  # It is stored compressed.
        fields: dict[str, str | float] = {
            "id": id,
            "shares": plan.shards,
            "work": plan.work,
            "quick": int(plan.quick),
            "reserved": reserved,
            "kind": spec.kind,
            "analysis": spec.model_dump_json(exclude_unset=True),
            "plan": plan.model_dump_json(),
            "release": __version__,
            "fingerprint": idempotency.fingerprint if idempotency else "",
        }
        values_id, data = (series, b"") if isinstance(series, str) else (id, series)
        if not data:
            fields["series_id"] = values_id
        size = reserved + sum(len(str(value)) for value in fields.values())
        async with self._store.staged(self.ref(values_id), data, size) as staged:
            shown = await self._store.admit(
                "submit",
                self.ref(id),
                self.ref(values_id),
                *staged,
                size,
                self.ref(idempotency.key) if idempotency else "",
                self._store.settings.max_unfinished_jobs,
                *chain(*fields.items()),
            )
        return _job(shown or _missing("series", values_id), idempotency)

    async def job(self, id: str) -> JobInfo:
        return _job(await self._call("show", self.ref(id)) or _missing("job", id))

    async def result(self, id: str) -> bytes:
        """As gzipped JSON."""
        if compressed := await self._store.field("job", self.ref(id), "result_gzip"):
            return compressed
        format_1 = await self._store.field("job", self.ref(id), "result")
        return await asyncio.to_thread(compress, format_1 or _missing("job", id))

    async def jobs(self, cursor: str | None, limit: int) -> JobPage:
        found = await self._call("list", self.owner, cursor or "+inf", limit + 1)
        return JobPage(
            jobs=[_job(shown) for shown, _ in found[:limit]],
            next_cursor=found[limit - 1][1].decode() if len(found) > limit else None,
        )

    async def cancel(self, id: str) -> JobInfo:
        return _job(await self._call("cancel", self.ref(id)) or _missing("job", id))

    async def delete_job(self, id: str) -> None:
        if not await self._call("delete", self.ref(id)):
            _missing("job", id)


def _new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def _missing(kind: str, id: str) -> NoReturn:
    raise Refused(
        "not_found",
        f"There is no {kind} {id[:80]!r}. It may have expired or been deleted; check the id, or "
        "send it again.",
    )


def _require_same_request(fingerprint: str, idempotency: IdempotencyKey | None) -> None:
    if idempotency and fingerprint != idempotency.fingerprint:
        raise Refused(
            "idempotency_key_reused",
            "This Idempotency-Key came with a different request before. Use a new key for each.",
        )


def _series(stored: list[bytes], idempotency: IdempotencyKey | None) -> tuple[str, bytes]:
    ref, info, fingerprint = stored
    _require_same_request(fingerprint.decode(), idempotency)
    return id_of(ref.decode()), info


def _job(shown: bytes, idempotency: IdempotencyKey | None = None) -> JobInfo:
    fields = json.loads(shown)
    _require_same_request(fields.pop("fingerprint"), idempotency)
    for name in fields.keys() & {"analysis", "error"}:
        fields[name] = json.loads(fields[name])
    return JobInfo.model_validate(fields)
