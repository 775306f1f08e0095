"""The pane that shows a crawl's pages as a tree of folders."""

import asyncio
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence, Set
from typing import NamedTuple
from urllib.parse import unquote

from textual import work
from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.crawls.pane import CrawlPane
from googol_tui.console.widgets.rows import has_words
from rmi.crawls import CrawlInfo
from rmi.errors import GoogolError
from rmi.limits import console as limits
from rmi.sizes import counted

_SETTLE_SECONDS = 0.05
_REFRESH_SECONDS = 2.0


class Branch(NamedTuple):
    url: str
    name: str
    depth: int
    pages: int
    """The number of pages in a folder; 0 for a page."""
    is_open: bool = False


def branches(urls: list[str], toggled: Set[str], words: str = "") -> list[Branch]:
    """The visible rows for those of the sorted URLs that have the words.

    A folder starts open if it is its parent's only child, or if there are words; `toggled` flips it.
    """
    urls = [url for url in urls if has_words(unquote(url), words)] if words else urls

    def below(prefix: str, start: int, stop: int, depth: int) -> Iterator[Branch]:
        pages = []
        at = start
        while at < stop:
            url = urls[at]
            path = url.partition("?")[0]
            slash = path.find("/", len(prefix) or path.find("://") + 3)
            if slash < 0:
                pages.append(Branch(url, unquote(url[len(prefix) :]) or "./", depth, 0))
                at += 1
                continue
            folder = url[: slash + 1]
            end = bisect_left(urls, folder + "\U0010ffff", at, stop)
            is_open = (bool(words) or end - at == stop - start) != (folder in toggled)
            yield Branch(folder, unquote(folder[len(prefix) :]), depth, end - at, is_open)
            if is_open:
                yield from below(folder, at, end, depth + 1)
            at = end
        yield from pages

    return list(below("", 0, len(urls), 0))


class SiteTree(CrawlPane[Branch]):
    def on_mount(self) -> None:
        self._urls: list[str] = []
        self._toggled: set[str] = set()
        self._loading = False

    def changed(self, crawl: CrawlInfo, before: CrawlInfo | None) -> None:
        if not before:
            self._urls, self._toggled, self._loading = [], set(), False
            self.show_hint(theme.hint("Loading…"))
        if crawl.indexed > limits.LIVE_TREE_PAGES:
            if not self.rows and not self._loading:
                self.show_hint(theme.hint(f"Press `t` to draw {counted(crawl.indexed, 'page')}."))
        elif not self._loading:
            self.load()

    def load(self) -> None:
        self._loading = True
        self._load()

    @work(exclusive=True, group="load")
    async def _load(self) -> None:
        await asyncio.sleep(_SETTLE_SECONDS)
        while crawl := self.crawl:
            try:
                self._urls = await self.remote.call(self._sorted_urls, crawl.id)
            except GoogolError as error:
                self.show_hint(theme.hint(str(error), error=True))
                break
            self._redraw()
            await asyncio.sleep(_REFRESH_SECONDS)
            if self.crawl == crawl or crawl.indexed > limits.LIVE_TREE_PAGES:
                break
        self._loading = False

    def _sorted_urls(self, crawl: int) -> list[str]:
        return sorted(self.remote.gateway.crawl_urls(str(crawl)))

    @work(exclusive=True, group="draw")
    async def _redraw(self) -> None:
        rows = await self.remote.call(branches, self._urls, frozenset(self._toggled), self.filter)
        self.border_subtitle = counted(len(self._urls), "page")
        self.show(rows, theme.hint("No page is indexed yet."))

    def filter_changed(self) -> None:
        self._toggled = set()
        self._redraw()

    def filtered(self, rows: Sequence[Branch]) -> Sequence[Branch]:
        return rows  # `branches` filters the URLs, so that pages in closed folders are found too.

    def action_choose(self) -> None:
        if (row := self.current) and row.pages:
            self._toggled ^= {row.url}
            self._redraw()
        else:
            super().action_choose()

    def draw(self, row: Branch, line: int, width: int) -> Content:
        indent = "  " * row.depth
        if not row.pages:
            return theme.text(f"{indent}  {row.name}")
        folder = theme.text(f"{indent}{'▾' if row.is_open else '▸'} {row.name}", theme.TITLE)
        return theme.justified(folder, theme.text(f"{row.pages:,}", theme.MUTED), width)

    def identity(self, row: Branch) -> Hashable:
        return row.url, bool(row.pages)

    def url_of(self, row: Branch) -> str:
        return row.url
