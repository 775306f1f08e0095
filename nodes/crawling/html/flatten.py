"""Turns an element into lines of text with their layout, headings, terms and anchors. It runs in downloaders and grep.

Inline elements are unwrapped in C first. Each text node that remains is then one line, so Python visits only blocks.
"""

import re
from itertools import accumulate
from typing import Any, NamedTuple, cast

from turbohtml import Element, Node, Text, XPath

from nodes.crawling.html.tree import Page, attribute, first
from nodes.crawling.text import label
from rmi.documents import BULLETED, CELL, CODE, CONTINUATION, NUMBERED, PARAGRAPH, QUOTATION, ROW, TERM
from rmi.limits.fetching import TITLE_CHARACTERS
from rmi.text import printable

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_PREFORMATTED = ("pre", "listing", "xmp", "plaintext")
_BLOCKS = (
    *("div", "p", "td", "tr", "li", "dd", "dt", "br", "ul", "ol", "dl", "table", "tbody", "thead", "tfoot", "th", "hr"),
    *("section", "article", "aside", "main", "nav", "header", "footer", "address", "blockquote", "center", "hgroup"),
    *("figure", "figcaption", "caption", "details", "summary", "dialog", "dir", "menu", "search", "noscript", "text"),
    *("form", "fieldset", "legend", "label", "button", "input", "option", "textarea", *_HEADINGS, *_PREFORMATTED),
)
_COMMON_INLINE = "span, a, code"
"""Unwrapped first, which leaves few elements to test against the long list."""
_INLINE = f":not({', '.join(_BLOCKS)})"
_UNRENDERED = (
    *("script", "style", "title", "iframe", "noembed", "noframes", "select", "datalist", "rp", "rt", "desc"),
    "annotation",
)
_NOSCRIPT_CHARACTERS = 200
_SENTENCE_END = re.compile(r"[.!?] |。")
_COMMENTS = XPath(".//comment() | .//processing-instruction()")

# Two words, or a few characters of a script that is written without spaces.
_PHRASE = re.compile(r"[^\W\d_]{2}\S? \S|[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{4}")
_NOT_A_DESCRIPTION = re.compile(r"\.(?:png|jpe?g|gif|svg|webp)$|[{}\\]|\b(?:icon|logo|avatar|click)\b", re.I)


class Flattened(NamedTuple):
    """The fields of a Document that have the same names."""

    text: str
    layout: str
    headings: list[str]
    terms: list[str]
    anchors: list[tuple[int, str]]


def rendered_body(page: Page) -> Element:
    """The body, after removing the elements whose text a browser does not show in the flow of the page."""
    body = first(page.root, "body") or page.root
    for element in list(body.iter_elements(_UNRENDERED)):
        element.extract()
    # A long `noscript` has the content that scripts would have drawn. A short one only asks for JavaScript.
    for fallback in page.all("noscript"):
        sentences = _SENTENCE_END.split(" ".join(fallback.text.split()).lower())
        content = [sentence for sentence in sentences if "javascript" not in sentence]
        if len(". ".join(content)) < _NOSCRIPT_CHARACTERS and len(". ".join(sentences)) < 5 * _NOSCRIPT_CHARACTERS:
            fallback.extract()
    return body


def flatten(root: Element) -> Flattened:
    """Destroys the inline elements of `root`, links included."""
    writer = _Writer()
    for element in list(root.iter_elements(("img", "dfn", "dt", "table", *_HEADINGS))):
        tag = element.tag
        if tag == "img":
            element.replace_with(Text(f" {_description(element)} "))
        elif tag == "dfn":
            writer.terms.append(label(element.text))
        elif tag == "dt" and _is_link_elsewhere(element):
            writer.linked_terms.add(element)
        elif tag != "table":
            # MediaWiki puts an edit link in each heading.
            writer.fragments[element] = _fragment(element.remove(".mw-editsection, .editsection"))
        if tag not in ("img", "dfn", "dt") and (row := element.closest("tr")):
            writer.layout_rows.add(row)
    for comment in cast("list[Node]", _COMMENTS(root)):
        comment.extract()
    root.strip_tags(_COMMON_INLINE).strip_tags(_INLINE).normalize()
    writer.write(root, PARAGRAPH)
    return writer.result()


class _Writer:
    def __init__(self) -> None:
        self.fragments: dict[Element, str] = {}
        self.linked_terms: set[Element] = set()
        self.layout_rows: set[Element] = set()
        """Rows with headings or tables in them, which lay out the page and are not data."""
        self.terms: list[str] = []
        self._headings: list[str] = []
        self._lines: list[str] = []
        self._layout: list[str] = []
        self._sections: dict[int, str] = {}
        """The fragment of the section that begins at each line."""
        self._code_spans: list[tuple[int, int]] = []

    def write(self, parent: Node, code: str, list_depth: int = 0) -> None:
        """Writes the children's lines, with `code` for those in no block that has a code of its own."""
        node: Any  # Text or Element: `flatten` has removed every other kind of node.
        for node in parent:
            if type(node) is Text:
                if words := node.data.split():
                    self._lines.append(" ".join(words))
                    self._layout.append(code)
            elif node.tag in _BLOCK_WRITERS:
                _BLOCK_WRITERS[node.tag](self, node, code, list_depth)
            else:
                self.write(node, code, list_depth)

    def write_item(self, item: Element, code: str, list_depth: int) -> None:
        start = len(self._lines)
        self.write(item, CONTINUATION, list_depth + 1)
        codes = NUMBERED if getattr(item.parent, "tag", None) == "ol" else BULLETED
        self._begin_block(start, codes[min(list_depth, len(codes) - 1)])

    def write_row(self, row: Element, code: str, list_depth: int) -> None:
        if row in self.layout_rows:
            self.write(row, code, list_depth)
            return
        lines, layout, code = self._lines, self._layout, ROW
        end = len(lines)
        for cell in row:
            if not isinstance(cell, Text):
                start = len(lines)
                self.write(cell, CONTINUATION, list_depth)
                if start < len(lines):
                    layout[start], end = code, len(lines)
                else:
                    lines.append("")
                    layout.append(code)
                code = CELL
        del lines[end:], layout[end:]

    def write_quotation(self, quotation: Element, code: str, list_depth: int) -> None:
        self.write(quotation, QUOTATION, list_depth)

    def write_heading(self, element: Element, code: str, list_depth: int) -> None:
        """For a heading or a `dt`."""
        start = len(self._lines)
        self.write(element, CONTINUATION, list_depth)
        if start == len(self._lines):
            return
        is_term = element.tag == "dt"
        self._begin_block(start, TERM if is_term else element.tag[1])
        if element not in self.linked_terms:
            (self.terms if is_term else self._headings).append(
                label(" ".join(self._lines[start : start + TITLE_CHARACTERS]))
            )
        if fragment := self.fragments.get(element):
            self._sections[start] = fragment

    def write_code(self, element: Element, code: str, list_depth: int) -> None:
        for block in list(element.iter_elements()):
            if block.tag == "br" or not block.text.endswith("\n"):
                block.insert_after(Text("\n"))
        lines = [line.rstrip() for line in element.text.expandtabs(4).replace("\xa0", " ").splitlines()]
        if text := "\n".join(lines).strip("\n"):
            self._lines += (lines := text.split("\n"))
            self._layout += [CODE] + [CONTINUATION] * (len(lines) - 1)
            self._code_spans.append((len(self._lines) - len(lines), len(self._lines)))

    def _begin_block(self, start: int, code: str) -> None:
        if start < len(self._layout) and self._layout[start] == CONTINUATION:
            self._layout[start] = code

    def result(self) -> Flattened:
        # The text that follows code in a list item must not read as more code.
        for start, end in self._code_spans:
            if self._layout[start] == CODE:
                self._begin_block(end, PARAGRAPH)
        text = "\n".join(self._lines)
        clean = printable(text)
        lengths = [0, *accumulate(map(len, self._lines if len(clean) == len(text) else clean.split("\n")))]
        anchors: list[tuple[int, str]] = []
        for line, fragment in sorted(self._sections.items()):
            if fragment.isprintable() and not (anchors and anchors[-1][1] == fragment):
                anchors.append((lengths[line] + line, fragment))
        layout = "".join(self._layout).rstrip(PARAGRAPH)
        headings, terms = list(filter(None, self._headings)), list(filter(None, self.terms))
        return Flattened(clean, layout, headings, terms, anchors)


_BLOCK_WRITERS = {
    "li": _Writer.write_item,
    "tr": _Writer.write_row,
    "blockquote": _Writer.write_quotation,
    **dict.fromkeys(("dt", *_HEADINGS), _Writer.write_heading),
    **dict.fromkeys(_PREFORMATTED, _Writer.write_code),
}


def _description(image: Element) -> str:
    """The alt text, if it is a phrase about the picture. That of a linked image mostly repeats the text beside it."""
    alt = label(attribute(image, "alt"))
    return alt if _PHRASE.search(alt) and not _NOT_A_DESCRIPTION.search(alt) and not image.closest("a") else ""


def _fragment(heading: Element) -> str:
    """The id that leads to a heading or term: its own, a child's, that of an `a` before it, or its section's."""
    if name := heading.attr("id"):
        return name
    # The parser copies an earlier `<a id=... />` into the heading as an empty element, so one with text comes first.
    if named := heading.select("[id], a[name]"):
        child = next((child for child in named if len(child)), named[0])
        return child.attr("id") or attribute(child, "name")
    before = next((node for node in heading.previous_siblings if isinstance(node, Element)), None)
    if before and before.tag == "a" and (name := before.attr("id") or before.attr("name")):
        return name
    parent = heading.parent
    if isinstance(parent, Element) and (parent.tag == "section" or "sect" in attribute(parent, "class")):
        return attribute(parent, "id")
    return ""


def _is_link_elsewhere(term: Element) -> bool:
    """Tables of contents are often made of `dt`, but a link to a term does not define it."""
    link = term.select_one("a[href]")
    return link is not None and attribute(link, "href")[:1] not in ("", "#") and link.text.strip() == term.text.strip()
