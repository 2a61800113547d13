"""Without keys, the service is its own user's alone; and users' text stays text."""

import asyncio
import os
import socket
import subprocess
import threading

import pytest

import lagsift
from benchmarks.harness import children
from lagsift import AsyncClient, Client, LagSelection
from lagsift.errors import SetupError
from lagsift.series.series import Series
from lagsift_service.listener import listen
from lagsift_service.peer import Peer
from lagsift_store.settings import Settings
from tests.service.support import SMALL, assert_problem, frozen, on_account

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
    ],
)
def test_a_web_page_cannot_call(http, headers):
    assert_problem(http.get("/v1/jobs", headers=headers), 403, words="LAGSIFT_API_KEYS")


def test_the_service_s_own_pages_can(http, stack):
    assert http.get("/v1/jobs", headers={"Origin": stack.url}).is_success
    assert http.get("/v1/jobs", headers={"Host": "localhost:8000"}).is_success


def test_it_listens_on_loopback_only():
    with pytest.raises(SetupError, match="LAGSIFT_API_KEYS"):
        listen(Settings(), "0.0.0.0", 0)


def test_a_port_that_cannot_be_had_is_a_clear_error(stack):
    for port in int(stack.url.rpartition(":")[2]), 70_000:
        with pytest.raises(SetupError, match="--port"):
            listen(Settings(), "127.0.0.1", port)


@as_root
def test_another_user_gets_nothing(stack, client):
    path, port = f"/v1/series/{client.upload(SMALL).id}", int(stack.url.rpartition(":")[2])

    def curl(*words, user=NOBODY):
        command = ["curl", "-qsS", "--noproxy", "*", *words]
        return subprocess.run(command, user=user, cwd="/", capture_output=True, text=True).stdout

    with socket.create_connection(("127.0.0.1", port)) as own:
        forwarded = f"X-Forwarded-For: 127.0.0.1:{own.getsockname()[1]}"
        for words in [path], ["/v1/jobs"], [path, "-X", "DELETE"], [path, "-H", forwarded]:
            assert "foreign_caller" in curl(stack.url + words[0], *words[1:])
    # A socket that is closed before the server looks has no user, which the kernel gives as root.
    with frozen(children(stack, "api")):
        curl(stack.url + path, "-X", "DELETE", "--max-time", "0.3")
    for _ in range(2):
        assert '"length":400' in curl(stack.url + path, user=0)


@as_root
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
@pytest.mark.parametrize("user", [0, NOBODY])
def test_both_ways_of_knowing_the_peer_agree(host, user):
    try:
        listener = listen(Settings(), host, 0)
    except SetupError:
        pytest.skip(f"{host} is not set up here")
    connect = f"exec 3<>/dev/tcp/{host}/{listener.getsockname()[1]}; read"
    options = {"user": user, "cwd": "/", "stdin": subprocess.PIPE}
    with listener, subprocess.Popen(["bash", "-c", connect], **options) as caller:
        accepted, address = listener.accept()
        with accepted:
            peer = Peer(address[:2], accepted.getsockname()[:2])
            assert (peer.user_by_kernel(), peer.is_in_own_process()) == (user, user == 0)
            caller.communicate()
            assert (peer.user_by_kernel(), peer.is_in_own_process()) == (None, False)


@pytest.mark.parametrize(("name", "scheme"), [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5")])
def test_only_calls_to_another_machine_go_through_a_proxy(stack, monkeypatch, name, scheme):
    async def list_jobs():
        async with AsyncClient(stack.url) as client:
            return await anext(client.jobs(), None)

    for variable in [variable for variable in os.environ if variable.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv(name, f"{scheme}://127.0.0.1:{proxy.getsockname()[1]}")
        for url in stack.url, stack.url.replace("127.0.0.1", "localhost"):
            assert Client(url, "key").upload(SMALL)
        asyncio.run(list_jobs())
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()

        def refuse():
            with proxy.accept()[0] as caller:
                handshake = [b"\5\0", b"\5\0\0\1" + bytes(6)] if scheme == "socks5" else []
                for answer in *handshake, b"HTTP/1.1 403 No\r\n\r\n":
                    caller.recv(1000)
                    caller.sendall(answer)

        proxy.settimeout(60)
        threading.Thread(target=refuse).start()
        with pytest.raises(lagsift.LagsiftError, match="403"):
            Client("http://lagsift.test", patience=0).job("any")


def test_escapes_in_a_stored_name_reach_no_terminal(stack, client, http):
    """Earlier releases stored such names."""
    name, id = "a\x1b]0;title\x07\x9b2J", "series_" + "e" * 24
    series = Series.of({name: SMALL, "b": SMALL[::-1]})
    on_account(stack, lambda account: account.put_series(id, "{}", series.to_bytes(), None))
    job = client.submit(id, LagSelection(target=name))
    result = job.result()
    with pytest.raises(lagsift.Refused) as refusal:
        client.entropy(id, of={name: [0]}, given={name: [0]})
    stored_earlier = type(result).model_validate(result.model_dump() | {"summary": name})
    shown = [
        *(result.summary, str(result), repr(result), stored_earlier.summary),
        *(series.describe().summary, str(refusal.value)),
        http.get(f"/v1/jobs/{job.id}/result", headers={"Accept": "text/csv"}).text,
    ]
    assert all("title" in text and not set(text) & set("\x1b\x07\x9b") for text in shown)


def test_long_headers_take_no_time_to_match(http):
    """A quadratic pattern would take minutes on these, and the request would time out."""
    for filler in " ", ",", ", ", ":", "1", "0", "wait ", "gzip;q=0", ":1":
        value = f"x{filler * (400_000 // len(filler))}x"
        for name in "Prefer", "Host", "Accept-Encoding":
            assert http.get("/v1/jobs/job_0/result", headers={name: value}).is_client_error
