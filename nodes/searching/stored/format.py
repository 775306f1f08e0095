"""A page as the document store keeps it. Encoded in downloaders, and decoded in barrels.

Its parts are the blocks of its preview, their word filters if there are several, and the rest of its document. They are
compressed apart, so that showing a result decodes only what it needs.
"""

from collections.abc import Collection, Iterable

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from nodes.searching.stored import blocks
from nodes.searching.stored.blocks import Preview
from nodes.searching.stored.sections import outline
from rmi.codec import compress, decompress
from rmi.documents import Document

_PARTS = msgspec.msgpack.Decoder(tuple[list[memoryview], list[memoryview], memoryview])
_PREVIEW = msgspec.msgpack.Decoder(Preview)
_DOCUMENT = msgspec.msgpack.Decoder(Document)


def encode(url: str, document: Document) -> bytes:
    preview = Preview(url, document.title, document.text.encode(), *outline(document), document.type, document.date)
    previews = list(blocks.split(preview))
    filters = list(map(blocks.word_filter, previews)) if len(previews) > 1 else []
    rest = replace(document, title="", text="")
    return msgspec.msgpack.encode((list(map(compress, previews)), filters, compress(rest)))


def decode_preview(blob: bytes, words: Iterable[Collection[bytes]] = ()) -> Preview:
    """`words` has the ASCII spellings of each word. Of a long page, only the blocks with the first that occurs."""
    if whole := decode_if_short(blob):
        return whole
    compressed, filters, _ = _PARTS.decode(blob)
    for spellings in words:
        numbers = [number for number, one in enumerate(filters) if blocks.may_have(one, spellings)]
        likely = {number: decompress(compressed[number], _PREVIEW) for number in numbers}
        if any(blocks.has(block, spellings) for block in likely.values()):
            return blocks.join(likely)
    return blocks.join({number: decompress(block, _PREVIEW) for number, block in enumerate(compressed)})


def decode_if_short(blob: bytes) -> Preview | None:
    """The whole preview, unless it has several blocks."""
    compressed, filters, _ = _PARTS.decode(blob)
    return None if filters else decompress(compressed[0], _PREVIEW)


def text_digest(blob: bytes) -> int:
    """63 bits that change with the page's title, text and sections. Stored with its vectors."""
    page = decode_preview(blob)
    return xxh3_64_intdigest(msgspec.msgpack.encode((page.title, page.text, page.section_starts, page.headings))) >> 1


def decode(blob: bytes) -> tuple[str, Document]:
    """The page's URL and its document."""
    preview, rest = decode_preview(blob), decompress(_PARTS.decode(blob)[2], _DOCUMENT)
    return preview.url, replace(rest, title=preview.title, text=preview.text.decode())
