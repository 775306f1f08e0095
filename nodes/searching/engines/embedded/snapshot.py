"""An embedded index copied as it lies on disk, which spares the copier the analysis and indexing of every page.

The source holds nothing still for it. Each store is taken at whatever commit it has reached, none earlier than the
position that the copy begins at, and replaying the journal from there evens them out.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nodes.searching.engines.embedded.docstore import SHELF, Shelf
from nodes.searching.engines.embedded.engine import Embedded
from nodes.searching.engines.embedded.errors import LISTING, segment_files, translated, verify
from nodes.searching.manifest import FORMAT, MANIFEST, Manifest, sync_folder, write_manifest, write_synced
from rmi.errors import NotFound, StorageFailed
from rmi.journal import Position
from rmi.limits import searching as limits

Read = Callable[[str, int], bytes]
"""`Barrel.read_snapshot`."""

PAGES = "pages"
"""The part that holds the shelf's rows. Its offsets are row numbers."""
_INDEXES = ("links", "text")
_FILE = re.compile(rf"{MANIFEST}|(?:{'|'.join(_INDEXES)})/(?:{LISTING}|[0-9a-f]{{32}}[.\w]+)")
_ROWS = msgspec.msgpack.Decoder(list[tuple[int, int, bytes]])


def read_file(folder: Path, part: str, offset: int) -> bytes:
    if _FILE.fullmatch(part):
        with suppress(FileNotFoundError), (folder / part).open("rb") as file:
            return os.pread(file.fileno(), limits.CHUNK_BYTES, offset)
    raise NotFound(f"The index has no {part}.")


def copy_index(read: Read, folder: Path, position: Position) -> bool:
    """Fills a new folder. False if the source is of another kind, or its segments merge faster than they come."""
    source = msgspec.json.decode(read(MANIFEST, 0), type=Manifest)
    if (source.format, source.engine) != (FORMAT, Embedded.name):
        return False
    with translated(folder, StorageFailed):
        if not all(_copy_segments(read, folder, name) for name in _INDEXES):
            return False
        with closing(Shelf(folder / "text" / SHELF, new=True)) as shelf:
            after = 0
            while rows := _ROWS.decode(read(PAGES, after)):
                shelf.write([(page, blob) for _, page, blob in rows], [])
                shelf.commit()
                after = rows[-1][0]
        write_manifest(folder, replace(source, position=position))
    return True


def _copy_segments(read: Read, folder: Path, name: str) -> bool:
    """Their files never change, so when a merge takes one away, only what the merge made is still to fetch."""
    index = folder / name
    index.mkdir(parents=True)
    whole: set[str] = set()
    for _ in range(limits.SNAPSHOT_ATTEMPTS):
        listing = read(f"{name}/{LISTING}", 0)
        files = segment_files(listing)
        for stale in set(os.listdir(index)).difference(files):
            (index / stale).unlink()
        with suppress(NotFound):
            for file in files:
                if file not in whole:
                    write_synced(index / file, _chunks(read, f"{name}/{file}"))
                    whole.add(file)
            write_synced(index / LISTING, [listing])
            # tantivy deletes only the files that it finds named here.
            write_synced(index / ".managed.json", [json.dumps([LISTING, *files]).encode()])
            sync_folder(index)
            verify(index)
            return True
    return False


def _chunks(read: Read, part: str) -> Iterator[bytes]:
    offset = 0
    while chunk := read(part, offset):
        yield chunk
        offset += len(chunk)
