"""Tells a damaged index from a full disk, and both from a call that merely failed."""

import errno
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nodes.searching.stored.compression import UNREADABLE
from rmi.errors import BarrelsUnavailable, CannotStart, CorruptIndex, GoogolError, StorageFailed

LISTING = "meta.json"
"""Where tantivy lists an index's segments."""

_FORESEEN = (ValueError, OSError, sqlite3.Error, *UNREADABLE)
_REFUSALS = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EMFILE, errno.ENOMEM)),
    *("database or disk is full", "disk I/O error", "readonly database", "unable to open database"),
)
_SEGMENT_FILES = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_READ_BYTES = 2**20


@contextmanager
def translated(folder: Path, otherwise: type[GoogolError] = GoogolError) -> Iterator[None]:
    """tantivy raises ValueError for all that it foresaw, and for the rest a panic, which is no Exception.

    A barrel gives up an index that is called corrupt, so that takes proof. Without it the error is an `otherwise`.
    """
    try:
        yield
    except BaseException as error:
        if not isinstance(error, _FORESEEN) and type(error).__name__ != "PanicException":
            raise
        message = str(error)
        if "LockBusy" in message:
            raise CannotStart(f"Another barrel is using {folder}.") from error
        if "closed database" in message:
            raise BarrelsUnavailable("The barrel is not ready.") from error
        if refusal := next((words for words in _REFUSALS if words in message), None):
            raise StorageFailed(f"Cannot write the index in {folder}: {refusal}.") from error
        if type(error) is sqlite3.DatabaseError:
            raise CorruptIndex(f"The index in {folder} is damaged: {message}.") from error
        for listing in folder.glob(f"*/{LISTING}"):
            verify(listing.parent)
        raise otherwise(f"The index in {folder} failed: {message}") from error


def segment_files(listing: bytes) -> list[str]:
    """The names of a tantivy index's files, those of its largest segments first."""
    names = []
    for segment in sorted(json.loads(listing)["segments"], key=lambda segment: -segment["max_doc"]):
        deletions = [f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []
        names += [f"{segment['segment_id'].replace('-', '')}.{ending}" for ending in (*_SEGMENT_FILES, *deletions)]
    return names


def verify(folder: Path) -> None:
    """Each file of a tantivy segment ends in a checksum, which the Python binding offers no way to check."""
    listing = (folder / LISTING).read_bytes()
    try:
        for name in segment_files(listing):
            _check(folder / name)
    except (ValueError, LookupError, TypeError, OSError) as error:
        # A merge may have taken the file away meanwhile.
        if listing == (folder / LISTING).read_bytes():
            raise CorruptIndex(f"The index in {folder} is damaged: {error}") from error


def _check(path: Path) -> None:
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        footer = int.from_bytes(file.read(4), "little")
        length = file.seek(-8 - footer, os.SEEK_END)
        expected, checksum = json.loads(file.read(footer))["crc"], 0
        file.seek(0)
        for start in range(0, length, _READ_BYTES):
            checksum = zlib.crc32(file.read(min(_READ_BYTES, length - start)), checksum)
    if checksum != expected:
        raise ValueError(f"{path.name} fails its checksum.")
