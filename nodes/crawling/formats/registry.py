"""The table of document formats, and which of them a response is in. It is used in downloaders and site tools."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from nodes.crawling.formats.pdf import parse_pdf
from nodes.crawling.formats.plaintext import parse_markdown, parse_text
from nodes.crawling.html.parser import parse_html, parse_xhtml
from nodes.crawling.html.tree import has_many_tags
from nodes.crawling.parsed import ParseResult, Source
from rmi.limits import fetching as limits

if TYPE_CHECKING:
    from nodes.crawling.fetch.response import Response


class Format(NamedTuple):
    name: str
    """As messages show it."""
    media_types: tuple[str, ...]
    extensions: tuple[str, ...]
    parser: Callable[[Source], ParseResult]
    max_bytes: int = limits.PAGE_BYTES
    inline_bytes: int = limits.INLINE_BYTES
    """A larger file is parsed in a subprocess. 0 isolates every file."""
    is_risky: Callable[[bytes], bool] = lambda body: False
    """So is a smaller file for which this is true."""
    memory_bytes: int = limits.PAGE_MEMORY_BYTES
    """What the subprocess may use."""
    magic: bytes = b""
    """How the files of a binary format begin. Empty for a text format."""


HTML = Format("HTML", ("text/html",), ("html", "htm"), parse_html, is_risky=has_many_tags)
XHTML = Format("XHTML", ("application/xhtml+xml",), ("xhtml",), parse_xhtml, is_risky=has_many_tags)
TEXT = Format("plain text", ("text/plain",), ("txt",), parse_text)
FORMATS = (
    HTML,
    XHTML,
    TEXT,
    Format(
        "Markdown",
        ("text/markdown", "text/x-markdown"),
        ("md", "markdown"),
        parse_markdown,
        inline_bytes=limits.INLINE_MARKDOWN_BYTES,
    ),
    Format(
        "PDF",
        ("application/pdf", "application/x-pdf"),
        ("pdf",),
        parse_pdf,
        max_bytes=limits.PDF_BYTES,
        inline_bytes=0,
        memory_bytes=limits.PDF_MEMORY_BYTES,
        magic=b"%PDF-",
    ),
)

_BY_MEDIA_TYPE = {media_type: format for format in FORMATS for media_type in format.media_types}
_BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions}
# What servers say of a file whose type they do not know, or that they want saved and not shown.
_GENERIC_TYPE = re.compile(r"|.*/(?:x-)?(?:octet-?stream|unknown|binary|(?:force-?)?download)")
_SNIFFED_BYTES = 1024
_MARKUP = re.compile(rb"<(?:!doctype html|html|head|body|title|h1|div|p|a)[\s>]", re.I)
_BINARY_BYTES = bytes([*range(7), *range(0x0E, 0x1B)])
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def declared_format(response: "Response") -> Format | None:
    """The format by the headers and the URL alone."""
    declared = _BY_MEDIA_TYPE.get(response.media_type)
    if declared and declared is not TEXT:
        return declared
    name = response.filename or response.url.partition("?")[0]
    named = _BY_EXTENSION.get(name.rpartition(".")[2].lower())
    if declared:
        # Servers call any text file plain text. But a page that is sent as text is meant to be seen as its source.
        return declared if named in (None, HTML, XHTML) else named
    return named if _GENERIC_TYPE.fullmatch(response.media_type) else None


def body_limit(response: "Response") -> int | None:
    """None when the headers show that the body is in no known format."""
    if declared := declared_format(response):
        return declared.max_bytes
    return None if response.media_type else limits.PAGE_BYTES


def format_of(response: "Response") -> Format | None:
    """The declared format, corrected by the body's first bytes. None when the body is unread or unknown binary data."""
    if response.body is None:
        return None
    start, declared = response.body[:_SNIFFED_BYTES], declared_format(response)
    for format in (declared, *FORMATS):
        if format and format.magic and start.startswith(format.magic):
            return format
    # A login or error page is often sent under the type of the file that was asked for.
    if (declared is None or declared is HTML or declared.magic) and _MARKUP.search(start):
        return HTML
    if (declared and declared.magic) or start.startswith(_UTF16_MARKS) or "utf-16" in (response.charset or ""):
        return declared or TEXT
    is_binary = len(start) - len(start.translate(None, _BINARY_BYTES)) > len(start) / 50
    return None if is_binary else declared or TEXT
