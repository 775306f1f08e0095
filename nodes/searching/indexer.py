"""Packs pages for the barrels. Runs in downloaders and the gateway, once for a page however many replicas index it."""

import msgspec

from nodes.searching.analysis.schema import AnalyzedPage, analyze
from nodes.searching.links.records import LinkRecord, is_hub, link_record
from rmi.codec import compress, decompress
from rmi.journal import Alias, Change, Put
from rmi.pages import PackedPage, StoredPage

_LINKS = msgspec.msgpack.Decoder(LinkRecord)
_TEXT = msgspec.msgpack.Decoder(AnalyzedPage)


def pack(page: StoredPage) -> PackedPage:
    text = compress(analyze(page.url, page.document)) if page.document else b""
    return PackedPage(compress(link_record(page, is_hub(page))), text)


def operation_for(page: StoredPage) -> Put | Alias:
    """The journal operation that stores a page of the page stream as it is."""
    if page.alias_of:
        return Alias(page.url, page.variant, page.audience, page.alias_of)
    return Put(page.url, page.variant, page.audience, pack(page))


def change_for(pages: list[StoredPage]) -> Change:
    """Stores a chunk of the page stream with its vectors, outside the journal's order."""
    return Change(0, list(map(operation_for, pages)), vectors=[page.vectors for page in pages if page.vectors])


def unpack_links(page: PackedPage) -> LinkRecord:
    return decompress(page.links, _LINKS)


def unpack_text(page: PackedPage) -> AnalyzedPage:
    return decompress(page.text, _TEXT)
