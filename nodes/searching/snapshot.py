"""Copies an embedded index file by file, which spares the copying barrel the analysis and indexing of every page.

The source keeps writing. Each store is copied at whatever commit it has reached, none earlier than the position at
which the copy begins, and replaying the journal from there makes them consistent.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nodes.searching.engines.base import StoredText
from nodes.searching.engines.embedded.docstore import DOCSTORE, DocumentStore
from nodes.searching.engines.embedded.engine import NAME
from nodes.searching.engines.embedded.errors import META, segment_files, translated, verify
from nodes.searching.manifest import DATA, FORMAT, MANIFEST, TANTIVY_FOLDERS, Manifest, write_manifest
from nodes.searching.vectors.store import VECTORS, VectorStore
from rmi.errors import NotFound, StorageFailed
from rmi.files import atomic_file, write_atomically
from rmi.journal import Position
from rmi.limits import searching as limits
from rmi.pages import Audience
from rmi.vectors import PageVectors

Read = Callable[[str, int], bytes]
"""`Barrel.read_snapshot`."""

PAGES = "pages"
"""The part that has the document store's rows. Its offsets are their serial numbers."""
VECTOR_ROWS = "vectors"
"""Likewise for the vector store."""
_FILE = re.compile(rf"{MANIFEST}|(?:{'|'.join(TANTIVY_FOLDERS)})/(?:{META}|[0-9a-f]{{32}}[.\w]+)")
_ROWS = msgspec.msgpack.Decoder(list[tuple[int, StoredText]])
_VECTOR_ROWS = msgspec.msgpack.Decoder(list[tuple[int, PageVectors, Audience, bool]])


def read_file(folder: Path, part: str, offset: int) -> bytes:
    if _FILE.fullmatch(part):
        with suppress(FileNotFoundError), (folder / part).open("rb") as file:
            return os.pread(file.fileno(), limits.CHUNK_BYTES, offset)
    raise NotFound(f"The index has no {part}.")


def copy_index(read: Read, folder: Path, position: Position) -> bool:
    """Fills a new folder. False if the source is of another kind, or its segments merge faster than they come."""
    source = msgspec.json.decode(read(MANIFEST, 0), type=Manifest)
    if (source.format, source.engine) != (FORMAT, NAME):
        return False
    with translated(folder, StorageFailed):
        if not all(_copy_segments(read, folder, name) for name in TANTIVY_FOLDERS):
            return False
        with closing(DocumentStore(folder / DATA / DOCSTORE, new=True)) as store:
            after = 0
            while rows := _ROWS.decode(read(PAGES, after)):
                store.write([page for _, page in rows])
                store.commit()
                after = rows[-1][0]
        with closing(VectorStore(folder / DATA / VECTORS)) as vectors:
            after = 0
            while embedded := _VECTOR_ROWS.decode(read(VECTOR_ROWS, after)):
                for _, page, audience, fresh in embedded:
                    vectors.put(page, audience, fresh)
                vectors.commit()
                after = embedded[-1][0]
        write_manifest(folder, replace(source, position=position))
    return True


def _copy_segments(read: Read, folder: Path, name: str) -> bool:
    """Segment files never change, so after a merge removes one, only the merge's output is still to fetch."""
    index = folder / name
    index.mkdir(parents=True)
    whole: set[str] = set()
    for _ in range(limits.SNAPSHOT_ATTEMPTS):
        meta = read(f"{name}/{META}", 0)
        files = segment_files(meta)
        for stale in set(os.listdir(index)).difference(files):
            (index / stale).unlink()
        with suppress(NotFound):
            for file in files:
                if file not in whole:
                    with atomic_file(index / file) as copy:
                        copy.writelines(_chunks(read, f"{name}/{file}"))
                    whole.add(file)
            write_atomically(index / META, meta)
            # tantivy deletes only the files that it finds named here.
            write_atomically(index / ".managed.json", json.dumps([META, *files]).encode())
            verify(index)
            return True
    return False


def _chunks(read: Read, part: str) -> Iterator[bytes]:
    offset = 0
    while chunk := read(part, offset):
        yield chunk
        offset += len(chunk)
