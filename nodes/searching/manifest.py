"""The one small file that says what a barrel's folder holds."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from rmi.journal import Position

FORMAT = 1
MANIFEST = "manifest.json"


class Manifest(Struct, frozen=True):
    """Written after the indexes have committed. It may thus lag behind them, which a replay of the journal mends."""

    format: int
    engine: str
    position: Position = Position()
    receipt: str = ""
    """The engine's, for that position."""
    languages: frozenset[str] = frozenset()
    """The stemmers that pages have used."""


def read_manifest(folder: Path) -> Manifest | None:
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except FileNotFoundError:
        return None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    draft = folder / f"{MANIFEST}.new"
    write_synced(draft, [msgspec.json.encode(manifest)])
    draft.replace(folder / MANIFEST)
    sync_folder(folder)


def write_synced(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    directory = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
