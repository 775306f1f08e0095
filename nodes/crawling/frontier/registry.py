"""The crawls that exist, by id and by URL, and whether each is private and isolated."""

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.persistence import Metadata
from nodes.crawling.frontier.rows import Rows
from nodes.crawling.frontier.state import DROPPED, Crawl, CrawlRecord
from nodes.crawling.seed import other_slash
from nodes.crawling.settings import sends_credentials, visibility_of
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidRequest
from rmi.limits import crawls as limits
from rmi.visits import Access


class Registry:
    def __init__(self, rows: Rows, metadata: Metadata, catalog: Catalog) -> None:
        self.crawls: dict[int, Crawl] = {}
        self.purge = False
        """Pages were dropped that must also be erased from every file."""
        self._by_url: dict[str, Crawl] = {}
        self._rows = rows
        self._metadata = metadata
        self._catalog = catalog

    def find(self, *spellings: str) -> Crawl | None:
        """The crawl that starts there. `/docs` and `/docs/` are one crawl when the first redirected to the second."""
        for spelling in spellings:
            if crawl := self._by_url.get(spelling):
                return crawl
            crawl = self._by_url.get(other_slash(spelling))
            if crawl and crawl.record.start in (spelling, f"{spelling}/"):
                return crawl
        return None

    def create(
        self, url: str, settings: CrawlSettings, access: Access, follows: bool = True, words: tuple[str, ...] = ()
    ) -> Crawl:
        if len(self.crawls) >= limits.CRAWLS:
            raise InvalidRequest(f"The cluster has {limits.CRAWLS:,} crawls, which is its limit. Forget some first.")
        self._metadata.last_id += 1
        record = CrawlRecord(
            self._metadata.last_id, url, url, url, settings, access, follows=follows, must_contain=words
        )
        self.add(crawl := Crawl(record, self._rows))
        self.classify(crawl)
        crawl.mark_changed()
        return crawl

    def add(self, crawl: Crawl) -> None:
        self.crawls[crawl.id] = self._by_url[crawl.record.url] = crawl
        self._catalog.load(crawl)

    def remove(self, crawl: Crawl) -> None:
        del self.crawls[crawl.id], self._by_url[crawl.record.url]
        crawl.mark_changed()
        self.purge = True

    def rename(self, crawl: Crawl, url: str) -> None:
        """Does nothing if another crawl has that URL."""
        if url not in self._by_url:
            self._by_url[url] = self._by_url.pop(crawl.record.url)
            crawl.update(url=url)

    def classify(self, crawl: Crawl) -> None:
        """Brings who is shown the crawl's pages in line with its settings.

        A Hacker News crawl is isolated too, as it indexes each story's title with the page. An isolated crawl stays so.
        """
        record = crawl.record
        private, login = visibility_of(record.settings) == "private", sends_credentials(record.settings)
        isolated = record.isolated or private or login or bool(record.must_contain)
        if isolated != record.isolated:
            for url, entry in list(crawl.entries.items()):
                if entry.index and len(self._catalog.owners(crawl, url)) > 1:
                    self._catalog.release(crawl, url, DROPPED)
        if (private, login, isolated) != (record.private, record.login, record.isolated):
            self._catalog.reclassify(crawl, private, login, isolated)
