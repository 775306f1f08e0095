"""A page's stored text, laid out so that its best passage is found and read without opening the rest.

The text is cut into spans of a few lines, which are compressed in blocks. Beside them lies a sketch of the whole text,
with one character for each word, in which `str.find` looks for words and phrases. `SECTION` marks where one begins.
"""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from nodes.searching.analysis.analyzer import END, MARKS, Analyzer, Tokens, mark
from nodes.searching.analysis.schema import id_key
from rmi.codec import compress, decompress
from rmi.documents import Document

SECTION = "\x01"

_SPAN_CHARACTERS = 200
_SPANS_IN_BLOCK = 16
_BREAK = re.compile(r"[\s。，、；！？]")
_ANY_BREAK = re.compile(r"[\s,;()\u4e00-\u9fff]")

Span = tuple[str, str | None]
"""Some text, and the fragment of the section that it is in."""


class Stored(Struct, frozen=True, array_like=True, gc=False):
    url: str
    title: str
    language: str
    sketch: memoryview
    block_starts: list[int]
    """Offsets into the sketch."""
    blocks: list[memoryview]
    outline: memoryview
    """The document without its text."""


class _Block(Struct, frozen=True, array_like=True, gc=False):
    starts: list[int]
    """Where each span begins in the sketch, and where the last one ends."""
    spans: list[Span]


_STORED = msgspec.msgpack.Decoder(Stored)
_BLOCK = msgspec.msgpack.Decoder(_Block)
_DOCUMENT = msgspec.msgpack.Decoder(Document)


def _spans(document: Document) -> Iterator[tuple[Span, bool]]:
    """The whole text, cut between words and at each section. Says of each span whether it opens a section."""
    text, start = document.text, 0
    fragment: str | None = None
    for offset, following in [*document.anchors, (len(text), None)]:
        stop, opens = min(offset, len(text)), fragment is not None
        if 0 < stop < len(text) and text[stop - 1].isalnum() and text[stop].isalnum():
            continue
        while start < stop:
            least = start + _SPAN_CHARACTERS
            end = text.find("\n", least, min(least + _SPAN_CHARACTERS, stop)) + 1
            if not end:
                found = _BREAK.search(text, least, min(least + 2 * _SPAN_CHARACTERS, stop))
                end = found.end() if (found := found or _ANY_BREAK.search(text, least, stop)) else stop
            yield (text[start:end], fragment), opens
            start, opens = end, False
        fragment = following


def section_marks(name: str) -> str:
    """Open a section in the sketch, so that it is found by the last two parts of its id."""
    return mark(".".join(id_key(name).split(".")[-2:])) + SECTION


def store(url: str, document: Document, analyzer: Analyzer) -> tuple[bytes, list[Tokens]]:
    """The stored form, and from the same pass the tokens of the text."""
    cut = list(_spans(document))
    spans = [span for span, _ in cut]
    tokens = analyzer.tokens([text for text, _ in spans])
    marks = "".join(map(MARKS, tokens)).split(END)
    sketches = [
        section_marks(span[1]) + own if opens and span[1] else own
        for (span, opens), own in zip(cut, marks, strict=False)
    ]
    starts = list(accumulate(map(len, sketches), initial=0))
    blocks = [
        memoryview(
            compress(_Block(starts[first : first + _SPANS_IN_BLOCK + 1], spans[first : first + _SPANS_IN_BLOCK]))
        )
        for first in range(0, len(spans), _SPANS_IN_BLOCK)
    ]
    sketch = memoryview("".join(sketches).encode("utf-16-le"))
    outline = memoryview(compress(replace(document, text="")))
    stored = Stored(url, document.title, analyzer.language, sketch, starts[:-1:_SPANS_IN_BLOCK], blocks, outline)
    return msgspec.msgpack.encode(stored), tokens


def load(blob: bytes) -> Stored:
    return _STORED.decode(blob)


def sketch_of(stored: Stored) -> str:
    return codecs.utf_16_le_decode(stored.sketch)[0]


def spans_from(stored: Stored, position: int) -> Iterator[tuple[Span, int, int]]:
    """The text from the span that holds a position of the sketch on, with where each span lies in the sketch."""
    for number in range(max(bisect_right(stored.block_starts, position) - 1, 0), len(stored.blocks)):
        block = decompress(stored.blocks[number], _BLOCK)
        for index in range(max(bisect_right(block.starts, position) - 1, 0), len(block.spans)):
            yield block.spans[index], block.starts[index], block.starts[index + 1]


def document_of(stored: Stored) -> Document:
    text = "".join(text for blob in stored.blocks for text, _ in decompress(blob, _BLOCK).spans)
    return replace(decompress(stored.outline, _DOCUMENT), text=text)
