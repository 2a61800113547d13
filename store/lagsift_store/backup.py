"""Backups: every series and job in a ZIP file, written and restored while the service runs.

Each record is whole, and they do not depend on the version of Redis. The entries:

    format             2
    values/REF         a series, as `Series.to_bytes` gives it
    series/REF         JSON: its description, and when it expires
    results/REF        a job's result, as gzipped JSON
    jobs/REF           JSON: a job's other fields, and its position in the listing
"""

import json
import time
from collections import Counter
from itertools import chain
from typing import Any, cast
from zipfile import ZipFile

from lagsift.errors import SetupError
from lagsift_store.api_store import ApiStore
from lagsift_store.records import key, owner_of

_FORMAT = b"2"


async def back_up(store: ApiStore, archive: ZipFile) -> Counter[str]:
    """Gives the numbers of series and of jobs."""
    archive.writestr("format", _FORMAT)
    counts = Counter[str]()
    for ref in {ref async for ref in store.refs("series")}:
        info = await store.field("series", ref, "info")
        lasts = await store.redis.pttl(key("series", ref))
        if info and await _save_values(store, archive, ref):
            record = {"info": info.decode(), "expires_at": _now() + lasts}
            archive.writestr(f"series/{ref}", json.dumps(record))
            counts["series"] += 1
    for ref in {ref async for ref in store.refs("job")}:
        counts["jobs"] += await _save_job(store, archive, ref)
    return counts


async def _save_values(store: ApiStore, archive: ZipFile, ref: str) -> bool:
    if f"values/{ref}" not in archive.NameToInfo:
        if not (pieces := await store.values(ref)):
            return False
        with archive.open(f"values/{ref}", "w", force_zip64=True) as entry:
            entry.writelines(pieces)
    return True


async def _save_job(store: ApiStore, archive: ZipFile, ref: str) -> bool:
    async def read() -> dict[bytes, bytes]:
        return cast(dict[bytes, bytes], await store.redis.hgetall(key("job", ref)))

    stored = await read()
    if b"plan" in stored and not await _save_values(store, archive, stored[b"values"].decode()):
        stored = await read()  # It has ended meanwhile.
    position = await store.redis.zscore(key("jobs", owner_of(ref)), ref)
    if not (stored and position):
        return False
    if result := stored.pop(b"result_gzip", None):
        archive.writestr(f"results/{ref}", result)
    stored.pop(b"idempotency", None)
    fields = {name.decode(): value.decode() for name, value in stored.items()}
    archive.writestr(f"jobs/{ref}", json.dumps({"fields": fields, "position": position}))
    return True


async def restore(store: ApiStore, archive: ZipFile) -> Counter[str]:
    """Adds what the store lacks. Counts the series, the jobs, the present and the expired."""
    if "format" not in archive.NameToInfo or archive.read("format") != _FORMAT:
        raise SetupError("This is no backup of this release of lagsift, or of an earlier one.")
    counts = Counter[str]()
    for name in archive.namelist():
        folder, _, ref = name.partition("/")
        if folder not in ("series", "jobs"):
            continue
        record = json.loads(archive.read(name))
        expires_at = record.get("fields", record).get("expires_at")
        if await store.redis.exists(key("job" if folder == "jobs" else "series", ref)):
            counts["present"] += 1
        elif expires_at and int(expires_at) <= _now():
            counts["expired"] += 1
        else:
            await (_restore_job if folder == "jobs" else _restore_series)(
                store, archive, ref, record
            )
            counts[folder] += 1
    return counts


async def _restore_series(store: ApiStore, archive: ZipFile, ref: str, record: Any) -> None:
    async with store.staged(ref, await _lacking_values(store, archive, ref)) as staged:
        lasts = max(record["expires_at"] - _now(), 1)
        await store.admit("put_series", ref, *staged, record["info"], lasts, "", "")


async def _restore_job(store: ApiStore, archive: ZipFile, ref: str, record: Any) -> None:
    fields = record["fields"]
    values, data = fields["values"], b""
    if f"results/{ref}" in archive.NameToInfo:
        fields["result_gzip"] = archive.read(f"results/{ref}")
    size = sum(map(len, fields.values()))
    if "plan" in fields:
        data = await _lacking_values(store, archive, values)
        size += int(fields.get("reserved", 0))
    async with store.staged(values, data, size) as staged:
        rest = size, record["position"], *chain(*fields.items())
        await store.admit("restore_job", ref, values, *staged, *rest)


async def _lacking_values(store: ApiStore, archive: ZipFile, ref: str) -> bytes:
    return b"" if await store.field("values", ref, "pieces") else archive.read(f"values/{ref}")


def _now() -> int:
    return round(1000 * time.time())
