"""The link graph on disk: a tantivy index with a document for each variant and a token for each link. In barrels."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path

import tantivy
from msgspec import Struct
from msgspec.structs import replace
from tantivy import FieldType, Occur, Order, Query

from nodes.searching.engines.embedded.tantivy_index import (
    TOKENIZER,
    TantivyIndex,
    any_of,
    count,
    in_file_order,
    integers,
    total,
)
from nodes.searching.keys import AUDIENCES, variant_key
from nodes.searching.links.records import FIRST_DIGITS, ID_DIGITS, LinkRecord, id_token, ids_of, stored_links
from rmi.limits import searching as limits
from rmi.pages import Audience, StoredPage, page_id

NO_ALIAS = -1
_ID_TOKEN = itemgetter(slice(-ID_DIGITS, None))


class LinkRow(Struct, frozen=True, gc=False):
    """One variant of a page or of an alias."""

    url: str
    variant: int
    audience: Audience
    record: LinkRecord
    alias_of: str | None = None


class LinkStore:
    def __init__(self, folder: Path) -> None:
        builder = tantivy.SchemaBuilder()
        for field in ("targets", "anchor_texts", "anchor_words", "sites", "audience"):
            builder.add_text_field(field, tokenizer_name=TOKENIZER, index_option="basic")
        for field in ("variant", "alias_of", "hub"):
            builder.add_integer_field(field, fast=True)
        for field in ("url", "stored"):
            builder.add_bytes_field(field, stored=True)
        self.index = TantivyIndex(folder, builder, limits.LINKS_HEAP_BYTES)

    def put(self, row: LinkRow) -> None:
        document = tantivy.Document()
        document.add_text("targets", row.record.targets)
        document.add_text("anchor_texts", row.record.anchor_texts)
        document.add_text("anchor_words", row.record.anchor_words)
        document.add_text("sites", row.record.sites)
        document.add_text("audience", row.audience)
        document.add_integer("variant", row.variant)
        document.add_integer("alias_of", page_id(row.alias_of) if row.alias_of else NO_ALIAS)
        document.add_integer("hub", int(row.record.hub))
        document.add_bytes("url", row.url.encode())
        document.add_bytes("stored", row.record.stored)
        page = page_id(row.url)
        self.index.put(variant_key(page, row.variant), page, document)

    def reader(self, audiences: Collection[Audience] = AUDIENCES) -> "LinkReader":
        return LinkReader(self.index, audiences)


class LinkReader:
    """The last commit, restricted to some audiences. Every query of the link graph passes through `_visible`."""

    def __init__(self, index: TantivyIndex, audiences: Collection[Audience]) -> None:
        self._index, self._commits = index, index.commits
        self._schema, self._searcher = index.schema, index.searcher
        frequencies = {one: found for one in AUDIENCES if (found := self._searcher.doc_freq("audience", one))}
        self._shown = [one for one in frequencies if one in audiences]
        self._hidden = [(Occur.MustNot, self._term("audience", one)) for one in frequencies if one not in audiences]
        self._has_deletions = sum(frequencies.values()) > self._searcher.num_docs

    def is_current(self) -> bool:
        """False after a commit. Also after a merge, so that the files of merged segments are released."""
        return (self._index.commits, self._index.searcher.num_segments) == (self._commits, self._searcher.num_segments)

    def _term(self, field: str, value: str | int) -> Query:
        return Query.term_query(self._schema, field, value, "basic")

    def _visible(self, query: Query) -> Query:
        return Query.boolean_query([(Occur.Must, query), *self._hidden]) if self._hidden else query

    def _find(self, query: Query, most: int) -> tantivy.SearchResult:
        return self._searcher.search(self._visible(query), most + 1, count=False)

    def _among(self, field: str, values: Sequence[int] | Sequence[str]) -> Query:
        return any_of(self._schema, field, values)

    def has_audience(self, audience: Audience) -> bool:
        return audience in self._shown and count(self._searcher, self._term("audience", audience)) > 0

    def has_page(self, page: int) -> bool:
        """Whether there is a page or an alias with this id."""
        return (
            self._searcher.doc_freq("id", page) > 0 and count(self._searcher, self._visible(self._term("id", page))) > 0
        )

    def nodes(self, ids: Sequence[int] | None = None) -> Iterator[tuple[int, int, int]]:
        """The id, alias target and hub flag of these pages and aliases, or of all."""
        query = Query.all_query() if ids is None else self._among("id", ids)
        addresses = [hit[1] for hit in self._find(query, count(self._searcher, query)).hits]
        ids, targets, hubs = (integers(self._searcher, field, addresses) for field in ("id", "alias_of", "hub"))
        return zip(ids, targets, hubs, strict=True)

    def pages(self, field: str, values: Sequence[int]) -> Iterator[tuple[StoredPage, bool]]:
        """Pages and aliases by `id` or by `key`, without documents, each with its hub flag."""
        searcher = self._searcher
        for audience in self._shown:
            query = self._among(field, values)
            if len(self._shown) > 1:
                query = query.and_must_match(self._term("audience", audience))
            addresses = in_file_order(self._find(query, len(values) if field == "key" else count(searcher, query)))
            variants, hubs = integers(searcher, "variant", addresses), integers(searcher, "hub", addresses)
            for address, variant, hub in zip(addresses, variants, hubs, strict=True):
                page = stored_links(searcher.doc(address)["stored"][0])
                yield replace(page, variant=variant, audience=audience), bool(hub)

    def ids_after(self, after: int, most: int) -> list[int]:
        later = Query.range_query(self._schema, "id", FieldType.Integer, after, None, include_lower=False)
        return [page for page, _ in self._searcher.search(self._visible(later), most, False, "id", 0, Order.Asc).hits]

    def link_counts(self) -> Iterator[tuple[int, int]]:
        """Each id that is linked to, with the number of pages that link to it."""
        for digit in FIRST_DIGITS:
            # Without a filter, tantivy would count the links of deleted pages too.
            found = dict(self._searcher.terms_with_prefix("targets", digit, self._visible(Query.all_query())))
            yield from zip(ids_of(found), found.values(), strict=True)

    def _linking_to(self, page: int, names: Collection[int]) -> Query:
        if len(names) == 1:
            return self._visible(self._term("targets", id_token(page)))
        linking = self._among("targets", list(map(id_token, names)))
        return self._visible(linking.and_must_not_match(self._term("id", page)))

    def count_sources(self, page: int, names: Collection[int]) -> int:
        """How many other pages link to any of a page's names: its own id and those of its aliases."""
        return count(self._searcher, self._linking_to(page, names))

    def sources(self, page: int, names: Collection[int], start: int, most: int) -> tuple[int, list[str]]:
        """That number, and the URLs of a range of those pages."""
        searcher = self._searcher
        result = searcher.search(self._linking_to(page, names), most, True, "id", min(start, searcher.num_docs))
        return total(result), sorted(searcher.doc(address)["url"][0].decode() for address in in_file_order(result))

    def anchor_targets(self, text_hash: str, most: int) -> dict[int, int]:
        """The commonest targets of an anchor text, as masked ids, with the number of pages that use it for each."""
        found = {token[len(text_hash) :]: pages for token, pages in self._tokens("anchor_texts", text_hash, most)}
        return dict(zip(ids_of(found), found.values(), strict=True)) if found else {}

    def word_targets(self, forms: list[str], most: int, targets: Collection[str] = ("",)) -> set[str]:
        """The id tokens of the commonest targets of links with any of the forms: of all, or of the given ones."""
        found = [self._tokens("anchor_words", f"{form}={target}", most) for form in forms for target in targets]
        return set(map(_ID_TOKEN, map(itemgetter(0), chain.from_iterable(found))))

    def _tokens(self, field: str, prefix: str, most: int) -> list[tuple[str, int]]:
        among = None
        if self._hidden or self._has_deletions:
            among = self._visible(Query.fuzzy_term_query(self._schema, field, prefix, 0, prefix=True))
        return self._searcher.terms_with_prefix(field, prefix, among, most)

    def aliases_on(self, site_tag: str, most: int) -> list[int]:
        """The ids of the aliases whose URL has the tag."""
        if not (found := self._searcher.doc_freq("sites", site_tag)):
            return []
        query = self._visible(self._term("sites", site_tag))
        return [alias for alias, _ in self._searcher.search(query, min(found, most), False, "id").hits]
