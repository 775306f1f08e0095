"""A finished crawl's site map, read from the gateway and written as the `done` message."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import json, structs

from rmi.contracts import Gateway
from rmi.crawls import CrawledPage, CrawlInfo, PageLinks, SiteMap
from rmi.errors import InvalidRequest
from rmi.limits import web as limits

_PAGES_IN_PIECE = 16
_EDGES_IN_PIECE = 2_000


def read_site_map(gateway: Gateway, crawl: str, end: int, links: bool) -> SiteMap:
    """The map of the pages before the cursor `end`; without `links`, its outline. Blocks."""
    site_map = SiteMap.of(_stored_pages(gateway, crawl, end))
    return site_map if links else outline(site_map)


def _stored_pages(gateway: Gateway, crawl: str, end: int) -> Iterator[CrawledPage]:
    cursor, held, done = 0, 0, False
    while cursor < end and not done:
        feed = gateway.pages(crawl, cursor)
        cursor, done = feed.cursor, feed.done
        for page in feed.pages:
            # A site's pages repeat the same few URLs, so one string for each makes the map many times smaller.
            for urls in (page.links.internal, page.links.external, page.assets):
                urls[:] = map(sys.intern, urls)
                held += len(urls)
            yield page
        if held > limits.SITE_MAP_LINKS:
            raise InvalidRequest(
                f"The crawl is done, but its site map has over {limits.SITE_MAP_LINKS:,} links, too many to send. "
                f"/api/v1/links/{crawl} lists its pages."
            )


def outline(site_map: SiteMap) -> SiteMap:
    """The pages without their links, and for each the one edge by which it is fewest clicks from the start.

    Of parents that are equally near, the one in the closest folder wins, or an index page would take every child.
    """
    targets = defaultdict(list)
    for source, target in site_map.edges:
        targets[source].append(target)
    reached: set[str] = set()
    edges: list[tuple[str, str]] = []
    for root in site_map.pages:
        ring = {} if root.url in reached else {root.url: root.url}
        while ring:
            reached.update(ring)
            sources, ring = ring, {}
            for source in sources:
                folder = _folder(source)
                for target in targets[source]:
                    if target not in reached and (
                        target not in ring or _closeness(folder, target) > _closeness(_folder(ring[target]), target)
                    ):
                        ring[target] = source
            edges += ((source, target) for target, source in ring.items())
    return SiteMap([structs.replace(page, links=PageLinks([], []), assets=[]) for page in site_map.pages], edges)


def _folder(url: str) -> str:
    return url[: url.rfind("/") + 1]


def _closeness(folder: str, url: str) -> int:
    return len(folder) if url.startswith(folder) else 0


def done_pieces(site_map: SiteMap, crawl: CrawlInfo) -> Iterator[bytes]:
    """One JSON document in small pieces: whole, a large site's would stall the loop and be copied for each socket."""
    yield b'{"type":"done","pages":['
    yield from _items(site_map.pages, _PAGES_IN_PIECE)
    yield b'],"edges":['
    yield from _items(site_map.edges, _EDGES_IN_PIECE)
    yield b'],"crawl":' + json.encode(crawl) + b"}"


def _items(items: Sequence[object], step: int) -> Iterator[bytes]:
    for start in range(0, len(items), step):
        yield (b"," if start else b"") + json.encode(items[start : start + step])[1:-1]
