"""A partition's vectors, in SQLite. They are all of one model. Runs in barrels."""

import sqlite3
import threading
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from nodes.searching.engines.base import Write
from nodes.searching.keys import FOR_GUESTS, FOR_READERS
from nodes.searching.stored.format import text_digest
from rmi.limits import searching as limits
from rmi.pages import Audience
from rmi.vectors import Meaning, PageVectors

if TYPE_CHECKING:
    from nodes.searching.vectors.matrix import SignMatrix

VECTORS = "vectors.sqlite"

# The vectors of an earlier text are not `fresh`. They are not searched, and are kept only to be used again.
_CREATE = """
PRAGMA page_size = 8192; PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0;
CREATE TABLE IF NOT EXISTS vectors (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL UNIQUE, id INTEGER,
    audience, fresh, passages, bits, model, digest, hashes, vectors
);
CREATE INDEX IF NOT EXISTS pages ON vectors (id);
"""
_PAGE = "key, id, model, digest, hashes, vectors"
_SIGNS = "SELECT key, id, audience, passages, bits FROM vectors WHERE fresh"
_AMONG = "IN (SELECT value FROM json_each(?))"
_HASHES = msgspec.msgpack.Decoder(list[int])
_ROWS_AT_ONCE = 10_000


class VectorStore:
    """One thread writes. Other threads read the last commit."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._open(file)
        except sqlite3.DatabaseError as error:
            self._writer.close()
            if isinstance(error, sqlite3.OperationalError):
                raise
            # Damaged. Vectors can be made again, so that must not cost the rest of the index.
            for part in file.parent.glob(f"{file.name}*"):
                part.unlink()
            self._open(file)
        self._reader = sqlite3.connect(file, check_same_thread=False)
        self._reader_lock = threading.Lock()

    def _open(self, file: Path) -> None:
        self._writer = sqlite3.connect(file, check_same_thread=False)
        self._writer.executescript(_CREATE)
        (self._writing_model,) = self._writer.execute("SELECT model FROM vectors LIMIT 1").fetchone() or [""]
        self._changed: set[int] = set()
        self._load()

    def _load(self) -> None:
        found: SignMatrix | None = None
        if self._writing_model:
            from nodes.searching.vectors import matrix

            found, rows = matrix.SignMatrix(), self._writer.execute(_SIGNS)
            while some := rows.fetchmany(_ROWS_AT_ONCE):
                found.add(list(map(matrix.Signs._make, some)))
        self.model: str = self._writing_model
        self._matrix = found

    def put(self, page: PageVectors, audience: Audience, fresh: bool = True) -> None:
        """The first vectors of another model replace all that are there."""
        from nodes.searching.vectors.matrix import signs_of

        if page.model != self._writing_model:
            self._writer.execute("DELETE FROM vectors")
            self._writing_model = page.model
        passages, hashes = len(page.hashes), msgspec.msgpack.encode(page.hashes)
        state = audience, fresh, passages, signs_of(page.vectors, passages)
        row = page.key, page.id, *state, page.model, page.digest, hashes, page.vectors
        self._writer.execute("REPLACE INTO vectors VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._changed.add(page.key)

    def follow(self, writes: Sequence[Write]) -> None:
        """Keeps the vectors in step with the engine's pages."""
        if not self._writing_model:
            return
        keys = msgspec.json.encode([write.key for write in writes]).decode()
        digests = dict(self._writer.execute(f"SELECT key, digest FROM vectors WHERE key {_AMONG}", [keys]))
        for write in (write for write in writes if write.key in digests):
            self._changed.add(write.key)
            if write.page:
                row = write.audience, text_digest(write.page.stored) == digests[write.key], write.key
                self._writer.execute("UPDATE vectors SET audience = ?, fresh = ? WHERE key = ?", row)
            else:
                self._writer.execute("DELETE FROM vectors WHERE key = ?", [write.key])

    def commit(self) -> None:
        self._writer.commit()
        changed, self._changed = self._changed, set()
        if self.model != self._writing_model:
            self._load()
        elif self._matrix and changed:
            from nodes.searching.vectors.matrix import Signs

            rows = self._writer.execute(f"{_SIGNS} AND key {_AMONG}", [msgspec.json.encode(changed).decode()])
            self._matrix.remove(changed)
            self._matrix.add(list(map(Signs._make, rows)))

    def purge(self) -> None:
        """Rewrites the file, which leaves no trace of deleted rows."""
        self._writer.execute("VACUUM")
        with self._reader_lock:
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def clear(self) -> None:
        self._writer.execute("DELETE FROM vectors")
        self._writing_model = ""
        self.commit()
        self.purge()

    def close(self) -> None:
        with self._reader_lock:
            self._reader.close()
        self._writer.close()

    def pages(self, guest: bool) -> int:
        """How many of the pages that this caller sees are embedded."""
        return self._matrix.pages(guest) if self._matrix else 0

    def lacking(self, model: str, ids: list[int], guest: bool, most: int) -> list[int]:
        """The first of the pages whose variant for this caller is not embedded by that model."""
        return self._matrix.lacking(ids, guest, most) if self._matrix and model == self.model else ids[:most]

    def nearest(self, meaning: Meaning, guest: bool, most: int, among: list[int] | None = None) -> list[int]:
        return self._matrix.nearest(meaning, guest, most, among) if self._matrix and meaning.model == self.model else []

    def similarities(self, meaning: Meaning, guest: bool, ids: Collection[int]) -> dict[int, list[float]]:
        """The similarity of each passage, for those of the pages that have vectors."""
        audiences = FOR_GUESTS if guest else FOR_READERS
        rows = self._read("id, vectors, audience", "fresh AND passages AND model = ? AND id", meaning.model, ids)
        if not (found := {page: vectors for page, vectors, audience in rows if audience in audiences}):
            return {}
        from nodes.searching.vectors.matrix import similarities

        return dict(zip(found, similarities(meaning, list(found.values())), strict=True))

    def stored(self, ids: Collection[int], fresh: bool) -> dict[int, PageVectors]:
        """By key, the vectors of these pages' present texts, or else those of earlier texts."""
        return {row[0]: _page(*row) for row in self._read(_PAGE, "fresh = ? AND id", fresh, ids)}

    def rows_after(self, serial: int) -> list[tuple[int, PageVectors, Audience, bool]]:
        """The next chunk of committed rows, each with its serial number and the arguments of `put`."""
        rows, size = [], 0
        query = f"SELECT serial, audience, fresh, {_PAGE} FROM vectors WHERE serial > ? ORDER BY serial"
        with self._reader_lock, closing(self._reader.execute(query, [serial])) as found:
            for number, audience, fresh, *row in found:
                rows.append((number, page := _page(*row), audience, bool(fresh)))
                if (size := size + len(page.vectors) + len(page.model)) >= limits.CHUNK_BYTES:
                    break
        return rows

    def _read(self, columns: str, condition: str, value: object, ids: Collection[int]) -> list[Any]:
        query = f"SELECT {columns} FROM vectors WHERE {condition} {_AMONG}"
        with self._reader_lock:
            return self._reader.execute(query, [value, msgspec.json.encode(list(ids)).decode()]).fetchall()


def _page(key: int, page: int, model: str, digest: int, hashes: bytes, vectors: bytes) -> PageVectors:
    return PageVectors(key, page, model, digest, _HASHES.decode(hashes), vectors)
