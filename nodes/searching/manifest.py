"""The one small file that says what a barrel's folder holds."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from rmi.journal import Position

FORMAT = 1
_NAME = "manifest.json"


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
        return msgspec.json.decode((folder / _NAME).read_bytes(), type=Manifest)
    except FileNotFoundError:
        return None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    draft = folder / f"{_NAME}.new"
    with draft.open("wb") as file:
        file.write(msgspec.json.encode(manifest))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / _NAME)
    directory = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
