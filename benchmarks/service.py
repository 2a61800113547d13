"""The service under load: scaling over workers, recovery, and status reads."""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

import lagsift
from benchmarks.harness import children, median_seconds, print_row, seconds_until, servers
from lagsift import Client
from lagsift.systems import autoregressive

X = autoregressive(300_000, {0: 0.4, -2: 0.4}, seed=31)
ALL_PAIRS = lagsift.OptimalEmbedding(pairs="all")


def scaling() -> None:
    seconds = []
    for workers in 1, 2:
        with servers(threads=1, workers=workers) as stack, Client(stack.url) as client:
            series = client.upload(X[:100_000])
            time.sleep(3)  # Ready means one warm worker; the second may be a moment behind.
            seconds.append(median_seconds(lambda s=series: client.run(s, ALL_PAIRS), repeats=1))
    ratio = f"{seconds[0]:.1f} s, {seconds[1]:.1f} s: {seconds[0] / seconds[1]:.2f} times as fast"
    print_row(["J*(ε), N = 100,000, on one and on two one-thread workers", ratio])


def beside_a_long_job(client: Client) -> None:
    long, small = client.submit(X, ALL_PAIRS), client.upload(X[:500])
    seconds_until(lambda: long.refresh().status == "running")
    seconds = median_seconds(lambda: client.optimal_embedding(small), repeats=9)
    print_row(["A small job while the only worker runs a long one", f"{1000 * seconds:.0f} ms"])
    long.cancel()


def recovery(client: Client, child: psutil.Process) -> None:
    job = client.submit(X, lagsift.Entropy(of={"x": [0, 1]}, epsilons=[1], pairs="all"))
    seconds_until(lambda: job.refresh().status == "running")
    child.kill()
    seconds = seconds_until(lambda: job.refresh().attempts == 2)
    print_row(["kill -9 of the job's process to work resuming", f"{seconds:.1f} s"])
    job.cancel()


async def get(port: int, path: str, more: Callable[[], bool], prefer: str = "") -> list[float]:
    """Bare requests on one connection: an HTTP library would be slower than the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nPrefer: {prefer}\r\n\r\n".encode()
    latencies = []
    while not latencies or more():
        started = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        latencies.append(time.perf_counter() - started)
    writer.close()
    return latencies


async def status_reads(url: str, job: lagsift.Job, upload: Path) -> None:
    port, path = int(url.rpartition(":")[2]), f"/v1/jobs/{job.id}"
    polls = asyncio.gather(*(get(port, path, bool, "wait=60") for _ in range(500)))
    await asyncio.sleep(2)
    end = time.monotonic() + 5
    reads = await asyncio.gather(
        *(get(port, path, lambda: time.monotonic() < end) for _ in range(16))
    )
    print_row(
        ["Status reads a second, with 500 long polls held", f"{sum(map(len, reads)) / 5:,.0f}"]
    )

    script = f"import lagsift; lagsift.Client({url!r}).upload({str(upload)!r})"
    with subprocess.Popen([sys.executable, "-c", script]) as uploader:
        latencies = await get(port, path, lambda: uploader.poll() is None)
    tail = f"{1000 * np.quantile(latencies, 0.99):.1f} ms (worst {1000 * max(latencies):.0f} ms)"
    print_row([f"99th percentile during an upload of {upload.stat().st_size / 1e6:.0f} MB", tail])
    assert uploader.returncode == 0
    assert not polls.done()
    started = time.monotonic()
    job.cancel()
    await polls
    print_row(["All 500 long polls answered after the end", f"{time.monotonic() - started:.2f} s"])


def main() -> None:
    print_row(["Service", "measured"], header=True)
    scaling()
    with servers() as stack, Client(stack.url) as client, tempfile.TemporaryDirectory() as folder:
        child = children(stack, "worker")[0].children()[0]
        beside_a_long_job(client)
        recovery(client, child)
        upload = Path(folder) / "large.csv"
        upload.write_text("".join(f"{value:.5f}\n" for value in X[:100_000]) * 100)
        # With no worker the job stays queued, so the polls are held.
        stack.supervisor.stop(["worker"])
        asyncio.run(status_reads(stack.url, client.submit(X[:500], ALL_PAIRS), upload))


if __name__ == "__main__":
    main()
