"""The embedded engine's stored pages, in SQLite. tantivy would copy them at every merge, and map them into memory."""

import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from xxhash import xxh3_64_digest

from rmi.errors import CorruptIndex

SHELF = "pages.sqlite"
_CACHE_KIBIBYTES = 2000


class Shelf:
    """Readers see what was last committed."""

    def __init__(self, file: Path, new: bool) -> None:
        if not new and not file.is_file():
            raise CorruptIndex(f"The stored pages in {file} are missing.")
        self._file = file
        self._writer = self._connect()
        if new:
            self._writer.execute("PRAGMA page_size = 8192")
            self._writer.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self._writer.execute("PRAGMA journal_mode = WAL")
            # Ids come in no order. Apart from the rows, they keep a commit from touching the whole file.
            self._writer.execute(
                "CREATE TABLE IF NOT EXISTS pages (id INTEGER NOT NULL UNIQUE, digest BLOB, page BLOB)"
            )
        self._writer.execute("PRAGMA synchronous = FULL")
        self._writer.execute("PRAGMA secure_delete = OFF")
        self._writer.execute("PRAGMA journal_size_limit = 0")
        self._reader = self._connect()
        self._reading = threading.Lock()
        self.read([0])

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._file, check_same_thread=False)
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KIBIBYTES}")
        return connection

    def write(self, pages: Sequence[tuple[int, bytes]], removed: Sequence[int]) -> None:
        self._writer.executemany("DELETE FROM pages WHERE id = ?", zip(removed))
        self._writer.executemany(
            "REPLACE INTO pages VALUES (?, ?, ?)", [(page, xxh3_64_digest(blob), blob) for page, blob in pages]
        )

    def commit(self) -> None:
        if self._writer.in_transaction:
            self._writer.commit()
            self._writer.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def clear(self) -> None:
        self._writer.execute("DELETE FROM pages")
        self.commit()

    def close(self) -> None:
        with self._reading:
            self._reader.close()
        self._writer.close()

    def read(self, ids: Sequence[int]) -> dict[int, bytes]:
        with self._reading:
            rows = self._reader.execute(f"SELECT * FROM pages WHERE id IN ({','.join('?' * len(ids))})", ids).fetchall()
        return {page: self._checked(digest, blob) for page, digest, blob in rows}

    def rows_after(self, row: int, most_bytes: int) -> list[tuple[int, int, bytes]]:
        """The next pages in the file's order, each with the number of its row and its id."""
        rows = []
        with (
            self._reading,
            closing(self._reader.execute("SELECT rowid, * FROM pages WHERE rowid > ? ORDER BY 1", [row])) as found,
        ):
            for number, page, digest, blob in found:
                rows.append((number, page, self._checked(digest, blob)))
                if (most_bytes := most_bytes - len(blob)) <= 0:
                    break
        return rows

    def _checked(self, digest: bytes, blob: object) -> bytes:
        if not isinstance(blob, bytes) or xxh3_64_digest(blob) != digest:
            raise CorruptIndex(f"The stored pages in {self._file} are damaged.")
        return blob
