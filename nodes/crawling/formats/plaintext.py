"""Parses plain text and Markdown. It runs in downloaders and site tools."""

import functools
import re
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from nodes.crawling.formats.front_matter import split_front_matter
from nodes.crawling.html.parser import parse_html
from nodes.crawling.links import LinkResolver, bare_urls
from nodes.crawling.parsed import ParsedDocument, References, Source
from nodes.crawling.text import decode, label, lines
from rmi.documents import Document
from rmi.limits.fetching import MARKDOWN_BYTES
from rmi.visits import Failed, ParseOptions

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_UNDERLINED = re.compile(r"^(\w.{1,120})\n[=*#~-]{3,}[ \t]*$", re.M)


def parse_text(source: Source) -> ParsedDocument:
    return _parse_plain(source, _decoded(source), Document("", "", "txt"))


def parse_markdown(source: Source) -> ParsedDocument | Failed:
    declared, text = split_front_matter(_decoded(source))
    if len(source.body) > MARKDOWN_BYTES:
        return _parse_plain(source, text, declared)
    markup = f"<body>{_markdown().render(text)}"
    # Selectors are meant for the site's HTML pages, and a browser shows this file with no anchors to check or open.
    rendered = replace(source, body=markup.encode(), charset="utf-8", options=ParseOptions(), inspect=False)
    if isinstance(result := parse_html(rendered, keep_boilerplate=True), Failed):
        return result
    metadata = {name: value for name, value in asdict(declared).items() if value}
    return replace(result, document=replace(result.document, anchors=[], **metadata), needs_javascript=False)


def _decoded(source: Source) -> str:
    return "\n".join(decode(source.body, source.charset).splitlines())


def _parse_plain(source: Source, text: str, declared: Document) -> ParsedDocument:
    """Each paragraph becomes a line. An underlined line near the top is the title, and written-out URLs are links."""
    underlined = _UNDERLINED.search(text[:1000])
    title = declared.title or (label(underlined[1]) if underlined else "")
    document = replace(declared, title=title, text=lines(re.split(r"\n[ \t]*\n", text)) if source.with_text else "")
    return ParsedDocument(document, References(LinkResolver(source.url).targets(bare_urls(text))))


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"linkify": True}).enable(["table", "strikethrough", "linkify"])
