"""Groups a document's lines into blocks, by its layout."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import NamedTuple

from rmi.documents import CONTINUATION, PARAGRAPH, TERM, Document

HEADINGS = "123456"
Span = tuple[int, int]
"""Offsets into a document's text: start, and end exclusive."""


class Block(NamedTuple):
    """A heading, term, paragraph, list item, table cell or piece of code."""

    code: str
    lines: list[Span]


class Section(NamedTuple):
    offset: int
    depth: int
    title: str


def blocks_of(document: Document) -> Iterator[Block]:
    block, start = None, 0
    for line, code in zip(document.text.split("\n"), chain(document.layout, repeat(PARAGRAPH)), strict=False):
        span = start, start + len(line)
        if block and code == CONTINUATION:
            block.lines.append(span)
        else:
            if block:
                yield block
            block = Block(code, [span])
        start = span[1] + 1
    if block:
        yield block


def outline_of(document: Document) -> list[Section]:
    """The headings, and below them the terms that can be linked to, such as the functions of an API."""
    anchored = {offset for offset, _ in document.anchors}
    sections = []
    levels: list[str] = []
    for code, lines in blocks_of(document):
        start, end = lines[0][0], lines[-1][1]
        if code in HEADINGS:
            levels = [*(level for level in levels if level < code), code]
        elif code != TERM or start not in anchored:
            continue
        sections.append(Section(start, len(levels) - (code != TERM), document.text[start:end]))
    return sections
