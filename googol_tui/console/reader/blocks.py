"""Groups a document's lines into blocks, by its layout."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from rmi.documents import CELL, CONTINUATION, ROW, Document
from rmi.markdown import BLOCK, coded_lines, sections

Span = tuple[int, int]
"""Offsets into a document's text: start, and end exclusive."""

_PART_OF_TABLE = re.compile(f"[{ROW}{CELL}][^{ROW}{CELL}]*")
_PART = re.compile(f".[{CONTINUATION}]*")


class Block(NamedTuple):
    """A heading, term, paragraph, list item, table cell or piece of code."""

    code: str
    lines: list[Span]


class Section(NamedTuple):
    offset: int
    depth: int
    title: str


def blocks_of(document: Document) -> Iterator[Block]:
    codes, lines = coded_lines(document)
    spans = _spans(lines)
    for whole in BLOCK.finditer(codes):
        for part in (_PART_OF_TABLE if whole[0][0] in (ROW, CELL) else _PART).finditer(codes, *whole.span()):
            yield Block(part[0][0], spans[part.start() : part.end()])


def outline_of(document: Document) -> list[Section]:
    """The headings, and below them what else can be linked to, such as the functions of an API or a PDF's pages."""
    spans = _spans(document.text.split("\n"))
    outline = []
    levels: list[int] = []
    for section in sections(document):
        levels = [*(level for level in levels if level < section.level), section.level]
        outline.append(Section(spans[section.lines.start][0], len(levels) - 1, section.heading))
    return outline


def _spans(lines: list[str]) -> list[Span]:
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    return [(start, start + len(line)) for start, line in zip(starts, lines, strict=False)]
