"""The gateway's disk: one diskcache of bytes, written in whole transactions."""

import logging
import sqlite3
from pathlib import Path
from typing import Any, TypeVar

import diskcache
import msgspec

from rmi.errors import CannotStart, StorageFailed

T = TypeVar("T")
log = logging.getLogger(__name__)


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """Keeps every value in the database, where it is synced with its transaction, and never unpickles a row."""

    def store(self, value: bytes, read: bool, key: object = None) -> tuple[int, int, None, bytes]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes:
        if mode != diskcache.core.MODE_RAW or not isinstance(value, bytes):
            raise StorageFailed("The gateway's database holds a row that Googol did not write.")
        return value


class Store:
    """Writes wait in memory until `commit`. If that fails they go on waiting, so a full disk loses nothing."""

    def __init__(self, folder: Path) -> None:
        self.problem: str | None = None
        self._folder = folder
        self._waiting: dict[str, bytes | None] = {}
        try:
            self._cache = diskcache.Cache(
                folder,
                disk=_BytesOnly,
                eviction_policy="none",
                cull_limit=0,
                sqlite_synchronous=2,
                sqlite_auto_vacuum=0,
                sqlite_mmap_size=0,
                # Some builds overwrite all that is deleted, which would write each journal entry once more.
                sqlite_secure_delete=2,
                sqlite_cache_size=1024,
            )
        except (sqlite3.Error, OSError) as error:
            raise CannotStart(
                f"Cannot open the gateway's data in {folder}: {error}. If the disk has room, restore that folder from "
                "a backup or move it away: the barrels keep the pages."
            ) from error

    def get(self, key: str) -> bytes | None:
        return self._waiting[key] if key in self._waiting else self.committed(key)

    def committed(self, key: str) -> bytes | None:
        """Unlike the rest, safe to call from any thread at any time."""
        try:
            value: bytes | None = self._cache.get(key)
        except sqlite3.Error as error:
            raise StorageFailed(f"The gateway cannot read {self._folder}: {error}.") from error
        return value

    def __setitem__(self, key: str, value: bytes) -> None:
        self._waiting[key] = value

    def __delitem__(self, key: str) -> None:
        self._waiting[key] = None

    def load(self, key: str, kind: type[T]) -> T | None:
        stored = self.get(key)
        return None if stored is None else msgspec.msgpack.decode(stored, type=kind)

    def save(self, key: str, value: object) -> None:
        self[key] = msgspec.msgpack.encode(value)

    def commit(self) -> None:
        if not self._waiting:
            return
        cache = self._cache
        try:
            with cache.transact():
                for key, value in self._waiting.items():
                    if value is None:
                        cache.delete(key)
                    else:
                        cache.set(key, value)
        except (sqlite3.Error, OSError) as error:
            # Closing ends whatever is left of the transaction.
            cache.close()
            cause = error.__context__ if isinstance(error.__context__, sqlite3.Error) else error
            problem = f"The gateway cannot write to {self._folder}: {cause}. Crawling goes on when there is room."
            if self.problem is None:
                log.error("%s", problem)
            self.problem = problem
            raise StorageFailed(self.problem) from error
        self._waiting.clear()
        self.problem = None
