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
from nodes.crawling.parsed import DAMAGED, ParseResult, Source
from rmi.documents import BULLETED, CONTINUATION, NUMBERED, PARAGRAPH, QUOTATION
from rmi.limits.fetching import UNZIPPED_BYTES
from rmi.visits import Failed, Skipped

_WORKBOOKS = ("xls", "xlsx", "ods")
_ZIP_ENCRYPTED = 0x1
_OTHER_KIND = Skipped("content_type", "It is an archive, or a kind of Office file that Googol does not read.")
_ENCRYPTED = Skipped("encrypted", "The file needs a password.")


def parse(source: Source) -> ParseResult:
    """Goes by the file's contents, whatever it is called."""
    body, writer = source.body, DocumentWriter()
    format = anydoc.format_from_bytes(body)
    if refusal := _refusal(source, is_known=format not in (None, "pdf")):
        return refusal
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
    if parsed.document.text:
        return parsed
    is_cut_off = type == "rtf" and not body.rstrip(b"\0\r\n ").endswith(b"}")
    return DAMAGED if is_cut_off else Skipped("no_text", "The file is empty, or has only pictures.")


def _refusal(source: Source, is_known: bool) -> Failed | Skipped | None:
    """What the container alone shows. It may raise if that is damaged."""
    if source.body.startswith(OLE_MAGIC):
        return _ole_refusal(olefile.OleFileIO(io.BytesIO(source.body)), is_known)
    if source.body.startswith(ZIP_MAGIC):
        return _zip_refusal(ZipFile(io.BytesIO(source.body)), is_known)
    if is_known:
        return None
    if unquote(source.url).rpartition("/")[2].startswith("~$"):
        return Skipped("content_type", "It is the lock file that Office keeps beside an open document.")
    return Failed("unreadable", "The file is damaged, or is not the document that its name or type says.")


def _ole_refusal(file: "olefile.OleFileIO[str]", is_known: bool) -> Failed | Skipped | None:
    if file.exists("EncryptedPackage"):
        return _ENCRYPTED
    if is_known:
        return None
    return DAMAGED if any(map(file.exists, ("WordDocument", "Workbook", "PowerPoint Document"))) else _OTHER_KIND


def _zip_refusal(archive: ZipFile, is_known: bool) -> Failed | Skipped | None:
    if sum(entry.file_size for entry in archive.infolist()) > UNZIPPED_BYTES:
        return Failed("too_large", f"It unpacks to more than the limit of {UNZIPPED_BYTES // 2**20:,} MiB.")
    # Recent LibreOffice encrypts the whole document as one part.
    if any(entry.flag_bits & _ZIP_ENCRYPTED or entry.filename == "encrypted-package" for entry in archive.infolist()):
        return _ENCRYPTED
    # Reading a part raises if its checksum or size is wrong. anydoc would silently leave out that sheet or chapter.
    for entry in archive.infolist():
        if entry.filename.endswith(("xml", "html", ".rels", "mimetype")):
            with archive.open(entry) as part:
                while part.read(2**20):
                    pass
    return None if is_known else _OTHER_KIND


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
