"""The worker's side of the store."""

from dataclasses import dataclass
from typing import cast

from redis import Redis

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.jobs import JobError
from lagsift_core.settings import Settings
from lagsift_core.store.records import key, operations


@dataclass(frozen=True)
class Lease:
    """The right to work on a job. A later attempt, a cancel or a delete makes it void."""

    ref: str
    attempt: int
    kind: str
    plan: bytes
    values_ref: str


class WorkStore:
    def __init__(self, settings: Settings) -> None:
        self._redis = Redis.from_url(settings.redis, socket_timeout=settings.lease_seconds)
        self._call = operations(self._redis, settings)

    def claim(self, ref: str) -> Lease | None:
        if not (claimed := self._call("claim", ref)):
            return None
        attempt, kind, plan, values_ref = claimed
        return Lease(ref, int(attempt), kind.decode(), plan, values_ref.decode())

    def series_data(self, lease: Lease) -> bytes | None:
        """None only if the lease has become void."""
        return cast(bytes | None, self._redis.hget(key("values", lease.values_ref), "data"))

    def renew(self, lease: Lease, progress: float) -> bool:
        return bool(self._call("renew", lease.ref, lease.attempt, round(progress, 4)))

    def finish(self, lease: Lease, outcome: BaseResult | JobError) -> bool:
        """Commit the one outcome of the job, unless the lease has become void."""
        body = outcome.model_dump_json()
        if isinstance(outcome, JobError):
            return bool(self._call("finish", lease.ref, lease.attempt, "failed", "error", body))
        fields = ("succeeded", "progress", 1, "result", body)
        return bool(self._call("finish", lease.ref, lease.attempt, *fields))

    def release(self, lease: Lease) -> None:
        """Hand the job back, without counting that against it."""
        self._call("release", lease.ref, lease.attempt)

    def beat(self, worker: str, seconds: float) -> None:
        """Count this worker as warm and alive for so long."""
        self._call("beat", worker, round(1000 * seconds))

    def close(self) -> None:
        self._redis.close()
