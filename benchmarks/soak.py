"""Mixed jobs among greedy and careless callers, while processes are killed at random.

The arguments, if any, are the numbers of jobs and of API processes.
"""

import random
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import numpy as np
import psutil
import redis

import lagsift
from benchmarks.harness import children, metric, print_row, servers
from lagsift import Client
from lagsift.systems import autoregressive
from lagsift_cli.stack import Stack

KEYS = ["steady", "greedy", "careless", "small"]
STORE_BYTES = 200 * 10**6
SERIES = [autoregressive(length, {0: 0.4, -2: 0.4}, length) for length in (300, 1000, 2000, 44_000)]
SMALL_SPECS = [
    lagsift.OptimalEmbedding(),
    lagsift.MarkovOrder(),
    lagsift.Entropy(of={"x": [1]}, given={"x": [-2, 0]}),
    lagsift.DelaySelection(delays=[1, 2, 3]),
    lagsift.LagSelection(history=10),
    lagsift.PredictionError(epsilons=[0.5]),
    lagsift.Forecast(horizon=3),
]
MENU = [(size, spec) for size in range(3) for spec in SMALL_SPECS]
SPREAD_JOB = (3, lagsift.OptimalEmbedding(pairs="all"))
LARGE_RESULT = lagsift.Forecast(horizon=12, holdout=1000)


class Soak:
    def __init__(self, stack: Stack) -> None:
        self.stack, self.done, self.counts = stack, threading.Event(), Counter()
        self.clients = {key: Client(stack.url, key, patience=0) for key in KEYS}
        self.kill_times: list[float] = []
        self.small_jobs: list[tuple[float, float]] = []

    def repeat(self, act: Callable[[], object], pause: float) -> threading.Thread:
        def loop() -> None:
            while not self.done.wait(pause):
                try:
                    act()
                except lagsift.APIError as error:
                    self.counts[f"Refusals of bad callers: {error.code}"] += 1
                except (lagsift.LagsiftError, OSError, redis.RedisError, psutil.Error):
                    pass

        thread = threading.Thread(target=loop)
        thread.start()
        return thread

    def keep_up(self) -> None:
        self.stack.supervisor.revive()
        with redis.Redis.from_url(self.stack.redis_url) as store:
            store.config_set("maxmemory", STORE_BYTES)

    def kill(self) -> None:
        """Once the last victim is back, or else a slow machine would never have a worker."""
        with httpx2.Client(base_url=self.stack.url, timeout=60) as http:
            while not self.done.wait(0.2):
                with suppress(httpx2.TransportError, StopIteration):
                    if metric(http, "workers") == 2:
                        break
        if self.done.wait(random.uniform(0, 4)):
            return
        role = random.choice(["pool process", "worker", "api", "redis"])
        victim = random.choice(children(self.stack, "worker" if role == "pool process" else role))
        with suppress(IndexError):
            (victim.children()[0] if role == "pool process" else victim).kill()
            self.counts[f"Kills: {role}"] += 1
            self.kill_times.append(time.monotonic())

    def be_greedy(self) -> None:
        """Queues all it may, asks for large results, and deletes only to upload again."""
        greedy = self.clients["greedy"]
        large = greedy.upload(
            np.random.default_rng().standard_normal(random.choice([1, 9]) * 10**6)
        )
        try:
            for _ in range(20):
                greedy.submit(
                    SERIES[2], random.choices([*SMALL_SPECS[:3], LARGE_RESULT], [9, 9, 9, 1])[0]
                )
        finally:
            if random.random() < 0.8:
                greedy.delete_series(large)

    def be_careless(self) -> None:
        """Sends nonsense, stalls, hangs up, and cancels."""
        head = b"POST /v1/series HTTP/1.1\r\nAuthorization: Bearer careless\r\n"
        address = "127.0.0.1", httpx2.URL(self.stack.url).port
        with socket.create_connection(address) as stalled:
            stalled.sendall(head + b"Content-Length: 90000000\r\n\r\n" + bytes(3_000_000))
            self.clients["careless"].submit(SERIES[3], SPREAD_JOB[1]).cancel()
            self.done.wait(2)
        self.clients["careless"].upload(random.randbytes(100_000))

    def time_a_small_job(self) -> None:
        started = time.monotonic()
        self.outcome("small", SERIES[0], SMALL_SPECS[1])
        self.small_jobs.append((started, time.monotonic()))

    def outcome(self, key: str, data: object, spec: object) -> object:
        with Client(self.stack.url, key) as client:
            while True:
                try:
                    return client.run(data, spec)
                except lagsift.JobFailed as failure:
                    return failure.job.error.code
                except (lagsift.ConnectionFailed, lagsift.APIError) as error:
                    self.counts[f"Sound calls that had to be made again: {error!r:.40}"] += 1

    def latencies(self) -> dict[str, str]:
        spans, kills = np.array(self.small_jobs), np.array(self.kill_times)
        hit = ((spans[:, :1] - 1 < kills) & (kills < spans[:, 1:])).any(axis=1)
        return {
            f"Small jobs of another key, {name}": f"{seconds.size}: median {np.median(seconds):.2f}"
            f" s, worst {seconds.max():.2f} s, {np.count_nonzero(seconds > 2)} over 2 s"
            for name, which in (("clear of kills", ~hit), ("during or just after a kill", hit))
            for seconds in [np.diff(spans[which])]
        }


def main(jobs: int = 500, apis: int = 2) -> None:
    random.seed(0)
    settings = {"api_keys": ",".join(KEYS), "max_unfinished_jobs": "100", "log_level": "ERROR"}
    with servers(threads=1, workers=2, apis=apis, **settings) as stack:
        soak, menu = Soak(stack), [*MENU, SPREAD_JOB]
        steady = soak.clients["steady"]
        stored = [steady.upload(values) for values in SERIES]
        expected = [steady.run(stored[size], spec) for size, spec in menu]
        orders = random.choices(range(len(menu)), [15] * len(MENU) + [1], k=jobs)

        def verdict(order: int) -> str:
            result = soak.outcome("steady", stored[menu[order][0]], menu[order][1])
            if isinstance(result, str):
                return f"Sound jobs FAILED: {result}"
            return f"Sound jobs {'equal to' if result == expected[order] else 'UNLIKE'} a calm run"

        acts = {soak.keep_up: 0.1, soak.kill: 2, soak.time_a_small_job: 0.3}
        started = time.monotonic()
        threads = [
            soak.repeat(*act) for act in (acts | {soak.be_greedy: 3, soak.be_careless: 1}).items()
        ]
        try:
            with ThreadPoolExecutor(16) as pool:
                soak.counts.update(Counter(pool.map(verdict, orders)))
        finally:
            soak.done.set()
            for thread in threads:
                thread.join(30)
        seconds = round(time.monotonic() - started)
        time.sleep(2)
        stack.supervisor.revive()
        stack.wait_until_ready()
        statuses = Counter(job.wait(300).status for c in soak.clients.values() for job in c.jobs())
        with httpx2.Client(base_url=stack.url) as http:
            totals = {
                "Leases lost": metric(http, "leases_lost_total"),
                "Accepted, of all keys": metric(http, "jobs_submitted_total"),
                "Commits": sum(metric(http, f'jobs_ended_total{{status="{s}"}}') for s in statuses),
                **{f"On record as {status}": count for status, count in statuses.items()},
                "Bytes left reserved": metric(http, "store_reserved_bytes"),
            }
    print_row(["Soak", "count"], header=True)
    for row in {
        "Seconds": seconds,
        **dict(sorted(soak.counts.items())),
        **totals,
        **soak.latencies(),
    }.items():
        print_row(row)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
