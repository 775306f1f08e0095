"""Parses Word, Excel, PowerPoint, OpenDocument, RTF and EPUB with anydoc. Only an isolated subprocess imports it.

anydoc can also send a file to a hosted OCR service. `to_document`, the only conversion used here, cannot.
"""

import io
from collections.abc import Iterable
from urllib.parse import unquote
from zipfile import ZipFile

import anydoc
import olefile
from msgspec.structs import replace

from nodes.crawling.formats import office_properties, workbooks
from nodes.crawling.formats.registry import OLE_MAGIC, ZIP_MAGIC
from nodes.crawling.formats.titles import useful_title
from nodes.crawling.formats.writer import DocumentWriter
from nodes.crawling.parsed import ParseResult, Source
from rmi.documents import BULLETED, CONTINUATION, NUMBERED, PARAGRAPH, QUOTATION
from rmi.limits.fetching import UNZIPPED_BYTES
from rmi.visits import Failed, Skipped

_WORKBOOKS = ("xls", "xlsx", "ods")
_ENCRYPTED = Skipped("encrypted", "The file needs a password.")


def parse(source: Source) -> ParseResult:
    """Goes by the file's contents, whatever it is called."""
    body, writer = source.body, DocumentWriter()
    if refusal := _refusal(body):
        return refusal
    if (format := anydoc.format_from_bytes(body)) in (None, "pdf"):
        if body.startswith((ZIP_MAGIC, OLE_MAGIC)):
            return Skipped("content_type", "It is an archive, or a kind of Office file that Googol does not read.")
        if unquote(source.url).rpartition("/")[2].startswith("~$"):
            return Skipped("content_type", "It is the lock file that Office keeps beside an open document.")
        return Failed("unreadable", "The file is damaged, or is not the document that its name or type says.")
    type = "xls" if format == "xlsx" and body.startswith(OLE_MAGIC) else str(format)
    try:
        _write(body, type, writer)
    except anydoc.EncryptedError:
        return _ENCRYPTED
    except anydoc.ResourceLimitError as error:
        return Failed("too_large", f"The file is too large or too deeply nested to read: {error}.")
    except anydoc.UnsupportedError as error:
        return Skipped("content_type", f"This version of the {type} format cannot be read: {error}.")
    declared, hrefs = office_properties.declared(body, type)
    if type.startswith("od"):
        # OpenDocument's links are relative to the inside of its own archive.
        writer.links = [(href.removeprefix("../"), text) for href, text in writer.links]
    writer.links += [(href, "") for href in hrefs]
    # A workbook's headings are its sheets' names, which say less than the file's.
    if not declared.title and type not in _WORKBOOKS:
        declared = replace(declared, title=useful_title(next(iter(writer.headings), "")))
    parsed = writer.result(source.url, declared)
    return parsed if parsed.document.text else Skipped("no_text", "The file is empty, or has only pictures.")


def _refusal(body: bytes) -> Failed | Skipped | None:
    """What the container alone shows. Raises if that is damaged. Sizes that it understates meet the limit on memory."""
    if body.startswith(OLE_MAGIC):
        with olefile.OleFileIO(io.BytesIO(body)) as file:
            return _ENCRYPTED if file.exists("EncryptedPackage") else None
    if body.startswith(ZIP_MAGIC):
        with ZipFile(io.BytesIO(body)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > UNZIPPED_BYTES:
                return Failed("too_large", f"It unpacks to more than the limit of {UNZIPPED_BYTES // 2**20:,} MiB.")
    return None


def _write(body: bytes, type: str, writer: DocumentWriter) -> None:
    try:
        document = anydoc.to_document(body)
    except anydoc.ResourceLimitError:
        if type in _WORKBOOKS and workbooks.write_large_workbook(body, writer):
            return
        raise
    blocks = document.blocks
    if type in _WORKBOOKS and blocks and blocks[0].kind != "heading":
        workbooks.write_only_sheet_name(body, writer)
    _write_blocks(blocks + [block for note in document.notes for block in note.blocks], writer)


def _write_blocks(blocks: list[anydoc.Block], writer: DocumentWriter, code: str = PARAGRAPH, depth: int = 0) -> None:
    """`code` is that of the first paragraph. Further paragraphs of a list item continue it."""
    for block in blocks:
        if block.kind == "heading":
            writer.heading(_text(block.content, writer), block.level or 1)
        elif block.kind == "code_block":
            writer.code(block.text or "")
        elif listed := block.list:
            codes = BULLETED if listed.marker == "bullet" else NUMBERED
            for item in listed.items:
                _write_blocks(item.blocks, writer, codes[min(depth, len(codes) - 1)], depth + 1)
        elif table := block.table:
            _write_table(table, writer)
        elif quoted := block.blocks:
            _write_blocks(quoted, writer, QUOTATION)
        else:
            writer.line(block.text or _text(block.content, writer), code)
        if depth:
            code = CONTINUATION if block.kind in ("paragraph", "list") else PARAGRAPH


def _write_table(table: anydoc.Table, writer: DocumentWriter) -> None:
    """A table with more than paragraphs in it lays out the page, and is not data."""
    rows = [[cell.blocks if (cell := slot.cell) else [] for slot in row] for row in table.grid]
    inner = [block for row in rows for cell in row for block in cell]
    if table.kind == "layout" or any(block.kind in ("heading", "table", "code_block") for block in inner):
        _write_blocks(inner, writer)
    else:
        writer.table([_cell_text(cell, writer) for cell in row] for row in rows)


def _cell_text(blocks: list[anydoc.Block], writer: DocumentWriter) -> str:
    texts = []
    for block in blocks:
        texts.append(block.text or _text(block.content, writer))
        nested = [item.blocks for item in listed.items] if (listed := block.list) else [block.blocks or []]
        if table := block.table:
            nested = [cell.blocks for row in table.grid for slot in row if (cell := slot.cell)]
        texts += [_cell_text(inner, writer) for inner in nested if inner]
    return " ".join(texts)


def _text(inlines: Iterable[anydoc.Inline] | None, writer: DocumentWriter) -> str:
    """Also gives the links to the writer."""
    texts = []
    for inline in inlines or ():
        if inline.kind == "link":
            texts.append(_text(inline.content, writer))
            if (target := inline.target) and target.kind != "anchor":
                writer.links.append((target.value, texts[-1]))
        elif inline.kind in ("line_break", "image"):
            texts.append(f" {inline.alt or ''} ")
        else:
            texts.append(inline.text or "")
    return "".join(texts)
