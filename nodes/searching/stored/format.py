"""A page as the document store keeps it. Encoded in downloaders, and decoded in barrels.

It has two parts, compressed apart, so that showing a result decodes only the first.
"""

from itertools import accumulate, repeat

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from rmi.codec import compress, decompress
from rmi.documents import Document


class Preview(Struct, frozen=True, array_like=True, gc=False):
    """What a result needs. The text stays in UTF-8, since only its snippet has to be decoded."""

    url: str
    title: str
    text: bytes
    section_starts: list[int]
    """Byte offsets into the text."""
    fragments: str
    """The URL fragment of each section, one to a line."""


_PARTS = msgspec.msgpack.Decoder(tuple[memoryview, memoryview])
_PREVIEW = msgspec.msgpack.Decoder(Preview)
_DOCUMENT = msgspec.msgpack.Decoder(Document)


def encode(url: str, document: Document) -> bytes:
    text = document.text
    starts, fragments = zip(*document.anchors, strict=True) if document.anchors else ((), ())
    if not text.isascii():
        sections = map(text.__getitem__, map(slice, (0, *starts), starts))
        starts = tuple(accumulate(map(len, map(str.encode, sections))))
    lines = "\n".join(map(str.replace, fragments, repeat("\n"), repeat(" ")))
    preview = Preview(url, document.title, text.encode(), list(starts), lines)
    return msgspec.msgpack.encode((compress(preview), compress(replace(document, title="", text=""))))


def decode_preview(blob: bytes) -> Preview:
    return decompress(_PARTS.decode(blob)[0], _PREVIEW)


def decode(blob: bytes) -> tuple[str, Document]:
    """The page's URL and its document."""
    preview, rest = decode_preview(blob), decompress(_PARTS.decode(blob)[1], _DOCUMENT)
    return preview.url, replace(rest, title=preview.title, text=preview.text.decode())
