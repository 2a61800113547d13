"""The worker's side of the store."""

import json
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

from redis import Redis

from lagsift import __version__
from lagsift.client.schema import JobError
from lagsift_store.queue import QUEUE
from lagsift_store.records import PIECE_BYTES, key, operations, piece_fields
from lagsift_store.settings import Settings

_NO_ROOM = JobError(
    code="store_full",
    detail="The result is larger than was foreseen, and the store has no room for it. Delete "
    "series and jobs that you no longer need, or ask for less.",
)


@dataclass(frozen=True)
class Lease:
    """The right to work on some shards of a job, until it is lost or the job ends."""

    ref: str
    number: int
    shards: list[int]
    shard_count: int
    kind: str
    values_ref: str
    work: float
    quick: bool
    isolated: bool
    """Workers have died on this job, so nothing may run beside it."""
    reserved: int
    """The bytes that are kept for the result."""
    wants_help: bool
    """Shards are left, and some worker is idle."""


@dataclass(frozen=True)
class StoredJob:
    spec: bytes
    plan: bytes | None
    """None if another release made it."""
    series: bytes


class WorkerStore:
    """For one process, whose leases are each of about `lease_work` seconds of one core."""

    def __init__(self, settings: Settings, lease_work: float) -> None:
        self._redis = Redis.from_url(settings.redis, socket_timeout=max(settings.lease_seconds, 10))
        self._call = operations(self._redis, settings)
        self._name, self._lease_work = uuid.uuid4().hex, lease_work

    def claim_next(self) -> Lease | None:
        return self._claim("claim_next", "all", 0)

    def claim_quick(self, patience: float, passed_over: Iterable[str]) -> Lease | None:
        """A small job that no idle worker has taken in so many seconds, of some other owner."""
        return self._claim("claim_next", "quick", round(1000 * patience), *passed_over)

    def claim_more(self, lease: Lease) -> Lease | None:
        return self._claim("claim", lease.ref)

    def _claim(self, operation: str, *arguments: str | int) -> Lease | None:
        claimed = self._call(operation, self._name, self._lease_work, *arguments)
        return Lease(**json.loads(claimed)) if claimed else None

    def load(self, lease: Lease) -> StoredJob | None:
        """None if the job has ended."""
        values, job = key("values", lease.values_ref), key("job", lease.ref)
        count = int(self._redis.hget(values, "pieces") or 0)
        pieces = [self._redis.hget(values, field) for field in piece_fields(count)]
        # The values outlive the plan, so they were whole if it is still there.
        spec, plan, release = cast(Any, self._redis.hmget(job, ["analysis", "plan", "release"]))
        if not plan:
            return None
        own_plan = plan if release == __version__.encode() else None
        return StoredJob(spec, own_plan, b"".join(cast(list[bytes], pieces)))

    def renew(self, lease: Lease, progress: float) -> float | None:
        """The seconds for which workers have held the job, in all; None if the lease is gone."""
        ran = self._call("renew", lease.ref, lease.number, progress)
        return None if ran is None else ran / 1000

    def deposit(self, lease: Lease, progress: float, partials: bytes) -> list[bytes] | None:
        """Ends the lease, unless it is the job's last: that one gets the others' partials."""
        others = self._call("deposit", lease.ref, lease.number, progress, partials)
        return cast(list[bytes] | None, others)

    def finish(self, lease: Lease, outcome: bytes | JobError) -> str | None:
        """Commit a compressed result or an error. Gives the status, unless the lease is gone."""
        if isinstance(outcome, JobError):
            status, fields = "failed", cast(list[str | bytes], ["error", outcome.model_dump_json()])
        elif self._has_room(len(outcome) - lease.reserved):
            status, fields = "succeeded", ["progress", "1", "result_gzip", outcome]
        else:
            return self.finish(lease, _NO_ROOM)
        return status if self._call("finish", lease.ref, lease.number, status, *fields) else None

    def _has_room(self, excess: int) -> bool:
        return excess < PIECE_BYTES // 8 or bool(self._call("has_room", excess))

    def release(self, lease: Lease) -> None:
        """Hand the shards back, without counting that against them."""
        self._call("release", lease.ref, lease.number)

    def others_wait(self, lease: Lease) -> bool:
        return bool(self._call("others_wait", lease.ref))

    def has_messages(self) -> bool:
        return bool(self._redis.llen(QUEUE))

    def stay_connected(self, seconds: float) -> Iterator[None]:
        """Holds the subscription by which Redis knows that this process lives, and yields often."""
        with self._redis.pubsub() as subscription:
            subscription.subscribe(key("worker", self._name))
            while True:
                subscription.get_message(timeout=seconds)
                yield

    def beat(self, seconds: float) -> None:
        """Count this worker as warm and alive for so long."""
        self._call("beat", self._name, round(1000 * seconds))
