"""A tantivy index in a folder, with its failures translated. Both the embedded engine and the link graph are one."""

import errno
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import tantivy
from tantivy import Query

from nodes.searching.compression import UNREADABLE
from rmi.errors import BarrelsUnavailable, CannotStart, CorruptIndex, GoogolError, StorageFailed

TOKENIZER = "whitespace"
_SEGMENT_FILES = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_READ_BYTES = 2**20
_REFUSALS = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EMFILE, errno.ENOMEM)),
    *("database or disk is full", "disk I/O error", "readonly database", "unable to open database"),
)
_FORESEEN = (ValueError, OSError, sqlite3.Error, *UNREADABLE)
_DAMAGE = ("malformed", "corrupt", "Corrupt", "decompress")


@contextmanager
def translated(folder: Path, writing: bool = False) -> Iterator[None]:
    """tantivy raises ValueError for all that it foresaw, and for the rest a panic, which is no Exception."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, _FORESEEN) and type(error).__name__ != "PanicException":
            raise
        raise _failure(folder, str(error), writing) from error


def _failure(folder: Path, message: str, writing: bool) -> GoogolError:
    if "LockBusy" in message:
        return CannotStart(f"Another barrel is using {folder}.")
    if "closed database" in message:
        return BarrelsUnavailable("The barrel is not ready.")
    refusal = next((words for words in _REFUSALS if words in message), None)
    # A writer's thread that met a full disk reports only that it died. Damage shows when the index is opened again.
    if refusal or (writing and not any(words in message for words in _DAMAGE)):
        return StorageFailed(f"Cannot write the index in {folder}: {refusal or message}")
    return CorruptIndex(f"The index in {folder} is damaged: {message}")


def _verify(folder: Path) -> None:
    """Each of a segment's files ends in a checksum, which tantivy's Python binding offers no way to check."""
    for segment in json.loads((folder / "meta.json").read_bytes())["segments"]:
        stem = segment["segment_id"].replace("-", "")
        names = [*_SEGMENT_FILES, *([f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else [])]
        for path in (folder / f"{stem}.{name}" for name in names):
            with path.open("rb") as file:
                file.seek(-8, os.SEEK_END)
                footer = int.from_bytes(file.read(4), "little")
                length = file.seek(-8 - footer, os.SEEK_END)
                expected, checksum = json.loads(file.read(footer)).get("crc"), 0
                file.seek(0)
                for start in range(0, length, _READ_BYTES):
                    checksum = zlib.crc32(file.read(min(_READ_BYTES, length - start)), checksum)
            if checksum != expected:
                raise CorruptIndex(f"The index in {folder} is damaged: {path.name} fails its checksum.")


class Segments:
    """Documents with an `id`, beside the fields that the builder already has."""

    def __init__(self, folder: Path, builder: tantivy.SchemaBuilder, heap_bytes: int, new: bool) -> None:
        builder.add_integer_field("id", indexed=True, fast=True)
        self.schema = builder.build()
        self._folder = folder
        if new:
            folder.mkdir(parents=True, exist_ok=True)
        elif not (folder / "meta.json").is_file():
            raise CorruptIndex(f"The index in {folder} is missing.")
        self._index = tantivy.Index(self.schema, str(folder))
        _verify(folder)
        self._writer = self._index.writer(heap_bytes, 1)
        self._changed = False

    @property
    def searcher(self) -> tantivy.Searcher:
        """Sees the last commit. A merge brings a new one, so keep it in a variable across calls that pass addresses."""
        return self._index.searcher()

    def put(self, page: int, document: tantivy.Document) -> None:
        self.delete(page)
        document.add_integer("id", page)
        self._writer.add_document(document)

    def delete(self, page: int) -> None:
        self._writer.delete_documents_by_term("id", page)
        self._changed = True

    def commit(self) -> None:
        if self._changed:
            self._writer.commit()
            self._index.reload()
            self._changed = False

    def clear(self) -> None:
        self._writer.rollback()
        self._writer.delete_all_documents()
        self._changed = True
        self.commit()

    def close(self) -> None:
        """Drops what is not committed, and frees the folder's lock."""
        with suppress(AttributeError):
            del self._writer

    def among(self, ids: Sequence[int]) -> Query:
        return Query.term_set_query(self.schema, "id", ids)

    def count(self, query: Query) -> int:
        return total(self.searcher.search(query, 1))

    def size_bytes(self) -> int:
        size = 0
        for file in os.scandir(self._folder):
            with suppress(FileNotFoundError):  # A merge took it.
                size += file.stat().st_size
        return size


def total(result: tantivy.SearchResult) -> int:
    return result.count  # type: ignore[attr-defined,no-any-return]


def integers(searcher: tantivy.Searcher, field: str, addresses: list[tantivy.DocAddress]) -> list[int]:
    return searcher.fast_field_values(field, addresses)  # type: ignore[return-value]
