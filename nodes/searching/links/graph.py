"""The whole link graph, which every barrel keeps beside its engine.

It is a second tantivy index, with a document for each page or alias and a token for each link. The inbound counts of
this partition's pages are held in memory, so a change of links never touches a page's text.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import msgspec
import tantivy
from tantivy import FieldType, Occur, Order, Query

from nodes.searching.engines.embedded.tantivy_index import TOKENIZER, Segments, integers, total
from nodes.searching.indexer import LinkRecord, key_of, url_key
from nodes.searching.links.aliases import Aliases
from nodes.searching.stored.compression import expand, squeeze
from rmi.pages import StoredPage, page_id

_HEAP_BYTES = 16_000_000
_PAGE = msgspec.msgpack.Decoder(StoredPage)
_NO_ALIAS = -1
_SORTED_AT_ONCE = 10_000


def _in_file_order(result: tantivy.SearchResult) -> list[tantivy.DocAddress]:
    return sorted((hit[1] for hit in result.hits), key=lambda address: (address.segment_ord, address.doc))


class LinkGraph:
    def __init__(self, folder: Path, partition: int, partitions: int, new: bool) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("targets", tokenizer_name=TOKENIZER, index_option="basic")
        builder.add_text_field("labels", tokenizer_name=TOKENIZER, index_option="basic")
        builder.add_text_field("url", stored=True, tokenizer_name="raw", index_option="basic")
        builder.add_integer_field("alias_of", fast=True)
        builder.add_boolean_field("listing", fast=True)
        builder.add_bytes_field("stored", stored=True)
        self._segments = Segments(folder, builder, _HEAP_BYTES, new)
        self._partition, self._partitions = partition, partitions
        self._waiting: dict[int, LinkRecord | int | None] = {}
        """Since the last commit: each id's new links, the id that it is now an alias of, or None if it is gone."""
        self._load()

    def _load(self) -> None:
        self._aliases = Aliases()
        self.inbound: dict[int, int] = {}
        """For each page of this partition, how many other pages link to it."""
        self.listings: set[int] = set()
        """Those of them that are mostly links."""
        self._by_links: list[int] = []
        searcher, everything = self._segments.searcher, Query.all_query()
        addresses = [hit[1] for hit in searcher.search(everything, searcher.num_docs + 1, count=False).hits]
        ids, targets = integers(searcher, "id", addresses), integers(searcher, "alias_of", addresses)
        for page, target, listing in zip(ids, targets, searcher.fast_field_values("listing", addresses), strict=True):
            if target != _NO_ALIAS:
                self._aliases.point(page, target)
            elif self.is_own(page):
                self._own(page, bool(listing))
        self.pages_applied = len(self.inbound)
        """How many pages this partition will have at the next commit."""
        for digit in "01234567":
            # Without a filter, tantivy would count the links of deleted pages too.
            for key, count in searcher.terms_with_prefix("targets", digit, everything):
                if (page := int(key, 16)) in self.inbound:
                    self.inbound[page] = count
        self._recount([page for page in self.inbound if self._aliases.has_names(page)])

    def is_own(self, page: int) -> bool:
        return page % self._partitions == self._partition

    def _own(self, page: int, listing: bool) -> None:
        self.inbound.setdefault(page, 0)
        (self.listings.add if listing else self.listings.discard)(page)

    def put(self, record: LinkRecord) -> None:
        document = tantivy.Document()
        document.add_text("targets", record.targets)
        document.add_text("labels", record.labels)
        document.add_boolean("listing", record.listing)
        self._put(record.url, document, record.stored, _NO_ALIAS)
        self._await(page_id(record.url), record)

    def alias(self, url: str, target: str) -> None:
        self._put(url, tantivy.Document(), squeeze(StoredPage(url, alias_of=target)), page_id(target))
        self._await(page_id(url), page_id(target))

    def _put(self, url: str, document: tantivy.Document, stored: bytes, alias_of: int) -> None:
        document.add_text("url", url)
        document.add_integer("alias_of", alias_of)
        document.add_bytes("stored", stored)
        self._segments.put(page_id(url), document)

    def remove(self, url: str) -> None:
        self._segments.delete(page_id(url))
        self._await(page_id(url), None)

    def _await(self, page: int, now: LinkRecord | int | None) -> None:
        if self.is_own(page):
            was = isinstance(self._waiting[page], LinkRecord) if page in self._waiting else page in self.inbound
            self.pages_applied += isinstance(now, LinkRecord) - was
        self._waiting[page] = now

    def commit(self) -> None:
        if not self._waiting:
            return
        waiting, self._waiting = self._waiting, {}
        lost: Counter[str] = Counter()
        for _, before in self._read(list(waiting)):
            lost.update(set(map(url_key, before.links)) - {url_key(before.url)})
        self._segments.commit()

        gained: Counter[str] = Counter()
        unsure = set(map(self._aliases.resolve, waiting))
        for page, now in waiting.items():
            self._aliases.point(page, now if isinstance(now, int) else None)
            if not isinstance(now, LinkRecord):
                self.inbound.pop(page, None)
                self.listings.discard(page)
            else:
                gained.update(now.targets.split())
                if self.is_own(page):
                    self._own(page, now.listing)
        unsure.update(map(self._aliases.resolve, waiting))
        gained.subtract(lost)
        for key, change in gained.items():
            page = int(key, 16)
            if self._aliases.involve(page):
                # A page that links to two names of one target counts once, so no sum will do.
                unsure.add(self._aliases.resolve(page))
            elif page in self.inbound:
                self.inbound[page] += change
        self._recount(unsure)
        self._by_links = []

    def _recount(self, pages: Collection[int]) -> None:
        for page in pages:
            if page in self.inbound:
                self.inbound[page] = self._segments.count(self._linking_to(page))

    def _linking_to(self, page: int) -> Query:
        schema = self._segments.schema
        if not self._aliases.has_names(page):
            return Query.term_query(schema, "targets", key_of(page), "basic")
        names = Query.term_set_query(schema, "targets", list(map(key_of, self._aliases.names(page))))
        return Query.boolean_query([(Occur.Must, names), (Occur.MustNot, Query.term_query(schema, "id", page))])

    def clear(self) -> None:
        self._waiting = {}
        self._segments.clear()
        self._load()

    def close(self) -> None:
        self._segments.close()

    def size_bytes(self) -> int:
        return self._segments.size_bytes()

    def resolve(self, url: str) -> int:
        """The id of the page that a URL stands for."""
        return self._aliases.resolve(page_id(url))

    def by_links(self, most: int) -> list[int]:
        """So many of this partition's pages or more, the most linked first, and of those the greater id."""
        order = self._by_links
        if len(order) < min(most, len(self.inbound)):
            counts = self.inbound.copy()
            pages_with, least, taken = Counter(counts.values()), 0, 0
            for least in sorted(pages_with, reverse=True):
                if (taken := taken + pages_with[least]) >= max(2 * most, _SORTED_AT_ONCE):
                    break
            top = sorted([page for page, count in counts.items() if count >= least], reverse=True)
            # In place, so that a commit meanwhile, which brings a new list, is not undone.
            order[:] = sorted(top, key=counts.__getitem__, reverse=True)
        return order

    def called(self, label: str, most: int) -> Counter[int]:
        """The pages that links with this text most often lead to, and from about how many pages."""
        votes: Counter[int] = Counter()
        for token, count in self._segments.searcher.terms_with_prefix("labels", label, None, most):
            votes[self._aliases.resolve(int(token[len(label) :], 16))] += count
        return votes

    def sources(self, page: int, start: int, most: int) -> tuple[int, list[str]]:
        """How many pages link to this one, and the URLs of a run of them."""
        searcher = self._segments.searcher
        result = searcher.search(self._linking_to(page), most, True, "id", min(start, searcher.num_docs))
        return total(result), sorted(searcher.doc(address)["url"][0] for address in _in_file_order(result))

    def pages(self, ids: Sequence[int]) -> dict[int, StoredPage]:
        """Pages and aliases, without documents."""
        return dict(self._read(ids))

    def _read(self, ids: Sequence[int]) -> Iterator[tuple[int, StoredPage]]:
        searcher = self._segments.searcher
        addresses = _in_file_order(searcher.search(self._segments.among(ids), len(ids) + 1, count=False))
        for page, address in zip(integers(searcher, "id", addresses), addresses, strict=True):
            yield page, expand(searcher.doc(address)["stored"][0], _PAGE)

    def ids_after(self, after: int, most: int) -> list[int]:
        later = Query.range_query(self._segments.schema, "id", FieldType.Integer, after, None, include_lower=False)
        return [page for page, _ in self._segments.searcher.search(later, most, False, "id", 0, Order.Asc).hits]
