"""The compose file's own commands and settings, run as processes on loopback."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
import redis
import yaml

from lagsift import Client, MarkovOrder
from lagsift_cli.redis_server import redis_program
from tests.service.support import SMALL, free_port, until
from tests.support import ROOT, analyse

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
GIVEN = {"REDIS_PASSWORD": "word", "LAGSIFT_API_KEYS": "key"}


def test_redis_is_private_and_keeps_its_data():
    assert "ports" not in SERVICES["redis"]
    assert SERVICES["redis"]["volumes"] == ["redis-data:/data"]


def test_the_services_work_together_and_their_health_checks_can_fail(tmp_path):
    redis_port, api_port = free_port(), free_port()
    local = {
        "redis:6379": f"127.0.0.1:{redis_port}",
        "0.0.0.0": "127.0.0.1",
        "8000": str(api_port),
        "/tmp/heartbeat": str(tmp_path / "heartbeat"),
    }

    def filled(text):
        text = re.sub(r"\$\{(\w+)(?::.([^}]*))?\}", lambda m: GIVEN.get(m[1], m[2]), text)
        return re.sub("|".join(local), lambda match: local[match[0]], text)

    def environment(name):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        own = {key: filled(value) for key, value in SERVICES[name]["environment"].items()}
        return os.environ | own | {"PATH": path}

    def healthy(name):
        form, *words = map(filled, SERVICES[name]["healthcheck"]["test"])
        check = subprocess.run(
            words, shell=form == "CMD-SHELL", env=environment(name), capture_output=True
        )
        return check.returncode == 0

    api_command = re.search(r"^CMD (.*)", (ROOT / "service" / "Dockerfile").read_text(), re.M)[1]
    redis_options = [
        *SERVICES["redis"]["command"][1:],
        "--bind",
        "127.0.0.1",
        "--port",
        str(redis_port),
    ]
    commands = {
        "redis": [redis_program(), *map(filled, redis_options[:-1]), redis_options[-1]],
        "api": map(filled, yaml.safe_load(api_command)),
        "worker": map(filled, SERVICES["worker"]["command"]),
    }
    assert not healthy("api")
    assert not healthy("worker")
    running = []

    def ended():
        return any(process.poll() is not None for process in running)

    with ExitStack() as cleanup:
        for name, command in commands.items():
            process = subprocess.Popen(list(command), env=environment(name), cwd=tmp_path)
            running.append(cleanup.enter_context(process))
            cleanup.callback(process.terminate)
        until(lambda: ended() or (healthy("worker") and healthy("api")), seconds=200)
        assert not ended()
        url = f"http://127.0.0.1:{api_port}"
        with Client(url, "key") as client:
            assert client.markov_order(SMALL) == analyse(MarkovOrder(), SMALL)
        assert httpx2.get(f"{url}/v1/jobs").status_code == 401
        with (
            redis.Redis("127.0.0.1", redis_port, retry=None) as store,
            pytest.raises(redis.AuthenticationError),
        ):
            store.ping()
        assert list(tmp_path.glob("appendonlydir/*.aof"))
