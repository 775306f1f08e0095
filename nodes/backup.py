"""Writes a backup file from a running cluster, and restores one into a new data folder. The commands run this.

The file is a zip archive: `format`, `backup.json`, the settings files under `files/`, and numbered compressed chunks of
pages under `pages/` and of the gateway's rows under `gateway/`. Pages are in no engine's form, and are indexed again.
"""

import os
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, json, msgpack

from nodes.runtime.data_dir import FORMAT, MAY_PRECEDE, check_format, is_settings_file, prepare
from nodes.runtime.local_cluster import restore_layout
from rmi.codec import DECODE_ERRORS, compress, decompress
from rmi.contracts import Gateway
from rmi.discovery import Cluster
from rmi.errors import InvalidRequest
from rmi.files import atomic_file, sync_folder, write_atomically
from rmi.journal import BarrelState, Position
from rmi.pages import StoredPage, every_chunk

T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Takes the pages that are done, and their total."""

_STAGING = "restoring"


class Contents(Struct):
    position: Position
    partitions: int
    pages: int = 0


def write_backup(gateway: Gateway, file: Path, on_progress: Progress) -> Contents:
    """Only its owner can read the file. After a failure, a file that was there is unchanged."""
    total = gateway.status().pages
    with atomic_file(file, private=True) as output, zipfile.ZipFile(output, "w") as archive:
        backup = gateway.begin_backup()
        contents = Contents(backup.position, backup.partitions)
        archive.writestr("format", f"{FORMAT}\n")
        for name, content in backup.files.items():
            archive.writestr(f"files/{name}", content)
        for partition in range(backup.partitions):
            for number, chunk in enumerate(every_chunk(partial(gateway.backup_pages, backup.id, partition))):
                archive.writestr(f"pages/{partition}-{number}", compress(chunk.pages))
                contents.pages += _count(chunk.pages)
                on_progress(contents.pages, total)
        after = 0
        while rows := gateway.backup_rows(backup.id, after):
            archive.writestr(f"gateway/{after}", compress([(key, value) for _, key, value in rows]))
            after = rows[-1][0]
        archive.writestr("backup.json", json.encode(contents))
    return contents


def restore_backup(file: Path, data: Path, on_progress: Progress) -> Contents:
    """Builds everything in a subfolder first, so a restore that fails or is killed can simply be run again."""
    if others := sorted({entry.name for entry in data.glob("*")} - MAY_PRECEDE - {_STAGING}):
        raise InvalidRequest(f"{data} is not empty: it has {others[0]}. Restore into a new folder, named with --data.")
    staging = data / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    os.umask(0o077)
    try:
        with zipfile.ZipFile(file) as archive:
            check_format(archive.read("format").decode(errors="replace"), file)
            contents = json.decode(archive.read("backup.json"), type=Contents)
            staging.mkdir(parents=True)
            for name in archive.namelist():
                if name.startswith("files/") and is_settings_file(short := name.removeprefix("files/")):
                    write_atomically(staging / short, archive.read(name))
            cluster = Cluster(staging)
            cluster.nameserver, cluster.own_key, cluster.key = None, True, staging / "cluster.pem"
            prepare(cluster)
            _restore_gateway(archive, staging / "gateway", _restore_barrels(archive, cluster, contents, on_progress))
        data.chmod(0o700)
        for entry in sorted(staging.iterdir()):
            # Settings and a key that the operator has put into the new folder stay.
            if not (data / entry.name).exists():
                entry.rename(data / entry.name)
        sync_folder(data)
    except (zipfile.BadZipFile, KeyError, *DECODE_ERRORS) as error:
        raise InvalidRequest(f"{file} is not a whole backup from `googol backup`: {error}.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return contents


def _restore_gateway(archive: zipfile.ZipFile, folder: Path, barrels: list[BarrelState]) -> None:
    from nodes.gateway.membership import replace_barrels
    from nodes.gateway.store import Store

    with closing(Store(folder)) as store:
        for rows in _chunks(archive, "gateway/", msgpack.Decoder(list[tuple[str, bytes]])):
            store.update(dict(rows))
            store.commit()
        replace_barrels(store, barrels)
        store.commit()


def _restore_barrels(
    archive: zipfile.ZipFile, cluster: Cluster, contents: Contents, on_progress: Progress
) -> list[BarrelState]:
    """Builds one embedded barrel for each partition. Further replicas copy it when the cluster starts."""
    from nodes.barrel.folder import BarrelFolder
    from nodes.searching.index import Index
    from nodes.searching.indexer import change_for

    with ExitStack() as stack:
        indexes, barrels = [], []
        for partition, name in enumerate(restore_layout(cluster.data, contents.partitions)):
            (folder := BarrelFolder(cluster, name, partition)).create(contents.partitions)
            indexes.append(stack.enter_context(closing(Index(folder.index, partition, contents.partitions))))
            identity, position = folder.identity.identity, contents.position
            barrels.append(BarrelState(name, "", 0, identity, partition, contents.partitions, position, 0, 0, "", True))
        done = 0
        for pages in _chunks(archive, "pages/", msgpack.Decoder(list[StoredPage])):
            change = change_for(pages)
            for partition, index in enumerate(indexes):
                index.apply(change.for_partition(partition, contents.partitions))
                index.commit(Position())
            on_progress(done := done + _count(pages), contents.pages)
        for index in indexes:
            index.commit(contents.position)
    return barrels


def _chunks(archive: zipfile.ZipFile, folder: str, decoder: msgpack.Decoder[T]) -> Iterator[T]:
    return (decompress(archive.read(name), decoder) for name in archive.namelist() if name.startswith(folder))


def _count(pages: list[StoredPage]) -> int:
    return sum(page.alias_of is None and page.audience in ("everyone", "readers") for page in pages)
