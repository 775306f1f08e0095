"""Reads PDF in a process of its own, so that a file that hangs or crashes PDFium costs only itself."""

import asyncio
import contextlib
import ctypes
import re
import resource
import sys
from collections.abc import Iterator
from typing import Any

import msgspec

from nodes.crawling.text import lines, one_line
from rmi.documents import Document
from rmi.limits.fetching import PDF_MEMORY_BYTES, PDF_SECONDS
from rmi.visits import Failed, Skipped

_DOT_LEADER = re.compile(r"(?:\. ?){5,}")
_PRODUCERS_TITLE = re.compile(r"untitled|unknown|microsoft word - .*|.*\.(?:docx?|dvi|tex|indd|odt|pdf)", re.I)


class Pdf(msgspec.Struct, tag=True, array_like=True):
    document: Document
    links: list[str]


async def read_pdf(body: bytes) -> Pdf | Failed | Skipped:
    pipe = asyncio.subprocess.PIPE
    reader = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
    )
    try:
        output, _ = await asyncio.wait_for(reader.communicate(body), PDF_SECONDS)
    except TimeoutError:
        return Failed("unreadable", f"The PDF could not be read within the limit of {PDF_SECONDS:g} seconds.")
    finally:
        with contextlib.suppress(ProcessLookupError):
            reader.kill()
        await reader.wait()
    if reader.returncode:
        return Failed("unreadable", "The PDF is damaged and cannot be read.")
    result: Pdf | Skipped = msgspec.msgpack.decode(output, type=Pdf | Skipped)
    return result


def _extract(body: bytes) -> Pdf | Skipped:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            return Skipped("encrypted", "The PDF needs a password.")
        raise
    texts, anchors, offset = [], [], 0
    links: list[str] = []
    for number, page in enumerate(pdf, 1):
        # PDFium puts these in place of a hyphen that splits a word at the end of a line.
        raw = re.sub("[\x02\ufffe](?:\r\n)?", "", page.get_textpage().get_text_range())
        if text := lines(_DOT_LEADER.sub(" ", raw).splitlines()):
            texts.append(text)
            anchors.append((offset, f"page={number}"))
            offset += len(text) + 1
        links += _links_on(pdf, page)
        page.close()
    if not texts:
        return Skipped("no_text", "The PDF holds no text, only pictures. Run it through OCR to make it searchable.")
    title = one_line(pdf.get_metadata_value("Title"))
    if not title or _PRODUCERS_TITLE.fullmatch(title):
        title = one_line(texts[0].partition("\n")[0])
    headings = [heading for mark in pdf.get_toc() if (heading := one_line(mark.get_title()))]
    return Pdf(Document(title, "\n".join(texts), "pdf", headings=headings, anchors=anchors), links)


def _links_on(pdf: Any, page: Any) -> Iterator[str]:
    from pypdfium2 import raw

    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(pdf, action, None, 0)):
            target = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, target, size)
            yield target.value.decode(errors="replace")


if __name__ == "__main__":
    # The first also ends a reader whose parent was killed.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_CPU, (int(PDF_SECONDS) + 1,) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (PDF_MEMORY_BYTES,) * 2)
    sys.stdout.buffer.write(msgspec.msgpack.encode(_extract(sys.stdin.buffer.read())))
