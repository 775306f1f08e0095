"""Isolates the crawls of data format 1, in which all crawls shared their pages and guests were shown all of them."""

from msgspec import msgpack
from xxhash import xxh3_64_intdigest

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.link_filter import LinkFilter
from nodes.crawling.frontier.registry import Registry
from nodes.crawling.frontier.state import DROPPED, Crawl, UrlEntry
from nodes.crawling.settings import private_if_secret, sends_credentials


def isolate_crawls(registry: Registry, catalog: Catalog, links: LinkFilter, generation: int) -> None:
    """A shared page stays with the crawls that are known to have fetched its text. The others fetch it again.

    In doubt it goes to the crawl with a login, so that guests are never shown what that fetched.
    """

    def fetched_by(crawl: Crawl, url: str) -> bool:
        record, settings, page = crawl.record, crawl.record.settings, catalog.record(crawl, url)
        request = (generation, settings.content, settings.headers, record.must_contain, record.notes.get(url))
        return page is not None and page.request_hash == xxh3_64_intdigest(msgpack.encode(request))

    def needs_isolation(crawl: Crawl) -> bool:
        record = crawl.record
        is_private = sends_credentials(record.settings) or record.settings.visibility == "private"
        return not record.isolated and (is_private or bool(record.must_contain))

    for crawl in registry.crawls.values():
        settings = private_if_secret(crawl.record.url, crawl.record.settings)
        if crawl.record.follows and settings != crawl.record.settings:
            crawl.update(settings=settings)
    for crawl in sorted(
        filter(needs_isolation, registry.crawls.values()), key=lambda crawl: bool(crawl.record.must_contain)
    ):
        for url in [url for url, entry in crawl.entries.items() if entry.index]:
            others = [owner for owner in catalog.owners(crawl, url) if owner is not crawl]
            for loser in [crawl] if any(fetched_by(other, url) for other in others) else others:
                entry = loser.entries[url]
                catalog.release(loser, url, DROPPED)
                links.queue(loser, [url], UrlEntry("queued", entry.depth, entry.found_on))
        registry.classify(crawl)
