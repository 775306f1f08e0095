"""Makes pages ready for the barrels. All analysis happens here, once for a page however many replicas index it."""

import msgspec
from msgspec import Struct

from nodes.searching.analysis.analyzer import Memo, analyzer, stemmer_for
from nodes.searching.analysis.schema import Entry, fields_of, label
from nodes.searching.stored.compression import expand, squeeze
from nodes.searching.stored.format import store
from rmi.documents import Document
from rmi.journal import Alias, Put
from rmi.pages import PackedPage, StoredPage, page_id


class LinkRecord(Struct, frozen=True, array_like=True, gc=False):
    """One page, ready for the link graph."""

    url: str
    targets: str
    """The key of each URL that it links to."""
    labels: str
    """For each link text, its label and the key of its target as one token."""
    listing: bool
    """Its text is mostly links, as a table of contents is."""
    stored: bytes
    """The page without its document."""


_RECORD = msgspec.msgpack.Decoder(LinkRecord)
_ENTRY = msgspec.msgpack.Decoder(Entry)


def key_of(page: int) -> str:
    """A page id as a token."""
    return f"{page:016x}"


url_key = Memo(lambda url: key_of(page_id(url))).__getitem__


def _record(page: StoredPage) -> LinkRecord:
    targets = dict.fromkeys(map(url_key, page.links))
    targets.pop(url_key(page.url), None)
    labels = [f"{label(text)}{url_key(url)}" for url, text in page.link_texts]
    linked = sum([len(text) for _, text in page.link_texts])
    listing = page.document is not None and 2 * linked > len(page.document.text)
    bare = StoredPage(page.url, None, page.links, page.link_texts)
    return LinkRecord(page.url, " ".join(targets), " ".join(labels), listing, squeeze(bare))


def _entry(url: str, document: Document) -> Entry:
    rules = analyzer(stemmer_for(document.language))
    stored, tokens = store(url, document, rules)
    return Entry(page_id(url), rules.language, fields_of(url, document, rules, tokens), stored)


def pack(page: StoredPage) -> PackedPage:
    return PackedPage(squeeze(_record(page)), squeeze(_entry(page.url, page.document)) if page.document else b"")


def operation_for(page: StoredPage) -> Put | Alias:
    """The journal operation that stores a page of the page stream as it is."""
    if page.alias_of:
        return Alias(page.url, page.variant, page.audience, page.alias_of)
    return Put(page.url, page.variant, page.audience, pack(page))


def unpack_links(page: PackedPage) -> LinkRecord:
    return expand(page.links, _RECORD)


def unpack_text(page: PackedPage) -> Entry:
    return expand(page.text, _ENTRY)
