"""The base class of the panes below the list of crawls."""

from googol_tui.console.remote import Remote
from googol_tui.console.widgets.rows import Row
from googol_tui.console.widgets.url_rows import UrlRows
from rmi.crawls import CrawlInfo


class CrawlPane(UrlRows[Row]):
    """Shows one aspect of the selected crawl. While hidden, it makes no calls to the gateway."""

    def __init__(self, remote: Remote, *, id: str) -> None:
        super().__init__(id=id)
        self.remote = remote
        self.crawl: CrawlInfo | None = None

    def follow(self, crawl: CrawlInfo | None) -> None:
        before, self.crawl = self.crawl, crawl
        if not crawl or not before or crawl.id != before.id:
            self.workers.cancel_node(self)
            before = None
        if crawl and crawl != before:
            self.changed(crawl, before)

    def changed(self, crawl: CrawlInfo, before: CrawlInfo | None) -> None:
        """`before` is None when the pane has just switched to this crawl."""
        raise NotImplementedError

    def relative(self, url: str) -> str:
        return relative_url(url, self.crawl.url) if self.crawl else url


def relative_url(url: str, start: str) -> str:
    """A URL without the origin that it shares with the crawl's start URL."""
    origin = "/".join(start.split("/")[:3])
    return url.removeprefix(origin) if url.startswith(f"{origin}/") else url
