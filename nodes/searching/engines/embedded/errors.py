"""Classifies a barrel's errors from tantivy and SQLite: damage, a newer format, a full disk, or a failed call."""

import errno
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tantivy

from rmi.codec import DECODE_ERRORS
from rmi.errors import BarrelsUnavailable, CannotStart, CorruptIndex, GoogolError, StorageFailed

META = "meta.json"
"""Where tantivy lists an index's segments."""

_EXPECTED = (ValueError, OSError, sqlite3.Error, *DECODE_ERRORS)
_STORAGE_FAILURES = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EMFILE, errno.ENOMEM)),
    *("database or disk is full", "disk I/O error", "readonly database", "unable to open database"),
)
_SEGMENT_FILES = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_READ_BYTES = 2**20
_INDEX_FORMAT = int(tantivy.__version__.rpartition("index_format v")[2])  # type: ignore[attr-defined]


@contextmanager
def translated(folder: Path, otherwise: type[GoogolError] = GoogolError) -> Iterator[None]:
    """Raises Googol's errors in place of the libraries', tantivy's panics included, which are not Exceptions.

    A barrel discards an index on CorruptIndex, so that needs proof. Without it, the error is `otherwise`.
    """
    try:
        yield
    except BaseException as error:
        if not isinstance(error, _EXPECTED) and type(error).__name__ != "PanicException":
            raise
        message = str(error)
        if "LockBusy" in message:
            raise CannotStart(f"Another barrel is using {folder}.") from error
        if "closed database" in message:
            raise BarrelsUnavailable("The barrel is not ready.") from error
        if failure := next((words for words in _STORAGE_FAILURES if words in message), None):
            raise StorageFailed(f"Cannot write the index in {folder}: {failure}.") from error
        if type(error) is sqlite3.DatabaseError:
            raise CorruptIndex(f"The index in {folder} is damaged: {message}.") from error
        for meta in folder.glob(f"**/{META}"):
            verify(meta.parent)
        raise otherwise(f"The index in {folder} failed: {message}") from error


def segment_files(meta: bytes) -> list[str]:
    """The names of a tantivy index's files, those of its largest segments first."""
    names = []
    for segment in sorted(json.loads(meta)["segments"], key=lambda segment: -segment["max_doc"]):
        deletions = [f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []
        names += [f"{segment['segment_id'].replace('-', '')}.{ending}" for ending in (*_SEGMENT_FILES, *deletions)]
    return names


def verify(folder: Path) -> None:
    """Checks the format version and the checksum in each file's footer, which the Python binding cannot do."""
    if not (folder / META).is_file():
        raise CorruptIndex(f"The index in {folder} is missing.")
    meta = (folder / META).read_bytes()
    try:
        for name in segment_files(meta):
            _check(folder / name)
    except (ValueError, LookupError, TypeError, OSError) as error:
        # A merge may have removed the file meanwhile.
        if meta == (folder / META).read_bytes():
            raise CorruptIndex(f"The index in {folder} is damaged: {error}") from error


def _check(path: Path) -> None:
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        footer = int.from_bytes(file.read(4), "little")
        length = file.seek(-8 - footer, os.SEEK_END)
        declared, checksum = json.loads(file.read(footer)), 0
        if declared["version"]["index_format_version"] > _INDEX_FORMAT:
            raise CannotStart(f"The index in {path.parent} was written by a newer tantivy. Upgrade Googol and tantivy.")
        file.seek(0)
        for start in range(0, length, _READ_BYTES):
            checksum = zlib.crc32(file.read(min(_READ_BYTES, length - start)), checksum)
    if checksum != declared["crc"]:
        raise ValueError(f"{path.name} fails its checksum.")
