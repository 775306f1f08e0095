"""Builds a finished crawl's site map and encodes it as the WebSocket's `done` message, in the web server."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import json, structs

from rmi.contracts import Gateway
from rmi.crawls import CrawledPage, CrawlInfo, PageFeed, PageLinks, edges_between
from rmi.errors import InvalidRequest
from rmi.limits import web as limits

_PAGES_IN_PIECE = 16
_EDGES_IN_PIECE = 2_000


class StoredPages:
    """A crawl's pages with their links, as far as they have been read. It blocks, and is for one thread at a time."""

    def __init__(self, gateway: Gateway, crawl: str) -> None:
        self._gateway = gateway
        self._crawl = crawl
        self._pages: list[CrawledPage] = []
        self._cursor = 0
        self._links = 0

    def read_next(self) -> PageFeed:
        feed = self._gateway.pages(self._crawl, self._cursor)
        if feed.cursor - len(feed.pages) != self._cursor:
            # A recrawl has begun the list anew.
            self._pages, self._links = [], 0
        self._cursor = feed.cursor
        for page in feed.pages:
            # A site's pages repeat the same few URLs, so one string for each makes the map many times smaller.
            for urls in (page.links.internal, page.links.external, page.assets):
                urls[:] = map(sys.intern, urls)
                self._links += len(urls)
        if self._links <= limits.SITE_MAP_LINKS:
            self._pages += feed.pages
        return feed

    def up_to(self, end: int) -> list[CrawledPage]:
        """The pages before the cursor `end`."""
        done = False
        while self._cursor < end and not done and self._links <= limits.SITE_MAP_LINKS:
            done = self.read_next().done
        if self._links > limits.SITE_MAP_LINKS:
            raise InvalidRequest(
                f"The crawl is done, but its site map has over {limits.SITE_MAP_LINKS:,} links, too many to send. "
                f"/api/v1/links/{self._crawl} lists its pages."
            )
        return self._pages


class DoneMessage:
    """Gives the message in pieces, which are encoded as a socket takes them. Whole, it can be gigabytes."""

    def __init__(self, pages: list[CrawledPage], links: bool, crawl: CrawlInfo) -> None:
        """Without `links`, the map is the outline."""
        # A recrawl requests all known pages at once, so any of them may have been the first to answer.
        self._pages = {page.url: page for page in sorted(pages, key=lambda page: page.url != crawl.url)}
        self._outline = None if links else _outline(self._pages)
        self._crawl = crawl

    def __iter__(self) -> Iterator[bytes]:
        pages, outline = self._pages.values(), self._outline
        yield b'{"type":"done","pages":['
        yield from _items(pages if outline is None else map(without_links, pages), _PAGES_IN_PIECE)
        yield b'],"edges":['
        yield from _items(edges_between(self._pages) if outline is None else outline, _EDGES_IN_PIECE)
        yield b'],"crawl":' + json.encode(self._crawl) + b"}"


def without_links(page: CrawledPage) -> CrawledPage:
    return structs.replace(page, links=PageLinks([], []), assets=[])


def _outline(pages: dict[str, CrawledPage]) -> list[tuple[str, str]]:
    """For each page, the one edge by which it is fewest clicks from the first.

    Of parents that are equally near, the one in the closest folder wins, or an index page would take every child.
    """
    unreached = set(pages)
    edges: list[tuple[str, str]] = []
    for root in pages:
        ring = {root: root} if root in unreached else {}
        while ring:
            unreached.difference_update(ring)
            sources, ring = ring, {}
            for source in sources:
                folder = _folder(source)
                for target in pages[source].links.internal:
                    if target in unreached and (
                        target not in ring or _closeness(folder, target) > _closeness(_folder(ring[target]), target)
                    ):
                        ring[target] = source
            edges += ((source, target) for target, source in ring.items())
    return edges


def _folder(url: str) -> str:
    return url[: url.rfind("/") + 1]


def _closeness(folder: str, url: str) -> int:
    return len(folder) if url.startswith(folder) else 0


def _items(items: Iterable[object], step: int) -> Iterator[bytes]:
    """What stands between the brackets of a JSON array, `step` items at a time."""
    rest, comma = iter(items), b""
    while some := list(islice(rest, step)):
        yield comma + json.encode(some)[1:-1]
        comma = b","
