"""The worker's side of the store."""

from dataclasses import dataclass
from typing import Any, cast

from redis import Redis

from lagsift import __version__
from lagsift.analyses.schema import BaseResult
from lagsift.client.schema import JobError
from lagsift_store.queue import QUEUE
from lagsift_store.records import key, operations, piece_fields
from lagsift_store.settings import Settings


@dataclass(frozen=True)
class Lease:
    """The right to work on some shards of a job, until it runs out or the job ends."""

    ref: str
    number: int
    shards: list[int]
    wants_help: bool
    """Shares are left, and some worker is idle."""
    shard_count: int
    kind: str
    values_ref: str


@dataclass(frozen=True)
class StoredJob:
    spec: bytes
    plan: bytes | None
    """None if another release made it."""
    series: bytes
    work: float
    quick: bool


class WorkerStore:
    def __init__(self, settings: Settings) -> None:
        self._redis = Redis.from_url(settings.redis, socket_timeout=settings.lease_seconds)
        self._call = operations(self._redis, settings)

    def claim(self, ref: str, core_seconds: float, delivered: bool) -> Lease | None:
        """`delivered` says that a message from the queue led to this claim."""
        if not (claimed := self._call("claim", ref, core_seconds, int(delivered))):
            return None
        number, shards, spare, count, kind, values = claimed
        return Lease(ref, number, shards, spare > 0, int(count), kind.decode(), values.decode())

    def load(self, lease: Lease) -> StoredJob | None:
        """None if the job has ended."""
        values = key("values", lease.values_ref)
        count = int(self._redis.hget(values, "pieces") or 0)
        pieces = [self._redis.hget(values, field) for field in piece_fields(count)]
        # The values outlive the plan, so they were whole if it is still there.
        names = ["analysis", "plan", "release", "work", "quick"]
        spec, plan, release, work, quick = cast(
            Any, self._redis.hmget(key("job", lease.ref), names)
        )
        if not plan:
            return None
        own_plan = plan if release == __version__.encode() else None
        series = b"".join(cast(list[bytes], pieces))
        return StoredJob(spec, own_plan, series, float(work), quick == b"1")

    def renew(self, lease: Lease, progress: float) -> float | None:
        """The seconds for which workers have held the job, in all; None if the lease is gone."""
        ran = self._call("renew", lease.ref, lease.number, progress)
        return None if ran is None else ran / 1000

    def deposit(self, lease: Lease, progress: float, partials: bytes) -> list[bytes] | None:
        """Ends the lease, unless it is the job's last: that one gets the others' partials."""
        others = self._call("deposit", lease.ref, lease.number, progress, partials)
        return cast(list[bytes] | None, others)

    def finish(self, lease: Lease, outcome: BaseResult | JobError) -> bool:
        """Commit the one outcome of the job, unless the lease is gone."""
        fields = ["succeeded", "progress", "1", "result"]
        if isinstance(outcome, JobError):
            fields = ["failed", "error"]
        body = outcome.model_dump_json()
        return bool(self._call("finish", lease.ref, lease.number, *fields, body))

    def release(self, lease: Lease) -> None:
        """Hand the shards back, without counting that against them."""
        self._call("release", lease.ref, lease.number)

    def others_wait(self) -> bool:
        return bool(self._redis.llen(QUEUE))

    def waiting_quick_job(self, patience: float) -> str | None:
        ref = self._call("waiting_quick", round(1000 * patience))
        return ref.decode() if ref else None

    def beat(self, worker: str, seconds: float) -> None:
        """Count this worker as warm and alive for so long."""
        self._call("beat", worker, round(1000 * seconds))
