"""Parses PDF with PDFium. It runs in an isolated subprocess, which alone imports the library."""

import ctypes
import re
from collections.abc import Iterator
from typing import Any

from nodes.crawling.links import LinkResolver
from nodes.crawling.parsed import ParsedDocument, References, Source
from nodes.crawling.text import iso_date, label, labels, lines
from rmi.documents import Document
from rmi.visits import Skipped

_DOT_LEADER = r"(?:\. ?){5,}"
_PLACEHOLDER_TITLE = r"(?i)|untitled|unknown|microsoft word - .*|.*\.(?:docx?|dvi|tex|indd|odt|pdf)"


def parse_pdf(source: Source) -> ParsedDocument | Skipped:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(source.body)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            return Skipped("encrypted", "The PDF needs a password.")
        raise
    texts, anchors, offset = [], [], 0
    hrefs: list[str] = []
    for number, page in enumerate(pdf, 1):
        # PDFium puts these in place of a hyphen that splits a word at the end of a line.
        raw = re.sub("[\x02\ufffe](?:\r\n)?", "", page.get_textpage().get_text_range())
        if text := lines(re.sub(_DOT_LEADER, " ", raw).splitlines()):
            texts.append(text)
            anchors.append((offset, f"page={number}"))
            offset += len(text) + 1
        hrefs += _hrefs(pdf, page)
        page.close()
    if not texts:
        return Skipped("no_text", "The PDF has no text, only pictures. Run it through OCR to make it searchable.")
    declared = pdf.get_metadata_value
    title = label(declared("Title"))
    if re.fullmatch(_PLACEHOLDER_TITLE, title):
        title = source.filename or label(texts[0].partition("\n")[0])
    document = Document(
        title,
        "\n".join(texts),
        "pdf",
        headings=[heading for mark in pdf.get_toc() if (heading := label(mark.get_title()))],
        anchors=anchors,
        date=iso_date(declared("CreationDate")) or iso_date(declared("ModDate")),
        description=label(declared("Subject")),
        keywords=labels(re.split("[,;]", declared("Keywords"))),
    )
    return ParsedDocument(document, References(LinkResolver(source.url).targets(hrefs)))


def _hrefs(pdf: Any, page: Any) -> Iterator[str]:
    """The targets of the page's links to URLs and to other files."""
    from pypdfium2 import raw

    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        if not (action := raw.FPDFLink_GetAction(link)):
            continue
        for read, *arguments in ((raw.FPDFAction_GetURIPath, pdf, action), (raw.FPDFAction_GetFilePath, action)):
            if size := read(*arguments, None, 0):
                target = ctypes.create_string_buffer(size)
                read(*arguments, target, size)
                yield target.value.decode(errors="replace")
