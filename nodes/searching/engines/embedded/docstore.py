"""The embedded engine's document store, in SQLite. Runs in barrels.

Stored in tantivy, the pages would be copied at every merge and mapped into memory.
"""

import sqlite3
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from xxhash import xxh3_64_digest

from nodes.searching.engines.base import StoredText
from rmi.errors import CorruptIndex
from rmi.limits import searching as limits
from rmi.pages import Audience

DOCSTORE = "pages.sqlite"

# Keys come in no order, so rows are appended under a serial number: a commit then touches only the end of the file.
_CREATE = """
PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS pages (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL UNIQUE, id INTEGER, audience, digest, blob
);
CREATE INDEX IF NOT EXISTS variants ON pages (id) WHERE key != id;
"""
_COLUMNS = "key, id, audience, digest, blob"
_INSERT = f"REPLACE INTO pages ({_COLUMNS}) VALUES (?, ?, ?, ?, ?)"


@lru_cache
def _select(count: int) -> str:
    """Reads all variants of that many pages. The key of variant 0 is the page's id, so only others need an index."""
    among = ",".join(f"?{number}" for number in range(1, count + 1))
    select = f"SELECT {_COLUMNS} FROM pages WHERE"
    return f"{select} key IN ({among}) UNION ALL {select} id IN ({among}) AND key != id"


class DocumentStore:
    """One thread writes. Other threads read the last commit."""

    def __init__(self, file: Path, new: bool) -> None:
        if not new and not file.is_file():
            raise CorruptIndex(f"The stored pages in {file} are missing.")
        self._file = file
        self._writer = sqlite3.connect(file, check_same_thread=False)
        if new:
            self._writer.executescript(_CREATE)
        self._writer.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0"
        )
        self._reader = sqlite3.connect(file, check_same_thread=False)
        self._reader_lock = threading.Lock()
        self.read([0], ())

    def write(self, pages: Sequence[StoredText], removed: Sequence[int] = ()) -> None:
        if removed:
            self._writer.executemany("DELETE FROM pages WHERE key = ?", zip(removed))
        if pages:
            rows = [(page.key, page.id, page.audience, xxh3_64_digest(page.blob), page.blob) for page in pages]
            self._writer.executemany(_INSERT, rows)

    def latest(self, key: int) -> StoredText | None:
        """Sees uncommitted writes too."""
        row = self._writer.execute(f"SELECT {_COLUMNS} FROM pages WHERE key = ?", [key]).fetchone()
        return self._verified(*row) if row else None

    def commit(self) -> None:
        if self._writer.in_transaction:
            self._writer.commit()
            self._writer.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def purge(self) -> Iterator[None]:
        """Moves every row to the end of the table, so that each old database page is freed and therefore zeroed.

        `secure_delete` alone misses the copies that a row leaves behind when the B-tree is rebalanced.
        """
        (last,) = self._writer.execute("SELECT coalesce(max(serial), 0) FROM pages").fetchone()
        while rows := [page for serial, page in self.rows_after(0) if serial <= last]:
            self.write(rows, [page.key for page in rows])
            self.commit()
            yield
        with self._reader_lock:
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def clear(self) -> None:
        self._writer.execute("DELETE FROM pages")
        self.commit()

    def close(self) -> None:
        with self._reader_lock:
            self._reader.close()
        self._writer.close()

    def read(self, ids: Sequence[int], audiences: Collection[Audience]) -> list[StoredText]:
        with self._reader_lock:
            rows = self._reader.execute(_select(len(ids)), ids).fetchall()
        return [self._verified(*row) for row in rows if row[2] in audiences]

    def rows_after(self, serial: int) -> list[tuple[int, StoredText]]:
        """The next chunk of committed rows, each with its serial number. A rewritten row gets a higher one."""
        rows, size = [], 0
        query = f"SELECT serial, {_COLUMNS} FROM pages WHERE serial > ? ORDER BY serial"
        with self._reader_lock, closing(self._reader.execute(query, [serial])) as found:
            for number, *row in found:
                rows.append((number, page := self._verified(*row)))
                if (size := size + len(page.blob)) >= limits.CHUNK_BYTES:
                    break
        return rows

    def _verified(self, key: int, page: int, audience: Audience, digest: bytes, blob: object) -> StoredText:
        if not isinstance(blob, bytes) or xxh3_64_digest(blob) != digest:
            raise CorruptIndex(f"The stored pages in {self._file} are damaged.")
        return StoredText(key, page, audience, blob)
