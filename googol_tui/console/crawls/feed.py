"""The live feed pane: a crawl's pages as they are fetched, newest first."""

import asyncio
from collections.abc import Hashable

from textual import work
from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.crawls.pane import CrawlPane
from rmi.crawls import CrawledPage, CrawlInfo, outcome_label
from rmi.errors import GoogolError
from rmi.limits import console as limits

_SETTLE_SECONDS = 0.05
_REDRAW_SECONDS = 0.25


class Feed(CrawlPane[CrawledPage]):
    _outcome_columns = 0

    def changed(self, crawl: CrawlInfo, before: CrawlInfo | None) -> None:
        if not before:
            self.show_hint(theme.hint("Waiting for the first page…"))
        if not before or before.state == "done" or crawl.visited < before.visited:
            self._follow(str(crawl.id))

    @work(exclusive=True)
    async def _follow(self, crawl: str) -> None:
        await asyncio.sleep(_SETTLE_SECONDS)
        cursor = -limits.FEED_PAGES
        while True:
            try:
                feed = await self.remote.call(self.remote.gateway.pages, crawl, cursor, links=False)
            except GoogolError as error:
                self.show_hint(theme.hint(str(error), error=True))
                self.crawl = None
                return
            pages = [*reversed(feed.pages), *(self.all_rows if cursor >= 0 else ())][: limits.FEED_PAGES]
            nothing = "No page was fetched. Press `x` to see why." if feed.done else "Waiting for the first page…"
            self._outcome_columns = 2 + max((len(outcome_label(page.state, page.reason)) for page in pages), default=0)
            # On the first row the cursor follows the newest page. Elsewhere it stays on its page.
            self.show(pages, theme.hint(nothing), keep=self.cursor > 0)
            if feed.done:
                return
            fell_behind = cursor >= 0 and len(feed.pages) >= limits.FEED_PAGES
            cursor = -limits.FEED_PAGES if fell_behind else feed.cursor
            await asyncio.sleep(_REDRAW_SECONDS)

    def draw(self, row: CrawledPage, line: int, width: int) -> Content:
        outcome = theme.state(row.state, outcome_label(row.state, row.reason))
        room = (width - self._outcome_columns - 4) // 2
        path = theme.text(self.relative(row.url), theme.MUTED)
        if row.title:
            path = path.truncate(room, ellipsis=True, pad=True) + "  " + theme.text(row.title)
        return outcome.truncate(self._outcome_columns + 2, pad=True) + path

    def text_of(self, row: CrawledPage) -> str:
        return f"{outcome_label(row.state, row.reason)} {self.relative(row.url)} {row.title}"

    def identity(self, row: CrawledPage) -> Hashable:
        return row.url

    def url_of(self, row: CrawledPage) -> str:
        return row.url
