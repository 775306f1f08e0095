"""Which reader a body goes to."""

import re

from nodes.crawling.fetch.fetcher import Response
from rmi.documents import DocumentType
from rmi.limits.fetching import PAGE_BYTES, PDF_BYTES

_BY_MEDIA_TYPE: dict[str, DocumentType] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "text",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
}
_BY_EXTENSION: dict[str, DocumentType] = {
    "html": "html",
    "htm": "html",
    "xhtml": "html",
    "txt": "text",
    "md": "markdown",
    "markdown": "markdown",
    "pdf": "pdf",
}
# What servers say of a file whose extension they do not know.
_VAGUE = ("", "application/octet-stream", "binary/octet-stream", "application/unknown")
_SNIFFED_BYTES = 1024
_MARKUP = re.compile(rb"<(?:!doctype html|html|head|body|title|h1|div|p|a)[\s>]", re.I)
_BINARY = re.compile(rb"[\0-\6\x0e-\x1a]")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def body_limit(response: Response) -> int | None:
    """None when the headers show that the body is of no use."""
    declared = _declared_type(response)
    if declared is None and response.media_type:
        return None
    return PDF_BYTES if declared == "pdf" else PAGE_BYTES


def document_type(response: Response) -> DocumentType | None:
    """None when the body is unread, or proves to be binary data whatever its label."""
    if response.body is None:
        return None
    start = response.body[:_SNIFFED_BYTES]
    if start.startswith(b"%PDF-"):
        return "pdf"
    declared = _declared_type(response)
    if declared in ("html", "pdf", None) and _MARKUP.search(start):
        return "html"
    if declared == "pdf":
        return declared
    wide = start.startswith(_UTF16_MARKS) or "utf-16" in response.headers.get("content-type", "").lower()
    if not wide and len(_BINARY.findall(start)) > len(start) / 50:
        return None
    return declared or "text"


def _declared_type(response: Response) -> DocumentType | None:
    media_type = response.media_type
    declared = _BY_MEDIA_TYPE.get(media_type)
    if declared not in (None, "text"):
        return declared
    named = _BY_EXTENSION.get(response.url.partition("?")[0].rpartition(".")[2].lower())
    return named if media_type in _VAGUE or (declared and named == "markdown") else declared
