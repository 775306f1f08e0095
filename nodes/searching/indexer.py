"""Makes pages ready for the barrels. All analysis happens here, once for a page however many replicas index it."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from nodes.searching.analysis.analyzer import Memo, analyzer, stemmer_for
from nodes.searching.analysis.schema import Entry, fields_of, label
from nodes.searching.stored.compression import expand, squeeze
from nodes.searching.stored.format import store
from rmi.pages import Document, Parcel, StoredPage, page_id, partition_of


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


Analysed = tuple[LinkRecord, Entry | None]

_RECORDS = msgspec.msgpack.Decoder(list[LinkRecord])
_ENTRIES = msgspec.msgpack.Decoder(list[Entry])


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


def analyse(page: StoredPage) -> Analysed:
    return _record(page), _entry(page.url, page.document) if page.document else None


def parcel_of(pages: Sequence[Analysed], partitions: int) -> Parcel:
    entries: list[list[Entry]] = [[] for _ in range(partitions)]
    for record, entry in pages:
        if entry:
            entries[partition_of(record.url, partitions)].append(entry)
    return Parcel(squeeze([record for record, _ in pages]), list(map(squeeze, entries)))


def pack(pages: Sequence[StoredPage], partitions: int) -> Parcel:
    return parcel_of(list(map(analyse, pages)), partitions)


def unpack_links(blob: bytes) -> list[LinkRecord]:
    return expand(blob, _RECORDS) if blob else []


def unpack_texts(blob: bytes) -> list[Entry]:
    return expand(blob, _ENTRIES) if blob else []
