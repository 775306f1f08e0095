"""Crawls a site in this process, for the `links`, `sitemap` and `broken` site tools."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.frontier import CrawlView, Frontier
from nodes.crawling.pipeline.processor import PageProcessor, Processed
from nodes.crawling.policy.next_steps import next_step
from nodes.crawling.seed import Seed
from nodes.crawling.settings import check_settings
from nodes.crawling.urls import parse_typed
from nodes.tools.driver import EntryChanges, drive, track
from nodes.tools.run import Run
from rmi.crawls import CrawledPage, CrawlSettings
from rmi.errors import InvalidRequest, NotFound
from rmi.visits import Task, Visit

_UNLISTED = frozenset({"excluded", "not_included", "trap", "url_too_long"})


def crawl(url: str, settings: CrawlSettings | None = None) -> Run[CrawledPage]:
    """Starts a crawl whose results are the requested URLs, each with its status, title, links and assets."""
    return Walk(url, settings).pages()


def links(url: str, depth: int = 1, settings: CrawlSettings | None = None, *, external: bool = False) -> Run[str]:
    """Starts a crawl whose results are the site's distinct URLs, up to `depth` links from the start.

    Those at that depth are not fetched. With `external`, links that leave the scope are listed too.
    """
    if depth < 0:
        raise InvalidRequest(f"The depth must be 0 or more, not {depth}.")
    walk = Walk(url, replace(settings or CrawlSettings(), depth=max(depth - 1, 0)))
    unlisted = _UNLISTED if external else _UNLISTED | {"scope"}
    listed: set[str] = set()

    async def work(run: Run[str]) -> None:
        def on_change(_: CrawlView, changes: EntryChanges) -> None:
            found = dict.fromkeys(url for entry, urls in changes if entry.reason not in unlisted for url in urls)
            run.add([url for url in found if url not in listed])
            listed.update(found)

        if depth:
            await walk.execute(run, on_change)
        else:
            run.add([parse_typed(url).url])

    return Run(work)


class Walk:
    """One crawl in this process. The constructor checks the URL and the settings, and does not block."""

    def __init__(self, url: str, settings: CrawlSettings | None) -> None:
        self.frontier = Frontier()
        self._typed, self._settings = url, settings or CrawlSettings()
        parse_typed(url)
        check_settings(self._settings)

    def pages(self) -> Run[CrawledPage]:
        async def work(run: Run[CrawledPage]) -> None:
            reported = 0

            def on_change(crawl: CrawlView, _: EntryChanges) -> None:
                nonlocal reported
                run.add([self.frontier.crawled_page(crawl.id, url) for url in crawl.arrivals[reported:]])
                reported = len(crawl.arrivals)

            await self.execute(run, on_change)

        return Run(work)

    def canonical_urls(self) -> list[str]:
        """What a search engine would index: no failure, redirect, duplicate or `noindex` page."""
        return [
            url
            for crawl in self.frontier.crawls.values()
            for url in dict.fromkeys(crawl.arrivals)
            if crawl.entries[url].is_page
        ]

    async def execute(
        self,
        run: Run[Any],
        on_change: Callable[[CrawlView, EntryChanges], None] | None = None,
        inspect: Callable[[Processed], Visit] | None = None,
    ) -> CrawlView:
        """`on_change` is first called once the start URL has yielded a page. If it yields none, raises NotFound."""
        crawl = self.frontier.start(Seed.of(self._typed, self._settings))
        unreported: EntryChanges = []
        begun = False

        async def step(task: Task) -> Visit:
            processed = await processor.visit(task)
            return inspect(processed) if inspect else processed.visit

        def on_changes(changes: EntryChanges) -> None:
            nonlocal begun, unreported
            track(run, [crawl])
            unreported += changes
            if not begun and (begun := _has_begun(crawl)):
                # A guessed https URL that was replaced by http is no longer among the entries.
                unreported = [(entry, urls) for entry, urls in unreported if urls[0] in crawl.entries]
            if begun:
                if on_change:
                    on_change(crawl, unreported)
                unreported = []

        async with Fetcher() as fetcher, PageProcessor(fetcher, read_text=False, inspect=bool(inspect)) as processor:
            await drive(self.frontier, crawl, step, on_changes)
        if failure := next((entry for entry in crawl.entries.values() if entry.reason == "login"), None):
            raise NotFound(f"The site could not be read to its end. {failure.detail}")
        start = crawl.destination(crawl.record.url)[1]
        if crawl.pages:
            run.note = self.frontier.summary(crawl.id).note
        else:
            run.note = f"Links may be missing. {start.detail}" if start.reason == "javascript" else None
        return crawl


def _has_begun(crawl: CrawlView) -> bool:
    start = crawl.record.url
    end, entry = crawl.destination(start)
    if entry.state == "queued":
        return False
    if entry.index and entry.state != "redirected":
        return True
    if entry.reason == "scope":
        raise NotFound(f"{start} redirects to {end}, which is another site. Name that URL to go there.")
    raise NotFound(f"Cannot read {end}: {entry.detail} {next_step(entry.reason, False, crawl.id)}".strip())
