"""The layout of a barrel's index folder, and the manifest that says what is in it. Used in barrels."""

from pathlib import Path

import msgspec
from msgspec import Struct

from rmi.errors import CannotStart
from rmi.files import write_atomically
from rmi.journal import Position

FORMAT = 2
MANIFEST = "manifest.json"
DATA = f"format{FORMAT}"
"""Each format has its own subfolder, so that a rebuild leaves the old files alone until the manifest is replaced."""
LINKS = f"{DATA}/links"
TANTIVY_FOLDERS = (LINKS, f"{DATA}/public", f"{DATA}/private")


class _Versioned(Struct, frozen=True):
    format: int


class Manifest(_Versioned, frozen=True):
    """Written after the stores have committed. It may therefore lag behind them, which a journal replay repairs."""

    engine: str
    position: Position = Position()
    receipt: str = ""
    """The engine's receipt for that position."""
    purging: bool = False
    """Removed pages are still to be erased from the files."""


def read_manifest(folder: Path, engine: str) -> Manifest | None:
    """Refuses an index of a newer format or of another engine."""
    try:
        content = (folder / MANIFEST).read_bytes()
    except FileNotFoundError:
        return None
    if msgspec.json.decode(content, type=_Versioned).format > FORMAT:
        raise CannotStart(f"The index in {folder} was written by a newer Googol. Upgrade Googol.")
    manifest = msgspec.json.decode(content, type=Manifest)
    if manifest.engine != engine:
        raise CannotStart(
            f"The index in {folder} was made for {manifest.engine}, not {engine}. "
            "Give this barrel another --name, and it will fill itself from the others."
        )
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, msgspec.json.encode(manifest))


def stored_position(folder: Path) -> Position:
    """The position of an index that is not open, of any format. One that is missing or damaged has none."""
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest).position
    except (OSError, msgspec.DecodeError):
        return Position()
