"""Turns a model's Markdown into a document for the reader. Links and images keep only their text."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from googol_tui.console import theme
from googol_tui.wording import plain_lines
from rmi.documents import BULLETED, CELL, CODE, CONTINUATION, NUMBERED, PARAGRAPH, QUOTATION, ROW, Document

# Without `reference`, a line such as "[1]: https://…" cannot turn the citation [1] into a link.
_PARSER = MarkdownIt("js-default").disable("reference")
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "code_inline": "$text-secondary"}
_CITATION = re.compile(r"\[\d{1,3}(?:\s*[-–,]\s*\d{1,3})*\]")
_NUMBER = re.compile(r"\d+")


class Styled(NamedTuple):
    start: int
    end: int
    style: str


class Rendered(NamedTuple):
    document: Document
    styles: list[Styled]
    citations: dict[range, int]
    """The offsets of each cited number, and that number."""


def render_markdown(markdown: str, sources: int) -> Rendered:
    """Outside code, [2], [1, 3] and [1-3] are citations, if each number is one of the sources'."""
    writer = _Writer(sources)
    writer.write_blocks(SyntaxTreeNode(_PARSER.parse(plain_lines(markdown.expandtabs(4)))), PARAGRAPH, 0)
    return Rendered(Document("", writer.text, layout=writer.layout), writer.styles, writer.citations)


class _Writer:
    def __init__(self, sources: int) -> None:
        self._sources = sources
        self.text = self.layout = ""
        self.styles: list[Styled] = []
        self.citations: dict[range, int] = {}

    def write_blocks(self, parent: SyntaxTreeNode, code: str, depth: int) -> None:
        for later, node in enumerate(parent.children):
            if node.type == "inline":
                self._begin_line(code)
                self._write_inline(node)
            elif node.type in ("fence", "code_block"):
                self._begin_line(CODE)
                self._write(node.content.rstrip("\n"))
            elif node.type == "list_item":
                codes = NUMBERED if parent.type == "ordered_list" else BULLETED
                self.write_blocks(node, codes[min(depth, len(codes) - 1)], depth + 1)
            elif node.type in ("th", "td"):
                self.write_blocks(node, CELL if later else ROW, depth)
            elif node.type in ("heading", "blockquote"):
                self.write_blocks(node, node.tag[1] if node.type == "heading" else QUOTATION, depth)
            else:
                self.write_blocks(node, CONTINUATION if later and parent.type == "list_item" else code, depth)

    def _write_inline(self, node: SyntaxTreeNode) -> None:
        start = len(self.text)
        for child in node.children:
            self._write_inline(child)
        if node.type in ("softbreak", "hardbreak"):
            self._write("\n")
        elif node.type in ("text", "code_inline"):
            self._write(node.content)
        if node.type == "text":
            self._find_citations(start)
        if node.type in _STYLES:
            self.styles.append(Styled(start, len(self.text), _STYLES[node.type]))

    def _find_citations(self, start: int) -> None:
        for citation in _CITATION.finditer(self.text, start):
            numbers = {range(*found.span()): int(found[0]) for found in _NUMBER.finditer(self.text, *citation.span())}
            if all(1 <= number <= self._sources for number in numbers.values()):
                self.citations |= numbers
                self.styles.append(Styled(*citation.span(), theme.KEY))

    def _begin_line(self, code: str) -> None:
        self.text += "\n" if self.layout else ""
        self.layout += code

    def _write(self, text: str) -> None:
        self.text += plain_lines(text)
        self.layout += CONTINUATION * text.count("\n")
