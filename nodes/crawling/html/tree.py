"""Builds a page's WHATWG tree with turbohtml. It runs in downloaders and site tools."""

import functools
import re
from collections.abc import Callable
from typing import cast

import turbohtml
from turbohtml import Element, Node

from nodes.crawling.text import known_charset
from rmi.limits.fetching import HTML_TAGS, INLINE_TAGS
from rmi.visits import Failed

# A search of the tree costs about a twentieth of parsing it, so the rarer elements are all found in one.
_INDEXED = (
    *("title", "meta", "link", "base", "script", "time", "img", "source", "video", "audio", "track", "area", "frame"),
    *("iframe", "embed", "object", "option", "form", "template", "noscript", "noframes", "svg"),
)
_XML_DECLARATION = re.compile(rb"""<\?xml [^>]{0,100}encoding=["'](?!utf-16)([\w-]+)""", re.I)


class Page:
    """A parsed page. Declarative shadow roots are inlined, and other templates are dropped."""

    def __init__(self, markup: bytes | str, charset: str | None = None) -> None:
        """As in browsers, elements that nest deeper than 512 become siblings."""
        if not charset and isinstance(markup, bytes) and (declaration := _XML_DECLARATION.match(markup)):
            charset = known_charset(declaration[1].decode())
        document = turbohtml.parse(
            markup, encoding=charset, detect_encoding=True, positions=False, allow_declarative_shadow_roots=False
        )
        assert document.root is not None, "the parser always makes an html element"
        self.root = document.root
        self.charset = document.encoding or "utf-8"
        self._index = self._indexed()
        if templates := self.all("template"):
            for template in templates:
                if template.attr("shadowrootmode"):
                    template.insert_before(*[node for content in template for node in content])
                template.extract()
            self._index = self._indexed()

    def all(self, *tags: str) -> list[Element]:
        """The elements with these tags, which must be indexed ones. Each tag's are in document order."""
        return [element for tag in tags for element in self._index[tag]]

    @functools.cached_property
    def links_with_rel(self) -> list[tuple[Element, str]]:
        """Each `a` that has a `rel`, with that in lower case."""
        return [(a, attribute(a, "rel").lower()) for a in self.root.select("a[rel]")]

    def _indexed(self) -> dict[str, list[Element]]:
        index: dict[str, list[Element]] = {tag: [] for tag in _INDEXED}
        for element in self.root.iter_elements(_INDEXED):
            index[element.tag].append(element)
        return index


def too_many_tags(markup: bytes | str) -> Failed | None:
    """Ask before parsing: a tree takes about 200 bytes for each tag."""
    if len(markup) > HTML_TAGS and (markup.count("<") if isinstance(markup, str) else markup.count(b"<")) > HTML_TAGS:
        return Failed("too_large", f"It has more than the limit of {HTML_TAGS:,} tags.")
    return None


def has_many_tags(markup: bytes) -> bool:
    """The parser copies formatting elements that were left open into each block, so one tag can cost 2.5 KB."""
    return len(markup) > len("<p>") * INLINE_TAGS and markup.count(b"<") > INLINE_TAGS


def attribute(element: Element, name: str) -> str:
    return element.attr(name) or ""


def first(node: Node, *tags: str) -> Element | None:
    """The first descendant with one of the tags."""
    return next(node.iter_elements(tags), None)


def strings_at(xpath: str) -> Callable[[Node], list[str]]:
    """Compiles an expression that selects attributes or text nodes."""
    return cast(Callable[[Node], list[str]], turbohtml.XPath(xpath))
