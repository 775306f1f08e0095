"""A crawl's life: its start, its rounds and their ends, pausing and forgetting."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog, Record
from nodes.crawling.frontier.explain import destination
from nodes.crawling.frontier.link_filter import Admission
from nodes.crawling.frontier.outcomes import Filing
from nodes.crawling.frontier.queues import Frontier
from nodes.crawling.frontier.state import Brief, Crawl, Entry, Holding
from nodes.crawling.frontier.tasks import Dispatch, past_max_pages
from nodes.crawling.policy.robots import Robots
from nodes.crawling.seed import Seed, other_slash, over_http
from nodes.crawling.urls import host_of, normalize, origin_of
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidRequest
from rmi.limits import crawls as limits
from rmi.pages import StoredPage
from rmi.visits import Access, Fetched, SitemapFile

_START = Entry("queued", 0)
# These were refused for the way that led to them, which a new round cannot judge from the URL alone.
_NOT_REVISITED = frozenset({"trap", "nofollow"})


class Rounds:
    def __init__(
        self, frontier: Frontier, catalog: Catalog, admission: Admission, filing: Filing, dispatch: Dispatch
    ) -> None:
        self.crawls: dict[int, Crawl] = {}
        self.last_id = 0
        self._by_url: dict[str, Crawl] = {}
        self._frontier = frontier
        self._catalog = catalog
        self._admission = admission
        self._filing = filing
        self._dispatch = dispatch

    def by_url(self, *spellings: str) -> Crawl | None:
        """The crawl that starts there. `/docs` and `/docs/` are one crawl when the first redirected to the second."""
        for spelling in spellings:
            if crawl := self._by_url.get(spelling):
                return crawl
            crawl = self._by_url.get(other_slash(spelling))
            if crawl and crawl.brief.start in (spelling, f"{spelling}/"):
                return crawl
        return None

    def start(self, order: Seed) -> Crawl:
        """Joins a crawl that exists, and goes over it again only with new settings or when it has nothing."""
        crawl = self.by_url(*order.spellings)
        if crawl is None:
            crawl = self._create(order.url, order.settings, order.access)
            # Whoever can block https must not be handed a login in the clear.
            crawl.brief.try_http = order.try_http and not order.access.headers
            self._admission.queue(crawl, [order.url], _START)
            return crawl
        brief = crawl.brief
        if not brief.follows or (
            order.settings != brief.settings and (order.whole or order.settings != CrawlSettings())
        ):
            brief.follows, brief.settings = True, order.settings
            brief.access = replace(order.access, origin=brief.access.origin or order.access.origin)
            self.recrawl(crawl)
        elif brief.ended_at is not None and not crawl.pages:
            brief.access = replace(brief.access, networks=(*{*brief.access.networks, *order.access.networks},))
            self.recrawl(crawl)
        return crawl

    def pick(
        self, label: str, notes: dict[str, str], settings: CrawlSettings, access: Access, words: tuple[str, ...] = ()
    ) -> Crawl:
        """A crawl of just these URLs and their redirects. Picking again adds to them, and retries what was left out."""
        crawl = self._by_url.get(label) or self._create(label, settings, access, follows=False)
        brief = crawl.brief
        brief.settings, brief.access, brief.must_contain = settings, access, words
        brief.notes.update((url, note) for url, note in notes.items() if note)
        for url in notes.keys() & crawl.entries.keys():
            end, entry = destination(crawl, url)
            if entry.state in ("skipped", "failed"):
                self._admission.requeue(crawl, end)
        self._admission.offer(crawl, list(notes), _START)
        self.review([crawl])
        return crawl

    def adopt(self, page: StoredPage) -> Crawl:
        """Takes in a page or an alias that was not fetched, under a crawl named for its site."""
        url = page.url
        holders = self._catalog.holders(url)
        site = f"{origin_of(url)}/"
        crawl = holders[0] if holders else self._by_url.get(site)
        crawl = crawl or self._create(site, CrawlSettings(scope="host"), Access(), follows=False)
        # Falling back to http empties a crawl.
        crawl.brief.try_http = False
        if page.alias_of:
            holding = Holding("redirect", target=page.alias_of)
            self._catalog.hold(crawl, url, Entry("redirected", 0, None, "redirect", requested=True, holding=holding))
            self._catalog.put_record(url, None)
        elif page.document:
            self._catalog.hold(crawl, url, Entry("indexed", 0, status=200, requested=True, holding=Holding("page")))
            self._catalog.put_record(url, Record.of(Fetched(200, page.document.title, page.links, [], [], 0), 0))
            self._catalog.keep(url)
        return crawl

    def restore(self, crawl: Crawl) -> None:
        """Takes in a crawl that was read from disk, and goes on with it."""
        self._list(crawl)
        self._catalog.restore(crawl)
        if crawl.brief.ended_at is not None:
            return
        push, number = self._frontier.push, crawl.id
        for url, entry in crawl.entries.items():
            if entry.state == "queued":
                push(number, url, entry.depth)
        if crawl.brief.follows:
            self._dispatch.add_chore(crawl, f"{origin_of(crawl.brief.start)}/robots.txt", "robots")

    def recrawl(self, crawl: Crawl) -> None:
        """Begins a round that checks every URL which the crawl knows, under its settings as they are now."""
        brief = crawl.brief
        brief.round += 1
        brief.paused = False
        self._frontier.drop(crawl.id)
        crawl.begin_round()
        crawl.rescope(brief.scope_base)
        self._catalog.touched.add(crawl)
        room = brief.settings.max_pages or limits.CRAWL_URLS
        for url, entry in list(crawl.entries.items()):
            if entry.reason in _NOT_REVISITED:
                continue
            refusal = None if url == brief.url else self._admission.refusal(crawl, url, entry.depth)
            if not refusal and entry.holding and entry.holding.role == "page":
                room -= 1
                refusal = past_max_pages(crawl) if room < 0 else None
            if refusal:
                self._filing.skipped(crawl, url, refusal)
            else:
                self._admission.requeue(crawl, url)
        if brief.follows:
            self._admission.offer(crawl, [brief.url], _START)
        self.review([crawl])

    def start_over(self) -> None:
        """The index was lost, so every crawl reads all its pages again: a paused one when it is resumed."""
        self._dispatch.generation += 1
        self._catalog.restate_aliases()
        for crawl in self.crawls.values():
            paused = crawl.brief.paused
            self.recrawl(crawl)
            self.pause(crawl, paused)

    def pause(self, crawl: Crawl, paused: bool) -> None:
        crawl.brief.paused = paused
        self._catalog.touched.add(crawl)
        self._frontier.unpark(self._frontier.lanes(crawl.id))

    def forget(self, crawl: Crawl) -> None:
        del self.crawls[crawl.id], self._by_url[crawl.brief.url]
        self._frontier.drop(crawl.id)
        for url, entry in crawl.entries.items():
            if entry.holding:
                self._catalog.release(crawl, url, None)
        self._catalog.touched.add(crawl)
        self.review([])

    def fall_back_to_http(self, crawl: Crawl) -> None:
        brief = crawl.brief
        url = over_http(brief.url)
        brief.try_http = False
        if url not in self._by_url:
            self._by_url[url] = self._by_url.pop(brief.url)
            brief.url = url
        brief.start = url
        brief.access = replace(brief.access, origin=origin_of(url))
        brief.round += 1
        self._frontier.drop(crawl.id)
        crawl.rescope(url)
        crawl.entries.clear()
        crawl.counts.clear()
        self._admission.queue(crawl, [url], _START)

    def read_sitemap(self, crawl: Crawl, url: str, sitemap: SitemapFile) -> None:
        """A site's sitemap lists all its folders, so what lies outside the scope is not even noted."""
        inside = [page for page in dict.fromkeys(sitemap.pages) if not crawl.scope.refusal(page)]
        self._admission.offer(crawl, inside, Entry("queued", 1, url))
        self._dispatch.add_sitemaps(crawl, [more for more in sitemap.sitemaps if host_of(more) == host_of(url)])

    def review(self, crawls: Iterable[Crawl]) -> None:
        """Does what follows from the latest news of these crawls, and ends those that have nothing left."""
        self._filing.reread_orphans()
        for crawl in crawls:
            if crawl.brief.settings.max_pages is not None:
                self._frontier.unpark(self._frontier.lanes(crawl.id))
            if crawl.queued or crawl.chores or crawl.brief.ended_at is not None:
                continue
            self._filing.settle_doubts(crawl)
            if crawl.sitemaps is None and not crawl.queued:
                self._look_for_sitemaps(crawl)
            if not crawl.chores and not crawl.queued:
                crawl.brief.ended_at = time.time()
                crawl.robots.clear()
                self._catalog.touched.add(crawl)

    def _look_for_sitemaps(self, crawl: Crawl) -> None:
        """Sitemaps come after the links, which know the scope and the depths better. --depth counts links alone."""
        crawl.sitemaps = set()
        brief, settings = crawl.brief, crawl.brief.settings
        if not brief.follows or settings.depth is not None or crawl.pages >= (settings.max_pages or limits.CRAWL_URLS):
            return
        home = origin_of(brief.start)
        for origin, (rules, _) in crawl.robots.items():
            if isinstance(rules, Robots) and (origin == home or settings.scope == "domain"):
                named = (normalize(spelt, f"{origin}/") for spelt in [*rules.sitemaps, "/sitemap.xml"])
                self._dispatch.add_sitemaps(crawl, [url for url in named if url])
                if origin == home and brief.scope_base.endswith("/") and "?" not in brief.scope_base:
                    self._dispatch.add_sitemaps(crawl, [f"{brief.scope_base}sitemap.xml"])

    def _create(self, url: str, settings: CrawlSettings, access: Access, follows: bool = True) -> Crawl:
        if len(self.crawls) >= limits.CRAWLS:
            raise InvalidRequest(f"The cluster has {limits.CRAWLS:,} crawls, which is its limit. Forget some first.")
        crawl = Crawl(Brief(self.last_id + 1, url, url, url, settings, access, follows=follows))
        self._list(crawl)
        self._catalog.touched.add(crawl)
        return crawl

    def _list(self, crawl: Crawl) -> None:
        self.crawls[crawl.id] = self._by_url[crawl.brief.url] = crawl
        self.last_id = max(self.last_id, crawl.id)
