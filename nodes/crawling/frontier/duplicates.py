"""Folds pages with the same fingerprint, or a canonical URL, into one result.

A page is only ever folded into one that is indexed, so one result always remains.
"""

from urllib.parse import urlsplit

from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.link_filter import LinkFilter
from nodes.crawling.frontier.state import Crawl, IndexStatus, UrlEntry
from nodes.crawling.policy.canonical import is_copy
from nodes.crawling.urls import origin_of
from rmi.visits import Fetched


class Duplicates:
    def __init__(self, catalog: Catalog, links: LinkFilter) -> None:
        self._catalog = catalog
        self._links = links

    def classify(self, crawl: Crawl, url: str, page: Fetched) -> IndexStatus:
        """Of equal pages the original is the one that declares no other canonical URL, is shallowest and shortest."""
        catalog, canonical = self._catalog, trusted_canonical(crawl, url, page)
        declared = catalog.resolve(crawl, canonical) if canonical else url
        if declared != url and catalog.is_page(crawl, declared) and self._is_copy(crawl, url, page, declared):
            return IndexStatus("duplicate", page.fingerprint, declared)
        twin = catalog.with_fingerprint(crawl, page.fingerprint)
        if twin and twin != url:
            entry, status = crawl.entries.get(twin), catalog.status(crawl, twin)
            assert status is not None
            rank = (canonical is not None, crawl.entries[url].depth, len(url), url)
            if entry is None or (status.target is not None, entry.depth, len(twin), twin) < rank:
                return IndexStatus("duplicate", page.fingerprint, twin)
        return IndexStatus("page", page.fingerprint, canonical)

    def _is_copy(self, crawl: Crawl, url: str, page: Fetched, canonical: str) -> bool:
        original = self._catalog.record(crawl, canonical)
        return original is None or is_copy(url, page, canonical, original.page)

    def fold(self, crawl: Crawl, url: str, original: str) -> None:
        """Makes an indexed page a duplicate of a better one that has just been fetched, unless its text is its own."""
        if (record := self._catalog.record(crawl, url)) and not self._is_copy(crawl, url, record.page, original):
            return
        owners = self._catalog.owners(crawl, url)
        # The other owners copy this one's entry, so it should be one that is not queued.
        owner = min(owners, key=lambda owner: owner.entries[url].state == "queued")
        entry = owner.entries[url]
        assert entry.index is not None
        status = IndexStatus("duplicate", entry.index.fingerprint, original)
        if entry.state != "queued" and not entry.pending:
            entry = replace(entry, state="duplicate", reason="duplicate", detail="", transient=False)
        self._catalog.own(owner, url, entry, status)
        for owner in owners:
            self.own_original(owner, url)

    def own_original(self, crawl: Crawl, duplicate: str) -> None:
        """The owner of a duplicate also owns the original, so that its text stays when another crawl is forgotten."""
        original = self._catalog.resolve(crawl, duplicate)
        status, entry = self._catalog.status(crawl, original), crawl.entries.get(original)
        if status is None or status.role != "page" or (entry and entry.index):
            return
        found = UrlEntry("queued", crawl.entries[duplicate].depth, duplicate)
        self._links.offer(crawl, [original], found)
        entry = crawl.entries.get(original, found)
        self._catalog.own(
            crawl, original, entry if entry.state == "queued" else replace(found, state="indexed"), status
        )

    def requeue_orphans(self) -> None:
        catalog = self._catalog
        while catalog.orphans:
            crawl, url = catalog.orphans.pop()
            if record := catalog.record(crawl, url):
                catalog.put_record(crawl, url, replace(record, etag=None, modified=None))
            for owner in catalog.owners(crawl, url):
                if owner.entries[url].state != "queued":
                    self._links.requeue(owner, url)


def trusted_canonical(crawl: Crawl, url: str, page: Fetched) -> str | None:
    """Templates that give every page the home page as its canonical URL would fold a whole site into one result."""
    declared = page.canonical
    if declared is None or not crawl.record.follows or crawl.scope.refusal(declared):
        return None
    path, own_path = urlsplit(declared).path, urlsplit(url).path
    is_home = declared in (crawl.record.start, f"{origin_of(declared)}/")
    same_place = own_path.rstrip("/") == path.rstrip("/") or own_path.startswith(f"{path}index.")
    return None if is_home and not same_place else declared
