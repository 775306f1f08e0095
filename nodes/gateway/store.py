"""The gateway's key-value store: one diskcache of bytes, written in whole transactions.

diskcache cannot empty its write-ahead log or give a consistent snapshot, so those use its SQLite file directly.
"""

import logging
import sqlite3
from contextlib import closing, suppress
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
        self.erase_deleted = True
        """Set it to have all that has been deleted leave the write-ahead log too, at the next commit that can."""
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
                sqlite_secure_delete=1,
                sqlite_fullfsync=1,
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

    def update(self, rows: dict[str, bytes | None]) -> None:
        """None deletes a key."""
        self._waiting |= rows

    def load(self, key: str, kind: type[T]) -> T | None:
        stored = self.get(key)
        return None if stored is None else msgspec.msgpack.decode(stored, type=kind)

    def save(self, key: str, value: object) -> None:
        self[key] = msgspec.msgpack.encode(value)

    def commit(self) -> None:
        if self._waiting:
            self._write()
        if self.erase_deleted:
            # It fails while a backup is reading, or the disk is full, and is then tried again.
            with suppress(sqlite3.Error), closing(self._connect()) as database:
                self.erase_deleted = bool(database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])

    def snapshot(self) -> "Snapshot":
        return Snapshot(self._connect())

    def close(self) -> None:
        self._cache.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._folder / diskcache.core.DBNAME, timeout=0, check_same_thread=False)

    def _write(self) -> None:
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


class Snapshot:
    """The store as it was committed when the first rows were read."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("BEGIN")

    def rows_after(self, row: int, most_bytes: int) -> list[tuple[int, str, bytes]]:
        """The next keys and values, each with its row number."""
        rows = []
        query = "SELECT rowid, key, value FROM Cache WHERE rowid > ? ORDER BY rowid"
        with closing(self._database.execute(query, [row])) as found:
            for number, key, value in found:
                rows.append((number, key, value))
                if (most_bytes := most_bytes - len(key) - len(value)) <= 0:
                    break
        return rows

    def close(self) -> None:
        self._database.close()
