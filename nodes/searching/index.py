"""One barrel's data: a partition's text in an engine, and the whole link graph beside it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.schema import label
from nodes.searching.engines.base import EVERY_PAGE, Engine, Plan
from nodes.searching.engines.embedded import snapshot
from nodes.searching.engines.embedded.engine import Embedded
from nodes.searching.engines.embedded.errors import translated
from nodes.searching.indexer import unpack_links, unpack_text
from nodes.searching.links.graph import LinkGraph
from nodes.searching.manifest import FORMAT, Manifest, read_manifest, write_manifest
from nodes.searching.paging import first_of, page_count
from nodes.searching.query import builder as planning
from nodes.searching.query.analyzed import Reading
from nodes.searching.ranking import collector
from nodes.searching.ranking.rescoring import in_order
from nodes.searching.snippets.highlighter import Excerpt, Highlighter
from nodes.searching.spelling import candidates as spelling
from nodes.searching.stored import format as stored
from rmi.documents import Document
from rmi.errors import CannotStart, CorruptIndex, NotFound, StorageFailed
from rmi.journal import Alias, Change, Position, Put, Remove
from rmi.limits import searching as limits
from rmi.pages import PageChunk, StoredPage, page_id
from rmi.queries import Clause, Hit, Matches, Query, Shown, Spelling
from rmi.searches import LinkList, Passage, Result, Sort

_PAGES_IN_CHUNK = 1000
_PAGES_IN_READ = 50


def _connect(url: str, owner: str, partition: int, partitions: int) -> Engine:
    if not find_spec("opensearchpy"):
        raise CannotStart("OpenSearch needs the extra googol[opensearch]. To add it: pip install opensearch-py")
    from nodes.searching.engines.opensearch.engine import OpenSearch

    return OpenSearch(url, owner, partition, partitions)


class Index:
    """One thread applies, commits and clears, while any number of others ask."""

    def __init__(
        self, folder: Path, partition: int, partitions: int, opensearch: str | None = None, owner: str = ""
    ) -> None:
        """`owner` names the cluster, so that two which share an OpenSearch keep apart."""
        self._folder = folder
        self.engine_name = "opensearch" if opensearch else Embedded.name
        with translated(folder, CorruptIndex), ExitStack() as opened:
            found = read_manifest(folder)
            self._manifest = self._checked(found or Manifest(FORMAT, self.engine_name))
            self._languages = self._manifest.languages
            self._graph = LinkGraph(folder / "links", partition, partitions, new=not found)
            opened.callback(self._graph.close)
            self._engine: Engine = (
                _connect(opensearch, owner, partition, partitions)
                if opensearch
                else Embedded(folder / "text", not found)
            )
            opened.callback(self._engine.close)
            # Whatever an index without a position holds is left from a copy that was cut short.
            if self.position == Position() or not self._engine.holds(self._manifest.receipt):
                self.clear()
            self._measure()
            self._opened = opened.pop_all()

    def _checked(self, manifest: Manifest) -> Manifest:
        if manifest.format != FORMAT:
            raise CannotStart(f"The index in {self._folder} was made by another release of Googol.")
        if manifest.engine != self.engine_name:
            raise CannotStart(
                f"The index in {self._folder} was made for {manifest.engine}, not {self.engine_name}. "
                "Give this barrel another --name, and it will fill itself from the others."
            )
        return manifest

    @property
    def position(self) -> Position:
        return self._manifest.position

    @property
    def pages_applied(self) -> int:
        return self._graph.pages_applied

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        """Call it before following the journal from `start`, or copying a peer that stands there.

        Other barrels may have filled the same engine. `goes_on` says whether the journal continues from a position of
        theirs, and so whether what they wrote still counts.
        """
        self._engine.join(start, goes_on)

    def apply(self, change: Change) -> None:
        puts = [operation for operation in change.operations if isinstance(operation, Put)]
        gone = [page_id(operation.url) for operation in change.operations if isinstance(operation, Alias | Remove)]
        entries = [unpack_text(put.page) for put in puts if put.page.text and self._graph.is_own(page_id(put.url))]
        self._languages |= {entry.language for entry in entries}
        with translated(self._folder, StorageFailed):
            self._engine.write(entries, list(filter(self._graph.is_own, gone)), change.seq)
            for operation in change.operations:
                match operation:
                    case Put():
                        self._graph.put(unpack_links(operation.page))
                    case Alias():
                        self._graph.alias(operation.url, operation.target)
                    case Remove():
                        self._graph.remove(operation.url)

    def commit(self, position: Position) -> None:
        # Side by side, since both mostly wait for a disk or a server.
        with translated(self._folder, StorageFailed), ThreadPoolExecutor(1) as beside:
            receipt = beside.submit(self._engine.commit, position)
            self._graph.commit()
            self._record(position, receipt.result())
            self._measure()

    def clear(self) -> None:
        with translated(self._folder, StorageFailed):
            self._languages = frozenset()
            self._record(Position(), "")
            self._engine.clear()
            self._graph.clear()
            self._measure()

    def _record(self, position: Position, receipt: str) -> None:
        manifest = replace(self._manifest, position=position, receipt=receipt, languages=self._languages)
        write_manifest(self._folder, manifest)
        self._manifest = manifest

    def _measure(self) -> None:
        self.pages = len(self._graph.inbound)
        self.size_bytes = self._engine.size_bytes() + self._graph.size_bytes()

    def close(self) -> None:
        """Drops what was applied and not committed."""
        self._opened.close()

    def _read(self, query: Query) -> Reading:
        return Reading(query, self._languages, self._engine, self.pages)

    def _matching(self, reading: Reading) -> Plan:
        return planning.matching(reading, self._graph.resolve)

    def search(self, query: Query, sort: Sort, start: int, stop: int) -> Shown:
        with translated(self._folder):
            reading = self._read(query)
            total, hits = self._best(reading, sort, stop if start < self.pages else 0)
            results = self._results(reading, [hit.id for hit in in_order(hits)[start:stop]])
            return Shown(total, results, reading.unseen())

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        with translated(self._folder):
            reading = self._read(query)
            return Matches(*self._best(reading, sort, stop), reading.unseen())

    def _best(self, reading: Reading, sort: Sort, most: int) -> tuple[int, list[Hit]]:
        if sort == "links":
            return collector.by_links(self._engine, self._graph, self._matching(reading), most)
        plan = planning.scoring(reading, self._graph.resolve)
        return collector.by_relevance(self._engine, self._graph, plan, label(reading.text), most)

    def show(self, query: Query, ids: list[int]) -> list[Result]:
        with translated(self._folder):
            return self._results(self._read(query), ids)

    def _results(self, reading: Reading, ids: list[int]) -> list[Result]:
        inbound = self._graph.inbound.get
        return [
            Result(page.url, page.title, part.text, part.highlights, inbound(page_id(page.url), 0), part.anchor)
            for page, part in self._excerpts(reading, ids, limits.SNIPPET_CHARACTERS)
        ]

    def passages(self, query: Query, ids: list[int]) -> list[Passage]:
        with translated(self._folder):
            excerpts = self._excerpts(self._read(query), ids, limits.PASSAGE_CHARACTERS)
            return [Passage(page.url, page.title, part.text, part.anchor) for page, part in excerpts]

    def _excerpts(self, reading: Reading, ids: list[int], length: int) -> Iterator[tuple[stored.Stored, Excerpt]]:
        blobs = self._engine.stored(ids)
        highlighters: dict[str, Highlighter] = {}
        for page in (stored.load(blobs[one]) for one in ids if one in blobs):
            if page.language not in highlighters:
                highlighters[page.language] = Highlighter(
                    page.language, reading.text, reading.to_highlight(page.language)
                )
            yield page, highlighters[page.language].excerpt(page, length)

    def spell(self, words: list[str]) -> list[Spelling]:
        with translated(self._folder):
            plans = [self._matching(self._read(Query([[Clause("words", word)]]))) for word in words]
            return [spelling.spell(self._engine, *pair, self.pages) for pair in zip(words, plans, strict=True)]

    def complete(self, prefix: str, within: Query) -> list[tuple[str, float]]:
        with translated(self._folder):
            plan = self._matching(self._read(within)) if within.required or within.excluded else EVERY_PAGE
            return spelling.complete(self._engine, tokenizer.fold(prefix), plan)

    def backlinks(self, url: str, page: int, guest: bool = False) -> LinkList:
        with translated(self._folder):
            start = first_of(page, limits.LINKS_PER_PAGE)
            total, urls = self._graph.sources(self._graph.resolve(url), start, limits.LINKS_PER_PAGE)
            if not total and not self._graph.pages([page_id(url)]):
                raise NotFound(f"{url} is not indexed, and no indexed page links to it.")
            return LinkList(total, page, page_count(total, limits.LINKS_PER_PAGE), urls)

    def outlinks(self, url: str, page: int, guest: bool = False) -> LinkList:
        with translated(self._folder):
            start, source = first_of(page, limits.LINKS_PER_PAGE), self._graph.resolve(url)
            found = self._graph.pages([source]).get(source)
            if found is None or found.alias_of:
                raise NotFound(f"{url} is not indexed, so its links are not known.")
            total, urls = len(found.links), found.links[start : start + limits.LINKS_PER_PAGE]
            return LinkList(total, page, page_count(total, limits.LINKS_PER_PAGE), urls)

    def document(self, url: str, guest: bool = False) -> Document | None:
        with translated(self._folder):
            page = self._graph.resolve(url)
            return self._documents([page]).get(page)

    def _documents(self, ids: list[int]) -> dict[int, Document]:
        blobs = self._engine.stored([page for page in ids if page in self._graph.inbound])
        return {page: stored.document_of(stored.load(blob)) for page, blob in blobs.items()}

    def read_snapshot(self, part: str, offset: int) -> bytes:
        with translated(self._folder):
            if part == snapshot.PAGES and isinstance(self._engine, Embedded):
                return msgspec.msgpack.encode(self._engine.shelf.rows_after(offset, limits.CHUNK_BYTES))
            return snapshot.read_file(self._folder, part, offset)

    def read_pages(self, after: int) -> PageChunk:
        with translated(self._folder):
            ids = self._graph.ids_after(after, _PAGES_IN_CHUNK)
            pages, size = [], 0
            for page in self._whole_pages(ids):
                pages.append(page)
                size += sum(map(len, page.links)) + (len(page.document.text) if page.document else 0)
                if size >= limits.CHUNK_BYTES:
                    return PageChunk(pages, page_id(page.url))
            return PageChunk(pages, ids[-1] if len(ids) == _PAGES_IN_CHUNK else None)

    def _whole_pages(self, ids: list[int]) -> Iterator[StoredPage]:
        for first in range(0, len(ids), _PAGES_IN_READ):
            some = ids[first : first + _PAGES_IN_READ]
            pages, documents = self._graph.pages(some), self._documents(some)
            yield from (replace(pages[page], document=documents.get(page)) for page in some if page in pages)
