"""Parses PDF with PDFium. It runs in an isolated subprocess, which alone imports the library."""

import ctypes
import re
import statistics
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from nodes.crawling.formats.titles import useful_title
from nodes.crawling.links import LinkResolver
from nodes.crawling.parsed import ParsedDocument, References, Source
from nodes.crawling.text import iso_date, label, labels, lines
from rmi.documents import Document
from rmi.visits import Skipped

_DOT_LEADER = r"(?:\. ?){5,}"
_TITLE_SCAN_CHARACTERS = 3000
_HEADING_SCALE = 1.15
"""How much taller than most of a page's text a heading is."""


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
    headings = [heading for mark in pdf.get_toc() if (heading := label(mark.get_title()))]
    title = useful_title(declared("Title")) or useful_title(_largest_text(pdf[0]) or next(iter(headings), ""))
    # With no title, a page is given its file's name, if it has one.
    if not title and not source.filename and not source.url.partition("?")[0].lower().endswith(".pdf"):
        title = label(texts[0].partition("\n")[0])
    document = Document(
        title,
        "\n".join(texts),
        "pdf",
        headings=headings,
        anchors=anchors,
        date=iso_date(declared("CreationDate")) or iso_date(declared("ModDate")),
        description=label(declared("Subject")),
        keywords=labels(re.split("[,;]", declared("Keywords"))),
    )
    return ParsedDocument(document, References(LinkResolver(source.url).targets(hrefs)))


def _largest_text(page: Any) -> str:
    """The first run of words in the page's largest type, if that stands out from the rest."""
    from pypdfium2 import raw

    text, matrix = page.get_textpage(), raw.FS_MATRIX()
    words: list[tuple[int, str]] = []
    for word in re.finditer(r"\S+", text.get_text_range(count=min(text.count_chars(), _TITLE_SCAN_CHARACTERS))):
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, word.start())
        if raw.FPDFText_GetMatrix(text, index, matrix):
            # Text that is turned, such as a stamp in the margin, has no height here.
            words.append((round(raw.FPDFText_GetFontSize(text, index) * abs(matrix.d)), word[0]))
    runs = [(size, " ".join(word for _, word in run)) for size, run in groupby(words, key=lambda word: word[0])]
    size, largest = max((run for run in runs if re.search(r"[^\W\d]{2}", run[1])), key=lambda r: r[0], default=(0, ""))
    return largest if size and size >= _HEADING_SCALE * statistics.median_low(size for size, _ in words) else ""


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
