"""Splits a long page into blocks, each with a filter of its words, so that a snippet need not read all of the page.

Blocks are made in downloaders, and chosen and joined in barrels.
"""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from itertools import repeat
from operator import and_
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from nodes.searching.simd import find, translate

ASCII_WORD_BYTES = bytes(byte if byte < 128 and chr(byte).isalnum() else 32 for byte in range(256)).lower()
"""For `bytes.translate`: lowers ASCII letters, and makes spaces of everything but them and digits."""

_BLOCK_BYTES = 48_000
_HASH_MASK = 0xFFFF
_OMISSION = " … ".encode()


class Preview(Struct, frozen=True, array_like=True, gc=False):
    """What a result needs of a page or a block. The text stays in UTF-8, since only its snippet is decoded."""

    url: str
    title: str
    text: bytes
    section_starts: list[int]
    """Byte offsets into the text."""
    fragments: str
    """The URL fragment that leads to each section or to one before it, one to a line."""
    headings: str = ""
    """Likewise the heading of each section."""
    type: str = "html"
    date: str = ""


def split(page: Preview) -> Iterator[Preview]:
    """A block ends before a section, or else after a line."""
    text, sections = page.text, page.section_starts
    if len(text) <= 2 * _BLOCK_BYTES:
        yield page
        return
    start = 0
    while start < len(text):
        least = start + _BLOCK_BYTES
        following = sections[bisect_left(sections, least) :][:1]
        stop = following[0] if following and following[0] < least + _BLOCK_BYTES else text.find(b"\n", least) + 1
        yield part(page, start, stop := stop or len(text))
        start = stop


def part(page: Preview, start: int, stop: int) -> Preview:
    """A range of the text. If that begins inside a section, it has that section's fragment and heading too."""
    sections = page.section_starts
    first, last = max(bisect_right(sections, start) - 1, 0), bisect_left(sections, stop)
    starts = [max(section - start, 0) for section in sections[first:last]]
    fragments, headings = ("\n".join(lines.split("\n", last)[first:last]) for lines in (page.fragments, page.headings))
    return replace(page, text=page.text[start:stop], section_starts=starts, fragments=fragments, headings=headings)


def join(blocks: dict[int, Preview]) -> Preview:
    """Takes blocks by their ascending numbers. An ellipsis stands for those that are left out between them."""
    text, starts = bytearray(), list[int]()
    for number, block in blocks.items():
        if text and number - 1 not in blocks:
            text += _OMISSION
        starts += map(len(text).__add__, block.section_starts)
        text += block.text
    fragments = "\n".join([block.fragments for block in blocks.values() if block.section_starts])
    headings = "\n".join([block.headings for block in blocks.values() if block.section_starts])
    return replace(block, text=bytes(text), section_starts=starts, fragments=fragments, headings=headings)


def word_filter(block: Preview) -> bytes:
    """The sorted 16-bit hashes of the block's ASCII words, those of its fragments included."""
    words = set(translate(b" ".join((block.text, block.fragments.encode())), ASCII_WORD_BYTES).split())
    hashes = sorted(set(map(and_, map(crc32, words), repeat(_HASH_MASK))))
    return struct.pack(f"<{len(hashes)}H", *hashes)


def may_have(word_filter: memoryview, words: Collection[bytes]) -> bool:
    """Whether the block may have any of the words. It is wrong for a few blocks in a hundred that have none."""
    hashes = word_filter.cast("H")
    wanted = (crc32(word) & _HASH_MASK for word in words)
    return any(bisect_left(hashes, one) != bisect_right(hashes, one) for one in wanted)


def has(block: Preview, words: Collection[bytes]) -> bool:
    spaced = b" %b " % translate(block.text, ASCII_WORD_BYTES)
    return any(find(spaced, b" %b " % word) >= 0 for word in words)
