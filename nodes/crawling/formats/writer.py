"""Builds a ParsedDocument block by block, for the parsers of Office files and CSV."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from nodes.crawling.links import LinkResolver, bare_urls
from nodes.crawling.parsed import ParsedDocument, References
from nodes.crawling.text import label
from rmi.documents import CELL, CODE, CONTINUATION, PARAGRAPH, ROW, Document
from rmi.limits.fetching import LINKS_ON_A_PAGE, PAGE_BYTES
from rmi.text import printable, single_line


class TooMuchText(Exception):
    """A small compressed file can stand for any amount of text."""


class DocumentWriter:
    def __init__(self) -> None:
        self.headings: list[str] = []
        self.links: list[tuple[str, str]] = []
        """Each link's href and text."""
        self._lines: list[str] = []
        self._layout: list[str] = []
        self._characters = 0

    def line(self, text: str, code: str = PARAGRAPH) -> None:
        if line := single_line(text):
            self._add([line], code)

    def heading(self, text: str, level: int) -> None:
        if name := label(text):
            self.headings.append(name)
            self.line(text, str(min(max(level, 1), 6)))

    def code(self, text: str) -> None:
        lines = [printable(line).rstrip() for line in text.strip("\r\n").expandtabs(4).splitlines()]
        if any(lines):
            self._add(lines, CODE, CONTINUATION)

    def table(self, rows: Iterable[Sequence[str]]) -> None:
        """Leaves out empty rows. Rows of one cell above the first wider row, such as a title, are paragraphs."""
        has_begun = False
        for row in rows:
            cells = [single_line(cell) if cell else "" for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            has_begun = has_begun or len(cells) - cells.count("") > 1
            if cells and has_begun:
                self._add(cells, ROW, CELL)
            elif cells:
                self._add(cells[-1:], PARAGRAPH)

    def result(self, url: str, declared: Document) -> ParsedDocument:
        """`declared` has the metadata. URLs that are written out count as links."""
        text, resolver = "\n".join(self._lines), LinkResolver(url)
        document = replace(declared, text=text, layout="".join(self._layout).rstrip(PARAGRAPH), headings=self.headings)
        # A long list of URLs is still worth indexing, so it is cut where a web page would be refused.
        targets = resolver.targets([href for href, _ in self.links] + bare_urls(text))[:LINKS_ON_A_PAGE]
        kept, texts = set(targets), ((resolver.target(href), label(words)) for href, words in self.links)
        link_texts = dict.fromkeys((target, words) for target, words in texts if target and words and target in kept)
        return ParsedDocument(document, References(targets), list(link_texts))

    def _add(self, lines: list[str], first: str, further: str = "") -> None:
        self._characters += sum(map(len, lines)) + len(lines)
        if self._characters > PAGE_BYTES:
            raise TooMuchText
        self._lines += lines
        self._layout.append(first + further * (len(lines) - 1))
