"""Parses plain text and Markdown. It runs in downloaders and site tools."""

import functools
import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from nodes.crawling.html.parser import parse_html
from nodes.crawling.links import LinkResolver, bare_urls
from nodes.crawling.parsed import ParsedDocument, References, Source
from nodes.crawling.text import decode, label, lines
from rmi.documents import Document
from rmi.limits.fetching import MARKDOWN_BYTES
from rmi.visits import Failed, ParseOptions

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(\w[\w-]*:.*?)\n---[ \t]*(?:\r?\n|$)", re.S)
_FRONT_TITLE = re.compile(r"^title:(.*)", re.M)
_UNDERLINED = re.compile(r"^(\w.{1,120})\n[=*#~-]{3,}[ \t]*$", re.M)


def parse_text(source: Source) -> ParsedDocument:
    """Each paragraph becomes a line. An underlined line near the top is the title, and written-out URLs are links."""
    text = "\n".join(decode(source.body, source.charset).splitlines())
    title = _UNDERLINED.search(text[:1000])
    paragraphs = lines(re.split(r"\n[ \t]*\n", text)) if source.with_text else ""
    document = Document(label(title[1]) if title else "", paragraphs, "text")
    return ParsedDocument(document, References(LinkResolver(source.url).targets(bare_urls(text))))


def parse_markdown(source: Source) -> ParsedDocument | Failed:
    if len(source.body) > MARKDOWN_BYTES:
        parsed = parse_text(source)
        return replace(parsed, document=replace(parsed.document, type="markdown"))
    text = decode(source.body, source.charset)
    front = _FRONT_MATTER.match(text)
    markup = f"<body>{_markdown().render(text[front.end() if front else 0 :])}"
    # Selectors are meant for the site's HTML pages, and a browser shows this file with no anchors to check or open.
    rendered = replace(source, body=markup.encode(), charset="utf-8", options=ParseOptions(), inspect=False)
    if isinstance(result := parse_html(rendered, keep_boilerplate=True), Failed):
        return result
    named = front and _FRONT_TITLE.search(front[1])
    title = label(named[1]).strip("'\"") if named else result.document.title
    document = replace(result.document, title=title, type="markdown", anchors=[])
    return replace(result, document=document, needs_javascript=False)


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"linkify": True}).enable(["table", "strikethrough", "linkify"])
