"""A thousand mixed jobs, while a random process is killed every few seconds."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil

import lagsift
from benchmarks.harness import children, metric, print_row, servers
from lagsift.systems import autoregressive
from lagsift_cli.stack import Stack

JOBS = 1000
SERIES = [autoregressive(length, {0: 0.4, -2: 0.4}, length) for length in (300, 2000, 5000, 40_000)]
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


def kill_at_random(stack: Stack, done: threading.Event, kills: Counter) -> None:
    chance, next_kill = random.Random(0), time.monotonic() + 2
    while not done.wait(0.1):
        stack.supervisor.revive()
        if time.monotonic() < next_kill:
            continue
        role = chance.choice(["pool child", "worker", "api", "redis"])
        with suppress(psutil.NoSuchProcess, IndexError):
            victim = chance.choice(children(stack, "worker" if role == "pool child" else role))
            (victim.children()[0] if role == "pool child" else victim).kill()
            kills[role] += 1
        next_kill = time.monotonic() + chance.uniform(2, 6)


def main() -> None:
    with servers(threads=1, workers=2) as stack, lagsift.Client(stack.url) as client:
        stored = [client.upload(values) for values in SERIES]
        menu = [*MENU, SPREAD_JOB]
        expected = [client.run(stored[size], spec) for size, spec in menu]
        orders = random.Random(1).choices(range(len(menu)), [5] * len(MENU) + [2], k=JOBS)

        def outcome(order: int) -> str:
            size, spec = menu[order]
            while True:
                try:
                    result = client.submit(stored[size], spec).result()
                except lagsift.JobFailed as failure:
                    return f"failed: {failure.job.error.code}"
                except (lagsift.ConnectionFailed, lagsift.APIError):
                    time.sleep(0.5)  # Not accepted, as far as the caller knows.
                    continue
                return "equal to the undisturbed run" if result == expected[order] else "DIFFERENT"

        done, kills, started = threading.Event(), Counter(), time.monotonic()
        killer = threading.Thread(target=kill_at_random, args=(stack, done, kills))
        killer.start()
        try:
            with ThreadPoolExecutor(32) as pool:
                outcomes = Counter(pool.map(outcome, orders))
        finally:
            done.set()
            killer.join()
        time.sleep(2)
        stack.supervisor.revive()
        stack.wait_until_ready()
        statuses = Counter(job.wait(60).status for job in client.jobs())
        with httpx2.Client(base_url=stack.url) as http:
            commits = sum(metric(http, f'jobs_ended_total{{status="{s}"}}') for s in statuses)
            accepted, lost = metric(http, "jobs_submitted_total"), metric(http, "leases_lost_total")
    print_row(["Soak", "count"], header=True)
    rows = {
        "Seconds": round(time.monotonic() - started),
        **{f"Kills: {role}": count for role, count in kills.items()},
        "Leases lost": lost,
        **{f"Jobs {name}": count for name, count in outcomes.items()},
        "Accepted, with the reference runs": accepted,
        **{f"On record as {status}": count for status, count in statuses.items()},
        "Commits": commits,
    }
    for row in rows.items():
        print_row(row)


if __name__ == "__main__":
    main()
