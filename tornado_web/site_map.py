"""Builds a finished crawl's site map and encodes it as the WebSocket's `done` message, in the web server."""

import sys
from collections.abc import Iterator, Sequence

from msgspec import json, structs

from rmi.contracts import Gateway
from rmi.crawls import CrawledPage, CrawlInfo, PageFeed, PageLinks, SiteMap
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

    def site_map(self, end: int, links: bool, start: str) -> SiteMap:
        """The map of the pages before the cursor `end`, with `start` first; without `links`, its outline."""
        done = False
        while self._cursor < end and not done and self._links <= limits.SITE_MAP_LINKS:
            done = self.read_next().done
        if self._links > limits.SITE_MAP_LINKS:
            raise InvalidRequest(
                f"The crawl is done, but its site map has over {limits.SITE_MAP_LINKS:,} links, too many to send. "
                f"/api/v1/links/{self._crawl} lists its pages."
            )
        # A recrawl requests all known pages at once, so any of them may have been the first to answer.
        pages = sorted(self._pages, key=lambda page: page.url != start)
        return SiteMap.of(pages) if links else _outline(pages)


def without_links(page: CrawledPage) -> CrawledPage:
    return structs.replace(page, links=PageLinks([], []), assets=[])


def _outline(crawled: list[CrawledPage]) -> SiteMap:
    """The pages without their links, and for each the one edge by which it is fewest clicks from the start.

    Of parents that are equally near, the one in the closest folder wins, or an index page would take every child.
    """
    pages = {page.url: page for page in crawled}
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
    return SiteMap(list(map(without_links, pages.values())), edges)


def _folder(url: str) -> str:
    return url[: url.rfind("/") + 1]


def _closeness(folder: str, url: str) -> int:
    return len(folder) if url.startswith(folder) else 0


def done_message(site_map: SiteMap, crawl: CrawlInfo) -> bytes:
    """Encodes piece by piece, because one large call would keep the GIL from the event loop."""
    pieces, size = [], 0
    for piece in _pieces(site_map, crawl):
        pieces.append(piece)
        size += len(piece)
        if size > limits.SITE_MAP_BYTES:
            raise InvalidRequest(
                f"The crawl is done, but its site map is over {limits.SITE_MAP_BYTES:,} bytes, too large to send. "
                f'With "links": false it is smaller, and /api/v1/links/{crawl.id} lists its pages.'
            )
    return b"".join(pieces)


def _pieces(site_map: SiteMap, crawl: CrawlInfo) -> Iterator[bytes]:
    yield b'{"type":"done","pages":['
    yield from _items(site_map.pages, _PAGES_IN_PIECE)
    yield b'],"edges":['
    yield from _items(site_map.edges, _EDGES_IN_PIECE)
    yield b'],"crawl":' + json.encode(crawl) + b"}"


def _items(items: Sequence[object], step: int) -> Iterator[bytes]:
    for start in range(0, len(items), step):
        yield (b"," if start else b"") + json.encode(items[start : start + step])[1:-1]
