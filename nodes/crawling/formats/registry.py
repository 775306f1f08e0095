"""The table of document formats, and which of them a response is in. It is used in downloaders and site tools."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from nodes.crawling.formats.delimited import parse_csv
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
    magic: tuple[bytes, ...] = ()
    """How the files of a binary format may begin. Empty for a text format."""


ZIP_MAGIC = b"PK\x03\x04"
OLE_MAGIC = bytes.fromhex("d0cf11e0a1b11ae1")


def _parse_office(source: Source) -> ParseResult:
    from nodes.crawling.formats import office

    return office.parse(source)


def _office(name: str, media_types: str, extensions: str, *magic: bytes) -> Format:
    return Format(
        name,
        tuple(media_types.split()),
        tuple(extensions.split()),
        _parse_office,
        limits.OFFICE_BYTES,
        inline_bytes=0,
        memory_bytes=limits.DOCUMENT_MEMORY_BYTES,
        magic=magic,
    )


HTML = Format("HTML", ("text/html",), ("html", "htm"), parse_html, is_risky=has_many_tags)
XHTML = Format("XHTML", ("application/xhtml+xml",), ("xhtml",), parse_xhtml, is_risky=has_many_tags)
TEXT = Format("plain text", ("text/plain",), ("txt",), parse_text)
CSV = Format(
    "CSV",
    ("text/csv", "text/x-csv", "application/csv", "text/comma-separated-values", "text/tab-separated-values"),
    ("csv", "tsv"),
    parse_csv,
    inline_bytes=0,
    memory_bytes=limits.DOCUMENT_MEMORY_BYTES,
)
EXCEL = _office(
    "Excel",
    "application/vnd.ms-excel application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "xls xlsx xlsm xlsb xlt xltx xltm",
    ZIP_MAGIC,
    OLE_MAGIC,
)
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
        memory_bytes=limits.DOCUMENT_MEMORY_BYTES,
        magic=(b"%PDF-",),
    ),
    _office(
        "Word",
        "application/msword application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        "doc docx docm dot dotx dotm",
        ZIP_MAGIC,
        OLE_MAGIC,
    ),
    EXCEL,
    _office(
        "PowerPoint",
        "application/vnd.ms-powerpoint application/vnd.openxmlformats-officedocument.presentationml.presentation",
        "ppt pptx pptm pps ppsx ppsm potx potm",
        ZIP_MAGIC,
        OLE_MAGIC,
    ),
    _office(
        "OpenDocument",
        " ".join(f"application/vnd.oasis.opendocument.{kind}" for kind in ("text", "spreadsheet", "presentation")),
        "odt ods odp ott ots otp",
        ZIP_MAGIC,
    ),
    _office("RTF", "application/rtf text/rtf", "rtf", b"{\\rtf"),
    _office("EPUB", "application/epub+zip", "epub", ZIP_MAGIC),
    CSV,
)

_BY_MEDIA_TYPE = {media_type: format for format in FORMATS for media_type in format.media_types}
_BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions}
# What servers say of a file whose type they do not know, or that they want saved and not shown.
_GENERIC_TYPE = re.compile(r"|.*/(?:x-)?(?:octet-?stream|unknown|binary|(?:force-?)?download)")
_CONTAINER_TYPE = re.compile(r"application/(?:x-)?(?:zip|cdfv2|ole-storage|vnd\.(?:ms-|openxml|oasis\.)).*")
_OTHER_BINARY_TYPE = re.compile(r"application/(?!.*(?:json|\bxml|script)).*")
# These say nothing of what a URL sends.
_SCRIPT_EXTENSIONS = ("", "php", "asp", "aspx", "ashx", "jsp", "cgi", "cfm", "do", "action")
_SNIFFED_BYTES = 1024
_MARKUP = re.compile(rb"<(?:!doctype html|html|head|body|title|h1|div|p|a)[\s>]", re.I)
_DELIMITED = re.compile(rb"[^<]*[\t,;].*\n")
_BINARY_BYTES = bytes([*range(7), *range(0x0E, 0x1B)])
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def declared_format(response: "Response") -> Format | None:
    """The format by the headers and the URL alone."""
    declared = _BY_MEDIA_TYPE.get(response.media_type)
    if declared is HTML and not response.filename:
        return HTML
    named = _BY_EXTENSION.get(_extension(response))
    if declared is TEXT:
        # Servers call any text file plain text. But a page that is sent as text is meant to be seen as its source.
        return declared if named in (None, HTML, XHTML) else named
    if declared:
        # Windows calls CSV an Excel file, and a script that sends a download may leave its default type.
        return named if named and declared in (HTML, EXCEL) and (named is CSV or named.magic) else declared
    is_mislabelled = named and named.magic and _OTHER_BINARY_TYPE.fullmatch(response.media_type)
    return named if is_mislabelled or _GENERIC_TYPE.fullmatch(response.media_type) else None


def body_limit(response: "Response") -> int | None:
    """None when the headers show that the body is in no known format."""
    if declared := declared_format(response):
        return declared.max_bytes
    if _is_unnamed_download(response):
        length = response.headers.get("content-length", "")
        return None if length.isdecimal() and float(length) > limits.PDF_BYTES else limits.PDF_BYTES
    return None if response.media_type else limits.PAGE_BYTES


def format_of(response: "Response") -> Format | None:
    """The declared format, corrected by the body's first bytes. None when the body is unread or unknown binary data."""
    if response.body is None:
        return None
    start, declared = response.body[:_SNIFFED_BYTES], declared_format(response)
    for format in (declared, *FORMATS):
        if format and format.magic and start.startswith(format.magic):
            return format
    if declared is None and _is_unnamed_download(response):
        return None
    # A login or error page is often sent under the type of the file that was asked for.
    is_binary_format = declared is not None and bool(declared.magic)
    if declared is CSV and _MARKUP.match(start.lstrip()):
        return HTML
    if (declared in (None, HTML) or is_binary_format) and _MARKUP.search(start):
        return HTML
    is_utf16 = start.startswith(_UTF16_MARKS) or "utf-16" in (response.charset or "")
    is_text = is_utf16 or len(start) - len(start.translate(None, _BINARY_BYTES)) <= len(start) / 50
    # Many programs' "export to Excel" writes CSV.
    if declared is EXCEL and is_text and _DELIMITED.match(start):
        return CSV
    return (declared or TEXT) if is_text or is_binary_format else None


def _extension(response: "Response") -> str:
    """Of the name in Content-Disposition, or else in the URL. Empty if it has none."""
    found = re.search(r"\.([a-z0-9]{1,8})$", (response.filename or response.url.partition("?")[0]).lower())
    return found[1] if found and not found[1].isdecimal() else ""


def _is_unnamed_download(response: "Response") -> bool:
    """Only the body can tell whether it is a document."""
    type = response.media_type
    is_vague = type and (_GENERIC_TYPE.fullmatch(type) or _CONTAINER_TYPE.fullmatch(type))
    return bool(is_vague) and _extension(response) in _SCRIPT_EXTENSIONS
