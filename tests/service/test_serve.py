"""`lagsift serve` and its data folder: restarts, damage, erasure, a full disk, and backups."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
import numpy as np
import psutil
import pytest

import lagsift
from benchmarks.harness import children
from lagsift import Client, MarkovOrder
from lagsift.base.resources import available_cores, available_memory
from lagsift.errors import SetupError
from lagsift_cli.main import main
from lagsift_cli.redis_server import redis_program, running_redis
from lagsift_cli.supervisor import Supervisor
from tests.service.conftest import started
from tests.service.support import (
    ALL_PAIRS,
    ENDLESS,
    SMALL,
    assert_problem,
    frozen,
    npy,
    pool_processes,
    supervised,
    until,
)
from tests.support import analyse

LAGSIFT = str(Path(sys.executable).with_name("lagsift"))


@contextmanager
def serving(data_dir, cwd=None, **environment):
    command = [LAGSIFT, "serve", "--port=0", f"--data-dir={data_dir}"]
    options = {"cwd": cwd, "env": os.environ | environment, "umask": 0o022, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
        try:
            with Client(re.search(r"http://\S+", server.stdout.readline())[0]) as client:
                yield server, client
        finally:
            server.terminate()


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `lagsift` in this process, and leaves the process as it was."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("lagsift_cli.servers.configure_logging", lambda _: None)
    monkeypatch.setenv("PYTHONSAFEPATH", "")
    return lambda *words: (main([*map(str, words)]), "".join(capsys.readouterr()))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def holds(folder, values):
    """Of noise, which Redis cannot compress."""
    try:
        return any(values[5:8].tobytes() in file.read_bytes() for file in folder.glob("append*/*"))
    except FileNotFoundError:
        return holds(folder, values)


def test_serve_resumes_from_its_data_after_a_kill_and_a_power_cut(tmp_path, command):
    """In awkward surroundings, since each start takes seconds."""
    data, long_folder, backup = tmp_path / "data", tmp_path / ("long" * 30), tmp_path / "backup.zip"
    for folder in data, long_folder:
        folder.mkdir(mode=0o755)
    (tmp_path / "signal.py").write_text("raise SystemExit('A stray file was run.')")
    with serving(data, cwd=tmp_path, TMPDIR=str(long_folder)) as (server, client):
        series = client.upload(ENDLESS)  # Large enough for the reading process.
        done = client.submit(SMALL, MarkovOrder())
        result = done.result()
        family = psutil.Process(server.pid).children(recursive=True)
        with frozen([process for process in family if "worker" in process.cmdline()]):
            unfinished = client.submit(ENDLESS[:3000], ALL_PAIRS)
            assert command("backup", backup, "--data-dir", data)[1].startswith("Saved 1 series")
            server.kill()
    until(lambda: all(map(is_gone, family)))

    with max(data.glob("append*/*.incr.aof")).open("ab") as log:
        log.write(b"*3\r\n$3\r\nSET" + bytes(100_000))
    for path in data.glob("append*/*"):
        path.chmod(0o644)  # As earlier releases left them.
    older = tmp_path / "redis-server"
    older.write_text("#!/bin/sh\necho Redis server v=6.0.16")
    older.chmod(0o755)
    path = os.pathsep.join([str(tmp_path), os.environ["PATH"]])
    hidden = {} if shutil.which("redis-server") else {"PATH": path}
    with serving(data, **hidden) as (server, client):
        assert client.series(series.id) == series
        assert client.job(done.id).result() == result
        assert client.job(unfinished.id).result() == analyse(ALL_PAIRS, ENDLESS[:3000])
        files = [path for path in data.rglob("*") if not path.is_symlink()]
        assert [path for path in files if path.exists() and path.stat().st_mode & 0o077] == []
        family = psutil.Process(server.pid).children(recursive=True)
        assert holds(data, ENDLESS)
        client.delete_series(series)
        server.send_signal(signal.SIGINT)
        assert server.wait() == 0
    until(lambda: all(map(is_gone, family)))
    assert not holds(data, ENDLESS)

    # With no server running, the commands start a Redis of their own.
    assert "Restored 1 series and 0 jobs" in command("restore", backup, "--data-dir", data)[1]
    assert "Saved 1 series and 2 jobs" in command("backup", backup, "--data-dir", data)[1]
    assert backup.stat().st_mode & 0o777 == 0o600


def test_a_backup_restores_into_a_running_service(
    stack, client, store, command, monkeypatch, tmp_path
):
    monkeypatch.setenv("LAGSIFT_REDIS_URL", stack.redis_url)
    store.flushdb()
    series, backup = client.upload(ENDLESS[:200_000]), tmp_path / "backup.zip"
    spec = lagsift.Entropy(of={"x": [0]}, epsilons=[1e-4])
    done = client.submit(series, spec)
    result = done.result()
    with frozen(pool_processes(stack)):
        unfinished = [client.submit(series, spec), client.submit(SMALL, MarkovOrder())]
        assert command("backup", backup) == (0, f"Saved 1 series and 3 jobs in {backup}.\n")
        store.flushdb()
    assert "Restored 1 series and 3 jobs" in command("restore", backup)[1]
    assert [job.id for job in client.jobs()] == [job.id for job in [done, *unfinished][::-1]]
    assert (client.series(series.id), client.job(done.id).info) == (series, done.info)
    assert [job.result() for job in unfinished] == [result, analyse(MarkovOrder(), SMALL)]
    assert done.result() == client.run(series, spec) == result
    assert "4 were there already" in command("restore", backup)[1]
    assert all(0 < store.ttl(name) <= 7 * 86400 for name in store.keys("lagsift:[sv]*:local:*"))

    backup.write_bytes(backup.read_bytes()[:-100])
    status, said = command("restore", backup)
    assert (status, "is damaged" in said) == (2, True)
    until(lambda: store.zcard("lagsift:workers"))


def test_an_empty_folder_is_not_backed_up_over_a_good_backup(tmp_path, command):
    (backup := tmp_path / "backup.zip").write_text("earlier")
    assert command("backup", backup, "--data-dir", tmp_path / "typo")[0] == 2
    assert backup.read_text() == "earlier"


def test_a_damaged_log_is_named_with_a_remedy_that_works(tmp_path):
    def start():
        with closing(Supervisor()) as supervisor, running_redis(supervisor, tmp_path):
            pass

    start()
    with max(tmp_path.glob("append*/*.incr.aof")).open("ab") as log:
        log.write(b"*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\nnonsense\r\n")
    with pytest.raises(SetupError, match="redis-check-aof --fix") as error:
        start()
    remedy = str(error.value).rpartition("run: ")[2]
    subprocess.run(remedy, shell=True, input=b"y\n", check=True, capture_output=True)
    start()


def test_data_is_never_given_to_a_redis_that_cannot_read_it(tmp_path, monkeypatch):
    installed = tmp_path / "redis-server"
    installed.touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("lagsift_cli.redis_server._fetched", lambda: "ours")
    for says, written_by, chosen in [
        ("Redis server v=7.0.15", None, installed),
        ("Redis server v=7.0.15", "7.0", installed),
        ("Redis server v=7.0.15", "7.4", "ours"),
        ("Redis server v=7.0.15", "8.8", "ours"),
        ("Redis server v=10.0.1", "8.8", "ours"),
        ("Redis server v=10.0.1", "9.2", installed),
        ("Valkey server v=9.0.0", "8.0", "ours"),
    ]:
        installed.write_text(f"#!/bin/sh\necho {says}")
        assert redis_program(written_by) == str(chosen)
    with pytest.raises(SetupError, match=r"written by Redis 11\.0"):
        redis_program("11.0")


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", tmp_path]
    if os.geteuid() != 0 or subprocess.run(mount).returncode:
        pytest.skip("a small disk cannot be mounted here")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_deleted_data_leaves_the_disk_and_a_full_disk_is_named_and_survived(small_disk):
    def upload(values=ENDLESS[:200_000]):
        return http.post("/v1/series", content=npy(values))

    def delete(answers):
        for answer in filter(lambda answer: answer.is_success, answers):
            until(lambda a=answer: http.delete(a.headers["location"]).status_code in (204, 404))

    with (
        started(data_dir=small_disk, workers=0, erase_seconds=1) as stack,
        supervised(stack),
        httpx2.Client(base_url=stack.url, timeout=90) as http,
    ):
        secret = np.random.default_rng(5).standard_normal(100)
        first = upload(secret)
        assert holds(small_disk, secret)
        delete([first])
        until(lambda: not holds(small_disk, secret))

        answers = [upload() for _ in range(12)]
        assert answers[0].is_success
        assert_problem(answers[-1], 503, "disk_full", "disk")
        delete(answers)
        kept = until(lambda: (answer := upload()).is_success and answer)

        # Another program takes the rest, and Redis ends at its next write.
        (redis,) = children(stack, "redis")
        with (small_disk / "filler").open("wb", buffering=0) as filler:
            filler.write(bytes(25 * 2**20))
        assert_problem(upload(), 503, "disk_full")
        redis.kill()
        delete([kept])
        until(lambda: not holds(small_disk, ENDLESS))


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"cpu.max": "50000 100000", "memory.max": "1000"}),
        ("0::/a/b", {"a/cpu.max": "9 10", "a/b/cpu.max": "max 10", "a/memory.max": "1000"}),
        (
            "4:memory:/docker/a\n1:cpu,cpuacct:/docker/a",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "10",
                "cpu,cpuacct/cpu.cfs_period_us": "10",
                "memory/memory.limit_in_bytes": "1000",
            },
        ),
    ],
)
def test_threads_and_memory_follow_a_container_s_limits(tmp_path, membership, files):
    assert available_memory(tmp_path) > 1000
    for name, text in {"../../../proc/self/cgroup": membership, **files}.items():
        path = (tmp_path / "sys/fs/cgroup" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert (available_cores(tmp_path), available_memory(tmp_path)) == (1, 1000)


@pytest.mark.parametrize(
    ("words", "url", "message"),
    [
        (["worker"], "", "Set LAGSIFT_REDIS_URL"),
        (["api"], "secret", "LAGSIFT_REDIS_URL: "),
        (["api"], "redis://:secret@127.0.0.1?colour=red", "LAGSIFT_REDIS_URL: "),
        (["serve", "--host=0.0.0.0"], "", "LAGSIFT_API_KEYS"),
    ],
)
def test_a_server_that_cannot_start_says_why(command, monkeypatch, words, url, message):
    monkeypatch.setenv("LAGSIFT_REDIS_URL", url)
    status, said = command(*words)
    assert (status, message in said, "secret" in said) == (2, True, False)
