"""A page's references without its tree, whose building is most of what a crawl for links alone would cost."""

from typing import Any

from frostwork import Page

from nodes.crawling.html.links import REFERRING_TAGS, LinkResolver, find_references
from nodes.crawling.html.parser import read_html
from nodes.crawling.html.tree import parse_html
from nodes.crawling.parsed import ParsedDocument
from nodes.crawling.text import one_line
from nodes.crawling.urls import normalize
from rmi.documents import Document
from rmi.visits import Failed

_NARROWED = {"a": "a[rel]", "script": "script[src]"}
_SCAN = (
    Page()
    .field_all("plain_links", "a:not([rel])::attr(href)")
    .field_all("other_elements", ", ".join(_NARROWED.get(tag, tag) for tag in REFERRING_TAGS))
    .field("title", "head > title::text")
    .field("needs_tree", "template, noscript meta")
)


def skim_html(
    url: str, markup: str, charset: str, *, with_text: bool, inspect: bool, **others: Any
) -> ParsedDocument | Failed:
    """As `read_html`, but that the links with a `rel` come after those without.

    One scan takes the plain links, and cuts out the few other elements that refer to something. Only those are parsed,
    for the crawler's own rules to read.
    """
    if not with_text and not inspect:
        found = _SCAN.extract(markup).to_dict()
        title = one_line(found["title"] or "")
        root = parse_html("".join(found["other_elements"]))
        if title and not found["needs_tree"] and not isinstance(root, Failed):
            references = find_references(root)
            references.links[:0] = found["plain_links"]
            resolve = LinkResolver((references.base and normalize(references.base, url)) or url, charset)
            return ParsedDocument(Document(title, ""), references, resolve)
    return read_html(url, markup, charset, with_text=with_text, inspect=inspect, **others)
