"""Prometheus metrics: this process's requests, and the state of the whole service from Redis."""

import time
from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN = CollectorRegistry()
_REQUESTS = Histogram(
    "lagsift_request_seconds",
    "Time to answer a request, long polls included.",
    ["operation", "status"],
    registry=_OWN,
)
_GAUGES = {
    "workers": ("lagsift_workers", "Warm workers that are alive."),
    "unfinished": ("lagsift_jobs_unfinished", "Jobs that are queued or running."),
    "leases": ("lagsift_leases", "Pieces of work that workers hold."),
    "used_memory": ("lagsift_store_used_bytes", "Memory that Redis uses."),
    "reserved": ("lagsift_store_reserved_bytes", "Room kept for results and uploads to come."),
    "most_memory": ("lagsift_store_limit_bytes", "Redis's maxmemory; 0 if it has none."),
}
_COUNTERS = {
    "submitted": ("lagsift_jobs_submitted", "Jobs accepted."),
    "lost_leases": ("lagsift_leases_lost", "Leases that ran out: a worker died or fell silent."),
}


class Timed:
    """Middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def observe(message: Message) -> None:
            if message["type"] == "http.response.start":
                operation = getattr(scope.get("route"), "name", "none")
                _REQUESTS.labels(operation, message["status"]).observe(
                    time.perf_counter() - started
                )
            await send(message)

        await self._app(scope, receive, observe)


class _StoreCollector:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts

    def collect(self) -> Iterator[Metric]:
        for family, metrics in (GaugeMetricFamily, _GAUGES), (CounterMetricFamily, _COUNTERS):
            for count, (name, description) in metrics.items():
                yield family(name, description, self._counts.get(count, 0))
        ended = CounterMetricFamily(
            "lagsift_jobs_ended", "Jobs that have ended.", labels=["status"]
        )
        for status in "succeeded", "failed", "canceled":
            ended.add_metric([status], self._counts.get(status, 0))
        yield ended


def exposition(stats: Mapping[str, int]) -> bytes:
    return generate_latest(_OWN) + generate_latest(_StoreCollector(stats))
