"""What the panes below the list of crawls have in common."""

from googol_tui.console.remote import Remote
from googol_tui.console.widgets.rows import Row
from googol_tui.console.widgets.url_rows import UrlRows
from rmi.crawls import CrawlInfo


class CrawlPane(UrlRows[Row]):
    """Shows one side of the chosen crawl, and asks the gateway nothing while it is out of sight."""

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
        """`before` is None when the pane did not show this crawl a moment ago."""
        raise NotImplementedError

    def relative(self, url: str) -> str:
        """A URL without the origin that it shares with the crawl."""
        origin = "/".join(self.crawl.url.split("/")[:3]) if self.crawl else ""
        return url.removeprefix(origin) if url.startswith(f"{origin}/") else url
