"""Pages that the frontier did not fetch: those that are imported, and those that a barrel has after a restore."""

from collections.abc import Callable

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.index_changes import Variant, variants_of
from nodes.crawling.frontier.link_filter import LinkFilter
from nodes.crawling.frontier.registry import Registry
from nodes.crawling.frontier.state import DROPPED, Crawl, IndexStatus, UrlEntry
from nodes.crawling.policy.mass_change import excerpt
from nodes.crawling.urls import origin_of
from rmi.crawls import CrawlSettings
from rmi.pages import PackedPage, StoredPage, is_public
from rmi.visits import Access, Fetched


class ExternalPages:
    def __init__(self, registry: Registry, catalog: Catalog, links: LinkFilter) -> None:
        self._registry = registry
        self._catalog = catalog
        self._links = links

    def adopt(self, page: StoredPage, text: PackedPage | None) -> Crawl:
        url, catalog = page.url, self._catalog
        crawl = self._owner_for(url, private=not is_public(page.audience))
        if page.alias_of:
            entry = UrlEntry("redirected", 0, None, "redirect", requested=True)
            catalog.own(crawl, url, entry, IndexStatus("redirect", target=page.alias_of))
            catalog.put_record(crawl, url, None)
        elif page.document and text:
            status = catalog.own(crawl, url, UrlEntry("indexed", 0, status=200, requested=True), IndexStatus("page"))
            title, sample = page.document.title, excerpt(page.document.title, page.document.text)
            fetched = Fetched(200, title, page.links, [], [], 0, excerpt=sample, text_length=len(page.document.text))
            catalog.put_record(crawl, url, catalog.new_record(crawl, url, fetched))
            catalog.changes.put_text(url, status.variant, text)
        return crawl

    def reconcile(self, page: StoredPage, only_replica: bool) -> bool:
        """A page that the barrel hides from guests is never taken for a public one.

        It may be a private crawl's text, stored under the same variant number at another time.
        """
        catalog, url = self._catalog, page.url
        expected = variants_of(url, catalog.all_owners(url)).get(page.variant)
        if (
            expected
            and not expected.alias_of
            and (page.alias_of or is_public(expected.audience) > is_public(page.audience))
        ):
            if only_replica:
                self._restore(url, lambda _, variant: variant == page.variant)
            return False
        catalog.changes.touch(url)[page.variant] = Variant(page.audience, page.alias_of)
        return expected is not None

    def restore_missing(self, is_missing: Callable[[str, int], bool]) -> None:
        for url in list(self._catalog):
            self._restore(url, is_missing)

    def _restore(self, url: str, is_missing: Callable[[str, int], bool]) -> None:
        """Writes a missing alias again, and queues a missing page."""
        for crawl in self._catalog.all_owners(url):
            entry = crawl.entries[url]
            if not entry.index or not is_missing(url, entry.index.variant):
                continue
            if entry.is_page:
                self._catalog.release(crawl, url, DROPPED)
                self._links.queue(crawl, [url], UrlEntry("queued", entry.depth, entry.found_on))
            else:
                self._catalog.changes.touch(url).pop(entry.index.variant, None)

    def _owner_for(self, url: str, private: bool) -> Crawl:
        """A public crawl that owns the URL, or else one that is named for its site.

        Private pages get a crawl that no seed can name, so that no change of settings can make them public.
        """
        site = f"{origin_of(url)}/"
        label = f"{site}#private" if private else site
        candidates = [*(() if private else self._catalog.all_owners(url)), self._registry.find(label)]
        crawl = next((crawl for crawl in candidates if crawl and crawl.record.private == private), None)
        if crawl is None and candidates[-1]:
            label = f"{site}#imported"
            crawl = self._registry.find(label)
        if crawl is None:
            settings = CrawlSettings(scope="host", visibility="private" if private else None)
            crawl = self._registry.create(label, settings, Access(), follows=False)
        if crawl.record.try_http:
            # Falling back to http would empty the crawl.
            crawl.update(try_http=False)
        return crawl
