"""A worker in other surroundings: spawned processes, TLS, and every form of Redis URL."""

import gzip
import os
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
import redis
from kombu.exceptions import OperationalError
from numba.core.codegen import JITCPUCodegen

from lagsift import MarkovOrder
from lagsift.base import jit
from lagsift.counting.kernels import matches
from lagsift.series.series import Series
from lagsift_cli.redis_server import answers, redis_program
from lagsift_store.queue import QUEUE, RUN_JOB, celery_app
from lagsift_store.settings import Settings
from tests.service.support import SMALL, free_port, on_account, until
from tests.support import analyse, plan

AS_ON_MACOS = """
import sys, billiard
from lagsift_cli.main import main
billiard.set_start_method("spawn")
sys.exit(main(["worker", "--threads=1"]))
"""


@pytest.fixture(scope="module")
def urls(tmp_path_factory):
    """Of one Redis, with a password and a certificate that it signed itself."""
    folder, port, tls_port = tmp_path_factory.mktemp("tls"), free_port(), free_port()
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
    certify += " -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    options = f"--bind 127.0.0.1 --port {port} --tls-port {tls_port} --requirepass p@ss"
    options += " --tls-cert-file cert --tls-key-file key --tls-auth-clients no --unixsocket s"
    untrusted = f"rediss://127.0.0.1:{tls_port}?db=2&password=p%40ss"
    known = {
        "query": f"redis://127.0.0.1:{port}?db=2&password=p%40ss",
        "path": f"redis://default:p%40ss@127.0.0.1:{port}/2?socket_connect_timeout=30",
        "unix": f"unix://{folder}/s?password=p%40ss&db=2",
        "untrusted": untrusted,
        "tls": f"{untrusted}&ssl_ca_certs={folder}/cert",
    }
    with subprocess.Popen([redis_program(), *options.split()], cwd=folder) as server:
        try:
            until(lambda: answers(known["query"]))
            yield known
        finally:
            server.kill()


def send(url):
    app = celery_app(Settings(redis_url=url))
    with closing(app), app.connection_for_write(transport_options={"max_retries": 0}) as connection:
        app.send_task(RUN_JOB, connection=connection, ignore_result=True)


@pytest.mark.parametrize("form", ["query", "path", "unix", "tls"])
def test_the_queue_is_where_the_store_is(urls, form):
    send(urls[form])
    with redis.Redis.from_url(urls["query"]) as store:
        assert store.delete(QUEUE) == 1


def test_the_queue_verifies_the_certificate(urls):
    with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        send(urls["untrusted"])


def test_a_worker_whose_processes_are_spawned_runs_jobs_and_stops(urls):
    async def submit(account):
        series = Series.of({"x": SMALL}).to_bytes()
        return await account.submit(MarkovOrder(), plan(MarkovOrder(), SMALL), series, None)

    site, environment = SimpleNamespace(redis_url=urls["tls"]), {"LAGSIFT_REDIS_URL": urls["tls"]}
    job = on_account(site, submit)
    send(urls["tls"])
    command = [sys.executable, "-c", AS_ON_MACOS]
    options = {"env": os.environ | environment, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as worker:
        try:
            until(lambda: on_account(site, lambda account: account.job(job.id)).ended, 200)
            (pool_process,) = (
                p
                for p in psutil.Process(worker.pid).children()
                if "spawn_main" in " ".join(p.cmdline())
            )
            with redis.Redis.from_url(urls["query"]) as store:
                until(lambda: not store.exists(QUEUE))
        finally:
            worker.terminate()
        log = worker.communicate()[1]
    assert (worker.returncode, "Committed a job" in log, "ERROR" in log) == (0, True, False), log
    assert not pool_process.is_running()
    stored = gzip.decompress(on_account(site, lambda account: account.result(job.id)))
    assert stored.decode() == analyse(MarkovOrder(), SMALL).model_dump_json()


def test_kernels_count_as_compiled_only_under_numba_s_own_key(monkeypatch):
    analyse(MarkovOrder(), SMALL)
    compiled = next(
        k
        for k in vars(matches).values()
        if getattr(k, "signatures", None) and isinstance(k._cache, jit._Cache)
    )
    with jit.loading_only():
        jit.kernel(compiled.py_func).compile(compiled.signatures[0])
        monkeypatch.setattr(JITCPUCodegen, "magic_tuple", lambda _: "another processor")
        with pytest.raises(jit.NotCompiled):
            jit.kernel(compiled.py_func).compile(compiled.signatures[0])
