"""Real Redis, a real API and real workers."""

import os
import shutil
import signal
from contextlib import contextmanager

import httpx2
import pytest
import redis
from playwright.sync_api import expect, sync_playwright

from lagsift import Client
from lagsift_cli.stack import running_stack
from lagsift_service.listener import listen
from lagsift_store.settings import Settings

pytest.register_assert_rewrite("tests.service.support")


@pytest.fixture(scope="session", autouse=True)
def own_settings():
    """The developer's LAGSIFT_URL or LAGSIFT_REDIS_URL must not lead a test to a real server."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("LAGSIFT_")]:
            patch.delenv(name)
        # With it, each of the many processes that these tests start would compile its imports anew.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell starts a background command with SIGINT ignored, and its children inherit that."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def started(*, data_dir=None, redis_url="", workers=1, threads=2, **settings):
    environment = {f"LAGSIFT_{name.upper()}": str(value) for name, value in settings.items()}
    listener = listen(Settings(), "127.0.0.1", 0)
    with running_stack(
        listener,
        data_dir=data_dir,
        redis_url=redis_url,
        workers=workers,
        threads=threads,
        environment=environment,
    ) as running:
        if workers:
            running.wait_until_ready()
        yield running


@pytest.fixture(scope="session")
def stack(own_settings):
    with started() as running:
        yield running


@pytest.fixture
def client(stack):
    with Client(stack.url) as client:
        yield client


@pytest.fixture
def http(stack):
    with httpx2.Client(base_url=stack.url, timeout=90) as http:
        yield http


@pytest.fixture
def store(stack):
    with redis.Redis.from_url(stack.redis_url, socket_timeout=90) as connection:
        yield connection


@pytest.fixture(scope="module")
def tab():
    """Not for longer than a module: while Playwright runs, `asyncio.run` cannot."""
    expect.set_options(timeout=60_000)
    # Each further process of Chromium's costs time, and changes nothing that a page can see.
    lean = ["--disable-gpu", "--renderer-process-limit=1"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=lean) as browser,
    ):
        context, faults = browser.new_context(reduced_motion="reduce"), []
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda said: "violates" in said.text and faults.append(said.text))
        context.on("dialog", lambda dialog: dialog.accept())
        tab = context.new_page()
        tab.faults = faults
        yield tab


@pytest.fixture
def page(tab):
    """It must raise no error, and try nothing that its policy forbids, such as another server."""
    tab.set_viewport_size({"width": 800, "height": 700})
    tab.faults.clear()
    yield tab
    assert tab.faults == []
