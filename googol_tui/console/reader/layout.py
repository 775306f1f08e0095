"""Lays out a document's headings, paragraphs, lists, tables and code in a given width. It runs off the UI loop."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from googol_tui.console.reader.blocks import Block, blocks_of
from googol_tui.console.reader.lines import Line, Piece, chop, wrap
from googol_tui.console.reader.tables import table_lines
from rmi.documents import BULLETED, CELL, CODE, NUMBERED, PARAGRAPH, QUOTATION, ROW, TERM, Document
from rmi.markdown import HEADINGS, ITEMS

NARROWEST = 20
_BULLETS = "•◦·"


def lay_out(document: Document, width: int) -> list[Line]:
    """`width` is at least NARROWEST."""
    lines: list[Line] = []
    before: list[Line] = []
    for block in filter(None, _laid_out_blocks(document, width)):
        if before and not _stay_together(before, block):
            lines.append(Line(before[-1].offset))
        lines += block
        before = block
    return lines


def _laid_out_blocks(document: Document, width: int) -> Iterator[list[Line]]:
    text = document.text
    numbers = [0] * len(NUMBERED)
    for is_table, blocks in groupby(blocks_of(document), lambda block: block.code in (ROW, CELL)):
        if is_table:
            yield list(table_lines(text, list(blocks), width))
        else:
            for block in blocks:
                yield list(_code(text, block, width) if block.code == CODE else _prose(text, block, width, numbers))


def _stay_together(first: list[Line], second: list[Line]) -> bool:
    """Whether no blank line comes between two blocks: a term and its text, list items, or a run of short lines."""
    one, other = first[0].code, second[0].code
    if one == TERM:
        return other in (TERM, PARAGRAPH)
    return (one in ITEMS and other in ITEMS) or (one == other == PARAGRAPH and len(first) == len(second) == 1)


def _code(text: str, block: Block, width: int) -> Iterable[Line]:
    for span in block.lines:
        for later, (start, end) in enumerate(chop(text, span, width - 2)):
            yield Line(start, CODE, (Piece("↳ " if later else "▏ ", start, end),))


def _prose(text: str, block: Block, width: int, numbers: list[int]) -> Iterable[Line]:
    lead = _marker(block.code, numbers)
    for span in block.lines:
        for start, end in wrap(text, span, width - len(lead)):
            yield Line(start, block.code, (Piece(lead, start, end),))
            lead = lead if block.code == QUOTATION else " " * len(lead)


def _marker(code: str, numbers: list[int]) -> str:
    """What begins a block. It also updates `numbers`, the count of the numbered items at each depth."""
    depth = max(BULLETED.find(code), NUMBERED.find(code), 0)
    number = numbers[depth] + 1 if code in NUMBERED else 0
    numbers[depth:] = [number] + [0] * (len(numbers) - depth - 1)
    if code in ITEMS:
        return "   " * depth + (f"{number}. " if number else f" {_BULLETS[depth]} ")
    if code in HEADINGS:
        return "#" * int(code) + " "
    return "┃ " if code == QUOTATION else ""
