"""One barrel's data: a partition's text in an engine, and the whole link graph beside it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from importlib.util import find_spec
from itertools import chain, groupby
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nodes.searching import rebuild, snapshot
from nodes.searching.analysis.schema import reanalyze
from nodes.searching.backlog import Backlog
from nodes.searching.engines.base import TIERS, Engine, Write
from nodes.searching.engines.embedded import engine as embedded
from nodes.searching.engines.embedded.errors import translated, verify
from nodes.searching.engines.embedded.tantivy_index import folder_bytes
from nodes.searching.engines.merged import MergedSearcher
from nodes.searching.indexer import unpack_links, unpack_text
from nodes.searching.keys import AUDIENCES, variant_key
from nodes.searching.links.graph import LinkGraph, row_of
from nodes.searching.links.store import LinkRow
from nodes.searching.manifest import DATA, FORMAT, LINKS, TANTIVY_FOLDERS, Manifest, read_manifest, write_manifest
from nodes.searching.stored.format import decode, text_digest
from nodes.searching.stores import Stores
from nodes.searching.vectors.store import VECTORS, VectorStore
from nodes.searching.view import View
from rmi.documents import IndexedPage
from rmi.errors import CannotStart, CorruptIndex, StorageFailed
from rmi.journal import Alias, Change, Position, Put, SetAudience
from rmi.limits import searching as limits
from rmi.pages import Audience, PageChunk, StoredPage, page_id
from rmi.queries import Hit, Matches, Query, Spelling
from rmi.searches import LinkList, Result, Sort
from rmi.vectors import Unembedded

_PAGES_AT_ONCE = 50


def _connect(url: str, owner: str, partition: int, partitions: int, on_progress: rebuild.Progress) -> Engine:
    if not find_spec("opensearchpy"):
        raise CannotStart("OpenSearch needs the extra googol[opensearch]. To add it: pip install opensearch-py")
    from nodes.searching.engines.opensearch.engine import OpenSearch

    return OpenSearch(url, owner, partition, partitions, on_progress)


class Index:
    """One thread applies, commits, purges and clears, while any number of others query."""

    def __init__(
        self,
        folder: Path,
        partition: int,
        partitions: int,
        opensearch: str | None = None,
        owner: str = "",
        *,
        on_progress: rebuild.Progress = lambda done, total: None,
    ) -> None:
        """Opens or creates the index. One of an older format is first rebuilt, which calls `on_progress`.

        `owner` names the cluster, so that two which share an OpenSearch keep apart.
        """
        self._folder = folder
        self.engine_name = "opensearch" if opensearch else embedded.NAME
        self._purge_asked = self._pages_changed = False
        self._backlog = Backlog()
        self._purge: Iterator[None] | None = None
        with translated(folder, CorruptIndex), ExitStack() as opened:
            found = read_manifest(folder, self.engine_name)
            if found and found.format < FORMAT:
                found = rebuild.migrate(folder, found, on_progress)
            if found:
                for name in [LINKS] if opensearch else TANTIVY_FOLDERS:
                    verify(folder / name)
                rebuild.remove_older_formats(folder)
            self._manifest = found or Manifest(FORMAT, self.engine_name)
            self._graph = opened.enter_context(closing(LinkGraph(folder / LINKS, partition, partitions)))
            self._engine: Engine = (
                _connect(opensearch, owner, partition, partitions, on_progress)
                if opensearch
                else embedded.Embedded(folder / DATA, new=not found)
            )
            opened.callback(self._engine.close)
            self._vectors = opened.enter_context(closing(VectorStore(folder / DATA / VECTORS)))
            # Anything in an index without a position is left from an interrupted copy.
            if self.position == Position() or not self._engine.has_commit(self._manifest.receipt):
                self.clear()
            self._publish()
            self._opened = opened.pop_all()

    @property
    def position(self) -> Position:
        return self._manifest.position

    @property
    def size_bytes(self) -> int:
        """The folder is measured at each call, since merges shrink it between commits."""
        return folder_bytes(self._folder) + self._remote_bytes

    @property
    def model(self) -> str:
        return self._vectors.model

    @property
    def unembedded_pages(self) -> int:
        """Of those that guests see or those that readers see, whichever are more."""
        return max(0, self.pages - self._vectors.pages(False), self.public_pages - self._vectors.pages(True))

    @property
    def purging(self) -> bool:
        """A purge was committed, and `purge_step` has not finished it yet."""
        return self._manifest.purging

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        """Call it before following the journal from `start`, or before copying a peer at that position.

        Other barrels may have filled the same engine. `goes_on` says whether the journal continues from a position of
        theirs, and so whether their writes are still valid.
        """
        self._engine.join(start, goes_on)

    def apply(self, change: Change) -> None:
        """Nothing of the change is durable or visible before `commit`."""
        graph, writes = self._graph, list[Write]()
        audiences: dict[int, Audience] = {}
        own_audiences: dict[int, Audience] = {}
        with translated(self._folder, StorageFailed):
            for operation in change.operations:
                url, variant, page = operation.url, operation.variant, page_id(operation.url)
                write = Write(key := variant_key(page, variant))
                if isinstance(operation, SetAudience):
                    audiences[key] = operation.audience
                    if graph.is_own(page):
                        own_audiences[key] = operation.audience
                    continue
                if isinstance(operation, Put):
                    graph.put(LinkRow(url, variant, operation.audience, unpack_links(operation.page)))
                    if operation.page.text and graph.is_own(page):
                        write = Write(key, operation.audience, unpack_text(operation.page))
                elif isinstance(operation, Alias):
                    graph.put(row_of(StoredPage(url, None, [], [], operation.target, variant, operation.audience)))
                else:
                    graph.remove(page, variant)
                if graph.is_own(page):
                    writes.append(write)
            self._write(writes, change.seq)
            if audiences:
                graph.set_audiences(audiences)
                for text in self._engine.latest(list(own_audiences)):
                    self._write([Write(text.key, own_audiences[text.key], reanalyze(text.blob))], change.seq)
            if vectors := {page.key: page for page in change.vectors}:
                for text in self._engine.latest(list(vectors)):
                    if text_digest(text.blob) == vectors[text.key].digest:
                        self._vectors.put(vectors[text.key], text.audience)
        self._purge_asked |= change.purge
        self._pages_changed |= bool(change.operations) or change.purge

    def _write(self, writes: list[Write], seq: int) -> None:
        self._engine.write(writes, seq)
        self._vectors.follow(writes)

    def commit(self, position: Position) -> None:
        # In parallel, since both mostly wait for a disk or a server.
        with translated(self._folder, StorageFailed), ThreadPoolExecutor(1) as beside:
            receipt = beside.submit(self._engine.commit, position)
            self._graph.commit()
            self._vectors.commit()
            self._save(position=position, receipt=receipt.result(), purging=self.purging or self._purge_asked)
            if self._purge_asked:
                self._purge_asked, self._purge = False, None
            # New views begin with empty caches, and vectors alone need none.
            if self._pages_changed:
                self._pages_changed = False
                self._publish()

    def compact(self) -> None:
        """Makes queries quicker after many commits. Call it only when nothing is uncommitted."""
        with translated(self._folder, StorageFailed):
            self._engine.compact()

    def purge_step(self) -> None:
        """Does a bounded part of erasing removed pages from the files. Call it only when nothing is uncommitted."""
        if not self.purging:
            return
        with translated(self._folder, StorageFailed):
            # Kept only after a step that succeeded: a generator that raised would seem to have finished.
            steps, self._purge = self._purge or chain(self._graph.purge(), self._engine.purge()), None
            try:
                next(steps)
                self._purge = steps
            except StopIteration:
                self._vectors.purge()
                self._save(purging=False)
                self._publish()

    def clear(self) -> None:
        """Erases all pages. Those in OpenSearch, which other barrels may be serving, go at the next commit."""
        with translated(self._folder, StorageFailed):
            shared = self.engine_name != embedded.NAME
            self._save(position=Position(), receipt="", purging=shared and (self.purging or self.position.seq > 0))
            self._purge = None
            self._engine.clear()
            self._graph.clear()
            self._vectors.clear()
            self._publish()

    def _save(self, **changes: object) -> None:
        manifest = replace(self._manifest, **changes)
        write_manifest(self._folder, manifest)
        self._manifest = manifest

    def _publish(self) -> None:
        """Makes the views and the figures of the last commit."""
        engine, graph = self._engine, self._graph
        guests = readers = View(Stores(engine.searcher("public"), graph.guests, engine, self._vectors, guest=True))
        if graph.readers is not graph.guests:
            both = MergedSearcher([engine.searcher(tier) for tier in TIERS])
            readers = View(Stores(both, graph.readers, engine, self._vectors, guest=False))
        self._views = {True: guests, False: readers}
        """By whether the caller is a guest."""
        self.pages, self.public_pages = readers.pages, guests.pages
        self._remote_bytes = engine.remote_bytes()

    def close(self) -> None:
        """Drops what was applied and not committed."""
        self._opened.close()

    def search(self, query: Query, sort: Sort, start: int, stop: int) -> Matches:
        with translated(self._folder):
            return self._views[query.guest].search(query, sort, start, stop)

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        with translated(self._folder):
            return self._views[query.guest].find(query, sort, stop)

    def show(self, query: Query, hits: list[Hit]) -> list[tuple[int, Result]]:
        with translated(self._folder):
            return self._views[query.guest].show(query, hits)

    def spell(self, words: list[str], guest: bool = False) -> list[Spelling]:
        with translated(self._folder):
            return self._views[guest].spell(words)

    def complete(self, prefix: str, within: Query) -> list[tuple[str, float]]:
        with translated(self._folder):
            return self._views[within.guest].complete(prefix, within)

    def backlinks(self, url: str, page: int, guest: bool = False) -> LinkList:
        with translated(self._folder):
            return self._views[guest].backlinks(url, page)

    def outlinks(self, url: str, page: int, guest: bool = False) -> LinkList:
        with translated(self._folder):
            return self._views[guest].outlinks(url, page)

    def document(self, url: str, guest: bool = False) -> IndexedPage | None:
        with translated(self._folder):
            return self._views[guest].document(url)

    def unembedded(self, model: str, skip: list[int]) -> list[Unembedded]:
        with translated(self._folder):
            return self._backlog.take(model, skip, {view.stores for view in self._views.values()})

    def read_snapshot(self, part: str, offset: int) -> bytes:
        with translated(self._folder):
            if part == snapshot.PAGES and isinstance(self._engine, embedded.Embedded):
                return msgspec.msgpack.encode(self._engine.store.rows_after(offset))
            if part == snapshot.VECTOR_ROWS:
                return msgspec.msgpack.encode(self._vectors.rows_after(offset))
            return snapshot.read_file(self._folder, part, offset)

    def read_pages(self, after: int) -> PageChunk:
        """Every variant of the next URLs in order of id, whatever its audience."""
        with translated(self._folder):
            ids = self._graph.store.reader().ids_after(after, limits.CHUNK_PAGES)
            pages, size = list[StoredPage](), 0
            for url, variants in groupby(self._variants(sorted(set(ids))), lambda page: page.url):
                for page in variants:
                    pages.append(page)
                    size += sum(map(len, page.links)) + (len(page.document.text) if page.document else 0)
                if size >= limits.CHUNK_BYTES:
                    return PageChunk(pages, page_id(url))
            return PageChunk(pages, ids[-1] if len(ids) == limits.CHUNK_PAGES else None)

    def _variants(self, ids: list[int]) -> Iterator[StoredPage]:
        for first in range(0, len(ids), _PAGES_AT_ONCE):
            some = ids[first : first + _PAGES_AT_ONCE]
            found = {
                (page_id(page.url), page.variant): page for page, _ in self._graph.store.reader().pages("id", some)
            }
            blobs = {text.key: text.blob for text in self._engine.stored(some, AUDIENCES)}
            vectors = self._vectors.stored(some, fresh=True)
            for name, page in sorted(found.items()):
                blob = None if page.alias_of else blobs.get(key := variant_key(*name))
                yield replace(page, document=decode(blob)[1], vectors=vectors.get(key)) if blob else page
