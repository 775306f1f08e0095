"""Reads the metadata of Office, OpenDocument, RTF and EPUB files, and the links that anydoc leaves out.

It runs in an isolated subprocess.
"""

import contextlib
import io
import re
from collections import defaultdict
from xml.etree import ElementTree
from zipfile import ZipFile

import anydoc
import olefile

from nodes.crawling.formats.titles import useful_title
from nodes.crawling.text import iso_date, labels, primary_language
from rmi.documents import Document
from rmi.limits.fetching import DESCRIPTION_CHARACTERS
from rmi.text import single_line

Properties = defaultdict[str, list[str]]
"""Values by their Dublin Core names or the like, and the targets of links under `link`."""

_EARLIEST_DATE = "1981"
"""Programs write 1601, 1970 or 1980 for no date."""
_RTF_TEXT = re.compile(rb"\{\\(title|subject|keywords)\b((?:[^{}\\]|\\.)*+)\}", re.S)
_RTF_DATE = re.compile(rb"\{\\(?:creatim|revtim)\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)")
# What comes before the length of a link's target: a URL moniker's class id in Excel, and a CString's header.
_OLE_LINKS = {"Workbook": bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b"), "PowerPoint Document": b"\x10\x00\xba\x0f"}


def declared(body: bytes, type: str) -> tuple[Document, list[str]]:
    """A Document with the metadata and no text, and hrefs."""
    found: Properties = defaultdict(list)
    # Damage to the properties does not make the text unreadable, and these libraries raise errors of every kind.
    with contextlib.suppress(Exception):
        (_read_rtf if type == "rtf" else _read_ole if body.startswith(olefile.MAGIC) else _read_zip)(body, found)
    # A document inherits its date of creation from its template, so the latest counts. A book's is its publication.
    published = found["date"] if type == "epub" else []
    dates = published or found["date"] + found["created"] + found["creation-date"] + found["modified"]
    date = max(map(iso_date, dates), default="")
    description = next(filter(None, found["description"] + found["subject"]), "")
    document = Document(
        useful_title(next(iter(found["title"]), "")),
        "",
        type,
        # Office programs declare the language of their own menus.
        primary_language(" ".join(found["language"])) if type == "epub" else "",
        date=date if date >= _EARLIEST_DATE else "",
        description=single_line(description[:DESCRIPTION_CHARACTERS]),
        keywords=labels(re.split("[,;]", ",".join(found["keywords"] + found["keyword"]))),
    )
    return document, found["link"]


def _read_zip(body: bytes, found: Properties) -> None:
    with ZipFile(io.BytesIO(body)) as archive:
        for name in archive.namelist():
            if name in ("docProps/core.xml", "meta.xml") or name.endswith(".opf"):
                for element in ElementTree.fromstring(archive.read(name)).iter():
                    key = re.split("[}:]", element.get("property") or element.tag)[-1]
                    found[key] += [element.text] if element.text else []
            elif name.endswith(".rels"):
                for relation in ElementTree.fromstring(archive.read(name)):
                    if relation.get("Type", "").endswith("/hyperlink"):
                        found["link"].append(relation.get("Target", ""))


def _read_ole(body: bytes, found: Properties) -> None:
    with olefile.OleFileIO(io.BytesIO(body)) as file:
        for stream, header in _OLE_LINKS.items():
            records = file.openstream(stream).read() if file.exists(stream) else b""
            for link in re.finditer(re.escape(header) + rb"(..)\0\0(?=h\0t\0t\0p\0)", records, re.S):
                target = records[link.end() : link.end() + int.from_bytes(link[1], "little")]
                found["link"].append(target.decode("utf-16-le", "replace").partition("\0")[0])
        summary = file.getproperties("\x05SummaryInformation", convert_time=True)
    # The code page is stored as a signed number, so that UTF-8's is negative.
    code_page = summary.get(1)
    charset = f"cp{code_page % 2**16 if isinstance(code_page, int) else 1252}".replace("cp10000", "mac_roman")
    for number, key in {12: "created", 13: "modified", 2: "title", 3: "subject", 5: "keywords"}.items():
        if value := summary.get(number):
            found[key].append(value.decode(charset, "replace") if isinstance(value, bytes) else str(value))


def _read_rtf(body: bytes, found: Properties) -> None:
    start = body.index(rb"{\info")
    found["date"] += [b"-".join(date).decode() for date in _RTF_DATE.findall(body, start)]
    code_page = b"".join(re.findall(rb"\\ansicpg\d+", body[:start]))
    for key, value in _RTF_TEXT.findall(body, start):
        # Each value is RTF itself, with escapes in the file's code page.
        blocks = anydoc.to_document(rb"{\rtf1\ansi%b%b}" % (code_page, value), "rtf").blocks
        found[key.decode()].append("".join(inline.text or "" for block in blocks for inline in block.content or ()))
