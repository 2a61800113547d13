"""The commands `backup` and `restore`."""

import asyncio
import os
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, closing, contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import SecretStr
from redis import RedisError

from lagsift.errors import ConnectionFailed, SetupError
from lagsift_cli.data_folder import DataFolder
from lagsift_cli.redis_server import answers, running_redis, socket_url
from lagsift_cli.servers import data_dir_of, read_settings
from lagsift_cli.supervisor import Supervisor
from lagsift_store import backup as archives
from lagsift_store.api_store import ApiStore
from lagsift_store.settings import Settings


def backup(arguments: Namespace) -> int:
    settings, file = read_settings(), arguments.file
    folder = data_dir_of(arguments, settings)
    if not settings.redis and not DataFolder(folder).has_data():
        raise SetupError(f"{folder} holds no data. Give --data-dir, or set LAGSIFT_REDIS_URL.")
    # An earlier backup is replaced only by a whole one.
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".lagsift-") as private:
        draft = Path(private) / file.name
        draft.touch(mode=0o600)
        with draft.open("wb") as stream:
            with ZipFile(stream, "w") as archive:
                counts = _on_store(settings, folder, archives.back_up, archive)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    print(f"Saved {counts['series']:,} series and {counts['jobs']:,} jobs in {file}.")
    return 0


def restore(arguments: Namespace) -> int:
    settings = read_settings()
    try:
        with ZipFile(arguments.file) as archive:
            counts = _on_store(
                settings, data_dir_of(arguments, settings), archives.restore, archive
            )
    except BadZipFile as error:
        raise SetupError(f"{arguments.file} is no backup, or is damaged: {error}.") from None
    print(
        f"Restored {counts['series']:,} series and {counts['jobs']:,} jobs. Of the rest, "
        f"{counts['present']:,} were there already, and {counts['expired']:,} have expired."
    )
    return 0


def _on_store(
    settings: Settings,
    folder: Path,
    action: Callable[[ApiStore, ZipFile], Awaitable[Counter[str]]],
    archive: ZipFile,
) -> Counter[str]:
    async def act(url: str) -> Counter[str]:
        # What was admitted once is held to no quota again.
        own = {"redis_url": SecretStr(url), "api_keys": SecretStr(""), "max_stored_bytes": None}
        store = ApiStore(
            settings.model_copy(update=own | {"data_dir": None if settings.redis else folder})
        )
        async with aclosing(store.redis):
            return await action(store, archive)

    try:
        with _redis_url(settings, folder) as url:
            return asyncio.run(act(url))
    except RedisError as error:
        raise ConnectionFailed(f"Redis failed: {error} Run the command again.") from None


@contextmanager
def _redis_url(settings: Settings, folder: Path) -> Iterator[str]:
    """That of the settings, or of the folder's server; or of a Redis started for the purpose."""
    if settings.redis:
        yield settings.redis
    elif (socket := DataFolder(folder).socket()) and answers(socket_url(socket)):
        yield socket_url(socket)
    else:
        with closing(Supervisor()) as supervisor, running_redis(supervisor, folder) as url:
            yield url
