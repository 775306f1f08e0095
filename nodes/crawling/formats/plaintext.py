"""Reads plain text and Markdown."""

import functools
import re
from collections.abc import Callable

from msgspec import structs

from nodes.crawling.html.links import LinkResolver, References
from nodes.crawling.html.parser import read_html
from nodes.crawling.parsed import ParsedDocument
from nodes.crawling.text import lines, one_line
from rmi.documents import Document
from rmi.limits.fetching import MARKDOWN_CHARACTERS
from rmi.visits import Failed

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(\w[\w-]*:.*?)\n---[ \t]*(?:\r?\n|$)", re.S)
_FRONT_TITLE = re.compile(r"^title:(.*)", re.M)
_UNDERLINED = re.compile(r"^(\w.{1,120})\n[=*#~-]{3,}[ \t]*$", re.M)


def read_plain(url: str, text: str) -> ParsedDocument:
    """A paragraph is a block. An underlined line near the top is the title."""
    text = "\n".join(text.splitlines())
    title = _UNDERLINED.search(text[:1000])
    document = Document(one_line(title[1]) if title else "", lines(re.split(r"\n[ \t]*\n", text)), "text")
    return ParsedDocument(document, References([]), LinkResolver(url))


def read_markdown(url: str, text: str) -> ParsedDocument | Failed:
    front = _FRONT_MATTER.match(text)
    named = front and _FRONT_TITLE.search(front[1])
    if len(text) > MARKDOWN_CHARACTERS:
        parsed: ParsedDocument | Failed = read_plain(url, text)
    else:
        parsed = read_html(url, f"<body>{_renderer()(text[front.end() if front else 0 :])}", content="html")
    if isinstance(parsed, ParsedDocument):
        title = one_line(named[1]).strip("'\"") if named else parsed.document.title
        parsed.document = structs.replace(parsed.document, title=title, type="markdown", anchors=[])
        parsed.needs_javascript = False
    return parsed


@functools.cache
def _renderer() -> Callable[[str], str]:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
