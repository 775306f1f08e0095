"""Pages as no engine in particular holds them: the stream behind indexing, snapshots, export and import."""

from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from rmi.documents import Document
from rmi.vectors import PageVectors

Audience = Literal["everyone", "guests", "readers", "nobody"]
"""Who is shown one variant of a URL. Guests have no token; readers have one, or the cluster key.

Crawls that may see different text at one URL, such as one with a login and one without, each store their own variant
of it. The gateway sets the audiences so that a guest or a reader is shown at most one variant of each URL.
"""


def is_public(audience: Audience) -> bool:
    return audience in ("everyone", "guests")


def page_id(url: str) -> int:
    """63 bits that every node derives alike, so that nobody hands out ids. Stored: it must never change."""
    return xxh3_64_intdigest(url.encode()) >> 1


def partition_of(url: str, partitions: int) -> int:
    return page_id(url) % partitions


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
    variant: int = 0
    """Tells apart the stored variants of one URL. The index is keyed by URL and variant."""
    audience: Audience = "everyone"
    vectors: PageVectors | None = None
    """For replicas and backups. An export leaves them out."""


class PackedPage(Struct, frozen=True, array_like=True, gc=False):
    """One page, analysed and encoded for the barrels. The gateway stores and forwards it without decoding it."""

    links: bytes
    """For every barrel, since each has the whole link graph."""
    text: bytes
    """For the barrels of the page's own partition. The others get it empty."""


class PageChunk(Struct, frozen=True):
    """A bounded run of a barrel's pages, in order of id. All variants of a URL are in the same chunk."""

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
