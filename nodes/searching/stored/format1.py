"""Decodes pages as data format 1 stored them, for the migration in the gateway and the barrels."""

import msgspec
import zstandard
from msgspec import Raw, Struct
from msgspec.structs import replace

from rmi.documents import Document
from rmi.pages import StoredPage


class _Text(Struct, array_like=True):
    url: str
    title: Raw
    language: Raw
    word_signature: Raw
    block_starts: Raw
    blocks: list[bytes]
    document_without_text: bytes


class _Block(Struct, array_like=True):
    starts: Raw
    spans: list[tuple[str, str | None]]


def document_of(stored: bytes) -> tuple[str, Document]:
    """The URL and the document of a page in a barrel's document store or in OpenSearch."""
    page = msgspec.msgpack.decode(stored, type=_Text)
    blocks = (msgspec.msgpack.decode(zstandard.decompress(block), type=_Block) for block in page.blocks)
    document = msgspec.msgpack.decode(zstandard.decompress(page.document_without_text), type=Document)
    return page.url, replace(document, text="".join(text for block in blocks for text, _ in block.spans))


def links_of(stored: bytes) -> StoredPage:
    """A page without its document, or an alias, from the link graph."""
    return msgspec.msgpack.decode(zstandard.decompress(stored), type=StoredPage)


def journaled_pages(links: bytes, texts: list[bytes]) -> list[StoredPage]:
    """The pages of one journal entry, which had one blob of link records and one of texts for each partition."""
    documents = dict(document_of(row[-1]) for blob in texts for row in _rows(blob))
    pages = (links_of(row[-1]) for row in _rows(links))
    return [replace(page, document=documents.get(page.url)) for page in pages]


def _rows(blob: bytes) -> list[list[bytes]]:
    rows: list[list[bytes]] = msgspec.msgpack.decode(zstandard.decompress(blob))
    return rows
