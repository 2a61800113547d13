"""The service's side of the store."""

import json
import math
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NoReturn, cast

from redis.asyncio import BlockingConnectionPool, Redis

from lagsift import __version__
from lagsift.analyses.plan import Plan
from lagsift.analyses.schema import BaseSpec
from lagsift.client.schema import JobError, JobInfo, JobPage
from lagsift.errors import APIError, Refused
from lagsift_store.records import PIECE_BYTES, key, operations, piece_fields
from lagsift_store.settings import Settings

_STAGING_SECONDS = 600
_WORKER_LOST = JobError(
    code="worker_lost",
    detail="Three workers in turn died or fell silent on this job. The usual cause is too little "
    "memory: ask for less, or give the workers more.",
)


@dataclass(frozen=True)
class IdempotencyKey:
    """An idempotency key, and a digest of the request that came with it."""

    key: str
    fingerprint: str


class ApiStore:
    """What concerns all owners."""

    def __init__(self, settings: Settings) -> None:
        # Past its 100 connections, this pool makes a request wait where the default fails it.
        pool = BlockingConnectionPool.from_url(
            settings.redis, max_connections=100, socket_timeout=30
        )
        self.redis = Redis.from_pool(pool)
        self.call = operations(self.redis, settings)
        self.settings = settings
        self.retention = timedelta(seconds=settings.retention_seconds)

    async def stats(self) -> dict[str, int]:
        """Counts of workers, jobs and memory, and the running totals."""
        flat = await self.call("stats")
        return {
            name.decode(): int(value) for name, value in zip(flat[::2], flat[1::2], strict=True)
        }

    async def reap_leases(self) -> None:
        """Hand on the shards of workers that have fallen silent, or fail their jobs."""
        await self.call("reap_leases", _WORKER_LOST.model_dump_json())

    async def unannounced(self) -> list[str]:
        """The jobs that need another message on the queue."""
        return [ref.decode() for ref in await self.call("unannounced")]


class Account:
    """One owner's series and jobs."""

    def __init__(self, store: ApiStore, owner: str) -> None:
        self._store, self._call, self._owner = store, store.call, owner

    def ref(self, id: str) -> str:
        return f"{self._owner}:{id}"

    def new_series(self) -> tuple[str, datetime]:
        """The id and the expiry of a series that is about to be stored."""
        return _new_id("series"), datetime.now(UTC) + self._store.retention

    async def put_series(self, id: str, info: str, data: bytes) -> None:
        staged = await self._stage(id, data)
        self._accepted(await self._call("put_series", self.ref(id), info, *staged))

    async def series_info(self, id: str) -> bytes:
        return await self._field("series", id, "info") or _missing("series", id)

    async def series_pieces(self, id: str) -> int:
        """The size of a stored series, in pieces of `PIECE_BYTES`."""
        await self.series_info(id)
        return int(await self._field("values", id, "pieces") or _missing("series", id))

    async def series_data(self, id: str, pieces: int) -> list[bytes]:
        return [
            await self._field("values", id, field) or _missing("series", id)
            for field in piece_fields(pieces)
        ]

    async def delete_series(self, id: str) -> None:
        if not await self._call("delete_series", self.ref(id)):
            _missing("series", id)

    async def repeated(self, idempotency: IdempotencyKey) -> JobInfo | None:
        """The job that this idempotency key has made already, if any."""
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
        id = _new_id("job")
        fields: dict[str, str | float] = {
            "id": id,
            "shares": plan.shards,
            "work": plan.work,
            "quick": int(plan.quick),
            "kind": spec.kind,
            "analysis": spec.model_dump_json(exclude_unset=True),
            "plan": plan.model_dump_json(),
            "release": __version__,
            "fingerprint": idempotency.fingerprint if idempotency else "",
        }
        values_id, data = (series, b"") if isinstance(series, str) else (id, series)
        if not data:
            fields["series_id"] = values_id
        shown = await self._call(
            "submit",
            self.ref(id),
            self.ref(values_id),
            *await self._stage(values_id, data),
            self.ref(idempotency.key) if idempotency else "",
            self._store.settings.max_unfinished_jobs,
            *(item for pair in fields.items() for item in pair),
        )
        return _job(self._accepted(shown) or _missing("series", values_id), idempotency)

    async def job(self, id: str) -> JobInfo:
        return _job(await self._call("show", self.ref(id)) or _missing("job", id))

    async def result(self, id: str) -> bytes:
        return await self._field("job", id, "result") or _missing("job", id)

    async def jobs(self, cursor: str | None, limit: int) -> JobPage:
        found = await self._call("list", self._owner, cursor or "+inf", limit + 1)
        return JobPage(
            jobs=[_job(shown) for shown, _ in found[:limit]],
            next_cursor=found[limit - 1][1].decode() if len(found) > limit else None,
        )

    async def cancel(self, id: str) -> JobInfo:
        return _job(await self._call("cancel", self.ref(id)) or _missing("job", id))

    async def delete_job(self, id: str) -> None:
        if not await self._call("delete", self.ref(id)):
            _missing("job", id)

    async def _stage(self, id: str, data: bytes) -> tuple[int, bytes]:
        """Write all pieces but the first, which expire unless the script takes them up."""
        count, values = math.ceil(len(data) / PIECE_BYTES), key("values", self.ref(id))
        if count > 1:
            self._accepted(await self._call("make_room", len(data)))
        for number, field in enumerate(piece_fields(count)[1:], start=1):
            writes = self._store.redis.pipeline()
            writes.hset(values, field, data[number * PIECE_BYTES : (number + 1) * PIECE_BYTES])
            writes.expire(values, _STAGING_SECONDS)
            await writes.execute()
        return count, data[:PIECE_BYTES]

    def _accepted(self, answer: bytes | None) -> bytes | None:
        if answer == b"many":
            raise Refused(
                "too_many_jobs",
                f"You have {self._store.settings.max_unfinished_jobs:,} unfinished jobs, which is "
                "the limit (LAGSIFT_MAX_UNFINISHED_JOBS). Wait for some to end, or cancel them.",
            )
        if answer == b"full":
            raise APIError(
                "store_full",
                "The store is nearly full. Delete series and jobs that you no longer need, or try "
                "again when some have expired.",
            )
        return answer

    async def _field(self, kind: str, id: str, name: str) -> bytes | None:
        return cast(bytes | None, await self._store.redis.hget(key(kind, self.ref(id)), name))


def _new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def _missing(kind: str, id: str) -> NoReturn:
    raise Refused(
        "not_found",
        f"There is no {kind} {id[:80]!r}. It may have expired or been deleted; check the id, or "
        "send it again.",
    )


def _job(shown: bytes, idempotency: IdempotencyKey | None = None) -> JobInfo:
    fields = json.loads(shown)
    del fields["format"]
    fingerprint = fields.pop("fingerprint")
    if idempotency and fingerprint != idempotency.fingerprint:
        raise Refused(
            "idempotency_key_reused",
            "This Idempotency-Key came with a different request before. Use a new key for each.",
        )
    for name in fields.keys() & {"analysis", "error"}:
        fields[name] = json.loads(fields[name])
    return JobInfo.model_validate(fields)
