"""The index's pages as JSON Lines, for `googol export` and `googol import`."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from nodes.crawling.text import iso_date, label, labels, primary_language
from nodes.crawling.urls import page_url
from rmi.contracts import Gateway
from rmi.documents import LAYOUT_CODES, Document
from rmi.errors import InvalidRequest
from rmi.limits import cluster as limits
from rmi.limits.fetching import DESCRIPTION_CHARACTERS, URL_CHARACTERS
from rmi.pages import StoredPage, every_chunk
from rmi.text import CONTROL_CHARACTERS, single_line

_BATCH_PAGES = 200
_BATCH_BYTES = 4 * 2**20
_PAGE = msgspec.json.Decoder(StoredPage)


def exported(gateway: Gateway, partitions: int) -> Iterator[StoredPage]:
    for partition in range(partitions):
        for chunk in every_chunk(partial(gateway.export_pages, partition)):
            yield from (replace(page, variant=0, vectors=None) for page in chunk.pages if page.audience != "nobody")


def batches(file: BinaryIO, refuse: Callable[[str], None]) -> Iterable[list[StoredPage]]:
    """The pages of a file. A line that is not a page is passed to `refuse`, and reading goes on."""
    batch: list[StoredPage] = []
    size = 0
    for number, line in enumerate(iter(lambda: file.readline(limits.IMPORT_LINE_BYTES + 1), b""), 1):
        if number == 1 and line.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"["):
            raise InvalidRequest("The file is a JSON array. Write one page a line, as `jq -c '.[]'` does.")
        if len(line) > limits.IMPORT_LINE_BYTES:
            yield batch
            raise InvalidRequest(f"Line {number} is longer than {limits.IMPORT_LINE_BYTES:,} bytes. It stops there.")
        if line := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                batch.append(_checked(_PAGE.decode(line)))
            except (ValueError, RecursionError) as error:
                refuse(f"Line {number} is not a page as `googol export` writes them: {error}.")
        size += len(line)
        if len(batch) >= _BATCH_PAGES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _checked(page: StoredPage) -> StoredPage:
    """A file may come from anywhere, so its pages get the limits and cleaning of crawled ones."""
    url = _url(page.url)
    if page.alias_of is not None:
        if (original := _url(page.alias_of)) == url:
            raise ValueError("its `alias_of` is its own URL")
        return StoredPage(url, alias_of=original, audience=page.audience)
    if page.document is None:
        raise ValueError("it has neither `document` nor `alias_of`")
    targets = {link: target for link in page.links if (target := page_url(link)) and target != url}
    texts = [(targets[link], label(text)) for link, text in page.link_texts if link in targets]
    links = list(dict.fromkeys(targets.values()))
    return StoredPage(url, _document(page.document), links, list(dict.fromkeys(texts)), audience=page.audience)


def _url(spelt: str) -> str:
    url = page_url(spelt)
    if url is None or len(url) > URL_CHARACTERS:
        raise ValueError(f"{spelt[:80]!r} is not an http or https URL")
    return url


def _document(document: Document) -> Document:
    if not re.fullmatch("[a-z0-9]{1,10}", document.type):
        raise ValueError(f"{document.type[:80]!r} is not a format's name, such as html or pdf")
    layout = document.layout[: document.text.count("\n") + 1]
    return replace(
        document,
        title=label(document.title),
        # Each is replaced and not removed, so that the anchors' offsets stay right.
        text=CONTROL_CHARACTERS.sub(" ", document.text),
        language=primary_language(document.language),
        headings=list(map(label, document.headings)),
        terms=list(map(label, document.terms)),
        ids=list(map(label, document.ids)),
        anchors=sorted(
            ((offset, label(name)) for offset, name in document.anchors if 0 <= offset <= len(document.text)),
            key=lambda anchor: anchor[0],
        ),
        layout="" if layout.strip(LAYOUT_CODES) else layout,
        date=iso_date(document.date),
        description=single_line(document.description[:DESCRIPTION_CHARACTERS]),
        keywords=labels(document.keywords),
        tags=labels(document.tags),
    )
