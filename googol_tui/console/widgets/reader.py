"""The widget that shows a page's stored text, scrolled to the match."""

import re
from bisect import bisect_right
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from textual import work
from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.remote import Remote
from googol_tui.console.widgets.rows import Rows
from googol_tui.wording import plain
from rmi.documents import Document
from rmi.searches import Result

_LINES_ABOVE_MATCH = 3


class WrappedLine(NamedTuple):
    offset: int
    text: str
    heading: bool = False


def wrapped(document: Document, width: int) -> list[WrappedLine]:
    """Rich and textwrap take seconds for a book; one regular expression takes milliseconds."""
    piece = re.compile(rf".{{1,{width}}}(?: |$)|.{{{width}}}")
    headings = set(document.headings)
    lines: list[WrappedLine] = []
    start, previous_was_long = 0, False
    for block in document.text.split("\n"):
        heading = block in headings
        # A blank line sets headings and paragraphs apart, and keeps lists of short lines together.
        apart = heading or len(block) > width or previous_was_long
        if apart and lines and not lines[-1].heading:
            lines.append(WrappedLine(start, ""))
        for found in piece.finditer(plain(block)):
            line = found[0].rstrip()
            parts = [line] if line.isascii() or cell_len(line) <= width else chop_cells(line, width)
            lines += (WrappedLine(start + found.start(), part, heading) for part in parts)
        start += len(block) + 1
        previous_was_long = len(block) > width
    return lines


def match_offset(document: Document, match: Result) -> int:
    """The offset of the snippet in the text, or else that of its section."""
    section = next((offset for offset, anchor in document.anchors if anchor == match.anchor), 0)
    begin = match.highlights[0][0] if match.highlights else 0
    found = plain(document.text).find(match.snippet[begin : begin + 40].strip("… "), section)
    return max(found, section)


class Reader(Rows[WrappedLine]):
    has_cursor = False

    def __init__(self, remote: Remote, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._remote = remote
        self._document: Document | None = None
        self._words: re.Pattern[str] | None = None
        self._offset = 0
        self._wrapped_at = 0

    def read(self, document: Document, match: Result | None) -> None:
        words = {match.snippet[begin:end] for begin, end in match.highlights if begin < end} if match else ()
        longest_first = sorted(words, key=len, reverse=True)
        self._words = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE) if words else None
        self._document, self._offset = document, match_offset(document, match) if match else 0
        self._wrap()

    def show_hint(self, hint: Content) -> None:
        self._document = None
        self.workers.cancel_node(self)
        super().show_hint(hint)

    def on_resize(self) -> None:
        if self._document and self._columns() != self._wrapped_at:
            self._wrap()

    def _columns(self) -> int:
        return max(self.size.width - 4, 10)

    @work(exclusive=True)
    async def _wrap(self) -> None:
        if not self._document or not self.size.width:
            self._wrapped_at = 0
            return
        self._wrapped_at = self._columns()
        lines = await self._remote.call(wrapped, self._document, self._wrapped_at)
        self.show(lines, theme.hint("This page has no text."), keep=False)
        at = bisect_right(lines, self._offset, key=lambda line: line.offset) - 1
        self.scroll_to(y=max(at - _LINES_ABOVE_MATCH, 0), animate=False, immediate=True, force=True)

    def draw(self, row: WrappedLine, line: int, width: int) -> Content:
        content = theme.text(row.text, theme.TITLE if row.heading else "")
        for found in self._words.finditer(row.text) if self._words else ():
            content = content.stylize(theme.MATCH, *found.span())
        return content
