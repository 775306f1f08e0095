"""Rebuilds an index from its stored pages, which is how an older format is migrated. Runs in a barrel as it starts.

The new stores are built beside the old ones, and replacing the manifest switches over. An interrupted rebuild starts
again. An index in OpenSearch is shared between barrels, so that engine rebuilds its own.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import tantivy
from msgspec.structs import replace
from tantivy import FieldType, Order, Query
from xxhash import xxh3_64_digest

from nodes.searching.analysis.schema import analyze
from nodes.searching.engines.base import Write
from nodes.searching.engines.embedded import engine as embedded
from nodes.searching.engines.embedded.errors import translated, verify
from nodes.searching.engines.embedded.tantivy_index import in_file_order
from nodes.searching.keys import variant_key
from nodes.searching.links.graph import row_of
from nodes.searching.links.store import LinkStore
from nodes.searching.manifest import DATA, FORMAT, LINKS, Manifest, write_manifest
from nodes.searching.stored import format1
from rmi.errors import CorruptIndex, StorageFailed
from rmi.files import sync_folder
from rmi.journal import Position
from rmi.limits import searching as limits
from rmi.pages import StoredPage, page_id

Progress = Callable[[int, int], None]
"""Takes the number of pages done and their total."""

_Source = tuple[StoredPage, bool]
"""A page and its hub flag, which cannot be derived again where another partition has the text."""
_FORMAT1_FOLDERS = ("links", "text")


def migrate(folder: Path, old: Manifest, on_progress: Progress) -> Manifest:
    """Rebuilds an index of format 1, keeps its journal position, and returns the new manifest."""
    with_text = old.engine == embedded.NAME
    verify(folder / "links")
    links = tantivy.Index.open(str(folder / "links"))
    total = links.searcher().num_docs
    pages = _format1_links(links)
    if with_text:
        pages = _with_format1_documents(pages, folder / "text" / "pages.sqlite")
    shutil.rmtree(folder / DATA, ignore_errors=True)
    try:
        with translated(folder, StorageFailed):
            _rebuild(folder, pages, with_text, lambda done: on_progress(done, total))
    except BaseException:
        shutil.rmtree(folder / DATA, ignore_errors=True)
        raise
    manifest = replace(old, format=FORMAT)
    write_manifest(folder, manifest)
    return manifest


def remove_older_formats(folder: Path) -> None:
    for name in _FORMAT1_FOLDERS:
        shutil.rmtree(folder / name, ignore_errors=True)


def _rebuild(folder: Path, pages: Iterator[_Source], with_text: bool, report: Callable[[int], None]) -> None:
    """Fills the current format's stores from stored pages."""
    with ExitStack() as opened:
        links = LinkStore(folder / LINKS)
        opened.callback(links.index.close)
        text = opened.enter_context(closing(embedded.Embedded(folder / DATA, new=True))) if with_text else None

        def commit() -> None:
            links.index.commit()
            if text:
                text.commit(Position())

        report(done := 0)
        for done, (page, hub) in enumerate(pages, 1):
            links.put(row_of(page, hub))
            if text and page.document:
                key = variant_key(page_id(page.url), page.variant)
                text.write([Write(key, page.audience, analyze(page.url, page.document))], 0)
            if done % limits.REBUILD_COMMIT_PAGES == 0:
                commit()
            if done % limits.CHUNK_PAGES == 0:
                report(done)
        commit()
        sync_folder(folder / DATA)
        report(done)


def _format1_links(index: tantivy.Index) -> Iterator[_Source]:
    searcher, after = index.searcher(), -1
    while True:
        later = Query.range_query(index.schema, "id", FieldType.Integer, after, None, include_lower=False)
        if not (result := searcher.search(later, limits.CHUNK_PAGES, False, "id", 0, Order.Asc)).hits:
            return
        addresses, after = in_file_order(result), result.hits[-1][0]
        for address, hub in zip(addresses, searcher.fast_field_values("listing", addresses), strict=True):
            yield format1.links_of(searcher.doc(address)["stored"][0]), bool(hub)


def _with_format1_documents(pages: Iterator[_Source], file: Path) -> Iterator[_Source]:
    if not file.is_file():
        raise CorruptIndex(f"The stored pages in {file} are missing.")
    with closing(sqlite3.connect(file)) as store:
        for page, hub in pages:
            row = store.execute("SELECT digest, page FROM pages WHERE id = ?", [page_id(page.url)]).fetchone()
            if not row or page.alias_of:
                yield page, hub
            elif isinstance(row[1], bytes) and xxh3_64_digest(row[1]) == row[0]:
                yield replace(page, document=format1.document_of(row[1])[1]), hub
            else:
                raise CorruptIndex(f"The stored pages in {file} are damaged.")
