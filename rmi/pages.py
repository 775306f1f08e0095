"""Pages as no engine in particular holds them: the stream behind indexing, snapshots, export and import."""

from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct
from xxhash import xxh3_64_intdigest

DocumentType = Literal["html", "pdf", "text", "markdown"]


def page_id(url: str) -> int:
    """63 bits that every node derives alike, so that nobody hands out ids. Stored: it must never change."""
    return xxh3_64_intdigest(url.encode()) >> 1


def partition_of(url: str, partitions: int) -> int:
    return page_id(url) % partitions


class Document(Struct, frozen=True, omit_defaults=True):
    """What a page says. No string holds a control character other than the line feeds of `text`."""

    title: str
    text: str
    """The main content, headings included, one block to a line."""
    type: DocumentType = "html"
    language: str = ""
    """The primary subtag that the page declares, in lower case."""
    headings: list[str] = []
    terms: list[str] = []
    """What the page defines: `dt`, `dfn` and the like."""
    ids: list[str] = []
    """Element ids within the main content."""
    anchors: list[tuple[int, str]] = []
    """Where sections begin: a character offset into `text` and the URL fragment that leads there, ascending."""


class StoredPage(Struct, frozen=True, omit_defaults=True):
    """An indexed page, or another name for one."""

    url: str
    document: Document | None = None
    """None for an alias, and for a page whose text another partition holds."""
    links: list[str] = []
    """Distinct, and never the page's own URL."""
    link_texts: list[tuple[str, str]] = []
    """Distinct pairs of a target among `links` and the text of a link to it in the main content."""
    alias_of: str | None = None
    """This URL redirects to that one or repeats it, and links to this one count for that one."""


class Parcel(Struct, frozen=True, array_like=True):
    """Pages made ready for the barrels. The gateway passes it on unopened."""

    links: bytes
    """For every barrel: each holds the whole link graph."""
    texts: list[bytes]
    """One for each partition."""


class PageChunk(Struct, frozen=True):
    """A bounded run of a barrel's pages, in order of id."""

    pages: list[StoredPage]
    after: int | None
    """Pass it to read on. None at the end."""


def every_chunk(read: Callable[[int], PageChunk]) -> Iterator[PageChunk]:
    """Reads a page stream from its beginning to its end."""
    after: int | None = -1
    while after is not None:
        chunk = read(after)
        yield chunk
        after = chunk.after
