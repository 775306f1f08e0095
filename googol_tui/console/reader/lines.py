"""Screen lines, which refer to a document's text by offsets so that a match can be marked across line breaks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from googol_tui.console.reader.blocks import Span


class Piece(NamedTuple):
    lead: str
    """What is drawn before the text: indentation, a bullet, or a table's rule."""
    start: int = 0
    end: int = 0


class Line(NamedTuple):
    offset: int
    """It never decreases from line to line. All lines of a table row have the row's offset."""
    code: str = ""
    """The layout code of its block."""
    pieces: tuple[Piece, ...] = ()


def wrap(text: str, span: Span, width: int) -> Iterator[Span]:
    """Breaks at spaces. Rich and textwrap take seconds for a book; one regular expression takes milliseconds."""
    for found in re.compile(rf"(\S.{{0,{width - 1}}})(?: |$)|(\S.{{{width - 1}}})").finditer(text, *span):
        yield from chop(text, found.span(found.lastindex or 0), width)


def chop(text: str, span: Span, width: int) -> Iterator[Span]:
    """Breaks wherever a line is full."""
    start, end = span
    if cell_len(line := text[start:end]) <= width:
        yield span
        return
    for part in chop_cells(line, width):
        yield start, start + len(part)
        start += len(part)
