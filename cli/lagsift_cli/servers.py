"""The commands `serve`, `api` and `worker`."""

import logging
import os
import socket
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import platformdirs
from pydantic import ValidationError

from lagsift.base.resources import available_cores
from lagsift.errors import SetupError
from lagsift_cli.stack import running_stack
from lagsift_service.listener import listen, url_of
from lagsift_store.logs import configure_logging
from lagsift_store.settings import Settings


def serve(arguments: Namespace) -> int:
    settings = read_settings()
    data_dir = data_dir_of(arguments, settings)
    stack_here = running_stack(
        listen(settings, arguments.host, arguments.port),
        data_dir=data_dir,
        redis_url=settings.redis,
        workers=arguments.workers,
    )
    with suppress(KeyboardInterrupt), stack_here as stack:
        stack.wait_until_ready()
        kept = "in your Redis" if settings.redis else f"in {data_dir}"
        print(
            f"lagsift is ready at {stack.url} (open it in a browser). Data is kept {kept}.",
            flush=True,
        )
        while True:
            time.sleep(0.1)
            stack.supervisor.revive()
    return 0


def api(arguments: Namespace) -> int:
    settings = read_settings(needs_redis=True)
    if arguments.fd is None:
        listener = listen(settings, arguments.host, arguments.port)
        logging.getLogger(__name__).info("Listening at %s", url_of(listener))
    else:
        listener = socket.socket(fileno=arguments.fd)
    from lagsift_service.main import run_api

    with suppress(KeyboardInterrupt):
        return run_api(settings, listener)
    return 0


def worker(arguments: Namespace) -> int:
    settings = read_settings(needs_redis=True)
    from lagsift_worker.main import run_worker

    with suppress(KeyboardInterrupt):
        return run_worker(
            settings, arguments.threads or available_cores(), arguments.heartbeat_file
        )
    return 0


def read_settings(needs_redis: bool = False) -> Settings:
    try:
        settings = Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise SetupError(f"LAGSIFT_{str(first['loc'][0]).upper()}: {first['msg']}.") from None
    if needs_redis and not settings.redis:
        raise SetupError("Set LAGSIFT_REDIS_URL, or run everything with `lagsift serve`.")
    configure_logging(settings)
    # The Python processes that we or our libraries start must not import from the current folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    return settings


def data_dir_of(arguments: Namespace, settings: Settings) -> Path:
    given: Path | None = arguments.data_dir or settings.data_dir
    return (given or platformdirs.user_data_path("lagsift")).resolve()
