"""The gateway's side of running crawls."""

import functools
import itertools
import math
import time

from msgspec.structs import replace

from nodes.crawling.frontier import explain as reasons
from nodes.crawling.frontier.state import Crawl
from nodes.crawling.seed import Seed, other_slash, spellings
from nodes.crawling.settings import check_settings
from nodes.crawling.urls import host_of
from nodes.gateway.lease_service import LeaseService
from nodes.gateway.membership import Membership
from nodes.gateway.state import GatewayState
from nodes.searching.indexer import pack
from rmi.crawls import CrawlInfo, CrawlSettings, PageFeed, UrlState, Why
from rmi.errors import Busy, InvalidURL, NotFound
from rmi.limits import cluster as limits
from rmi.limits.crawls import ROBOTS_RETRY_SECONDS
from rmi.pages import StoredPage
from rmi.visits import Access

_FEED_PAGES = 200
_BULK_PAGES = 50
"""An import of so many at once is likely one batch of several, which need not be committed singly."""
_WATCH_SECONDS = 0.25
_TELLING_ORDER: list[UrlState] = ["indexed", "duplicate", "redirected", "queued", "failed", "skipped"]


class CrawlService:
    def __init__(self, state: GatewayState, membership: Membership, leases: LeaseService) -> None:
        self._state = state
        self._planner = state.planner
        self._membership = membership
        self._leases = leases
        self._began = time.monotonic()
        self._summaries = functools.lru_cache(1)(self._summarise)

    def enqueue(
        self, url: str, settings: CrawlSettings | None, reset: bool = False, clear: tuple[str, ...] = ()
    ) -> CrawlInfo:
        order = replace(Seed.of(url, settings), whole=reset)
        with self._state.lock:
            known = self._planner.rounds.by_url(*order.spellings)
        if known and known.brief.follows and not reset:
            order = order.on_top_of(known.brief.url, known.brief.settings, clear)
        with self._state.writing() as planner:
            crawl = planner.start(order)
        return self._info(crawl)

    def enqueue_picks(
        self, url: str, picks: dict[str, str], must_contain: tuple[str, ...], allow_network: tuple[str, ...]
    ) -> CrawlInfo:
        settings = CrawlSettings(scope="web", depth=0, allow_network=allow_network)
        check_settings(settings)
        with self._state.writing() as planner:
            crawl = planner.rounds.pick(url, picks, settings, Access(networks=allow_network), must_contain)
        return self._info(crawl)

    def crawl(self, crawl: str) -> CrawlInfo:
        return self._info(self._find(crawl))

    def watch_crawl(self, crawl: str) -> CrawlInfo:
        found = self._find(crawl)
        deadline = time.monotonic() + _WATCH_SECONDS
        with self._state.lock:
            self._state.lock.wait_for(lambda: found.brief.ended_at is not None, _WATCH_SECONDS)
        if found.brief.ended_at is not None:
            self._await_searchable(found.brief.last_change, deadline - time.monotonic())
        return self._info(found)

    def pause(self, crawl: str) -> CrawlInfo:
        with self._state.writing() as planner:
            planner.rounds.pause(found := self._find(crawl), True)
        return self._info(found)

    def resume(self, crawl: str) -> CrawlInfo:
        with self._state.writing() as planner:
            planner.rounds.pause(found := self._find(crawl), False)
        return self._info(found)

    def recrawl(self, crawl: str, accept: bool = False) -> CrawlInfo:
        found = self._find(crawl)
        brief = found.brief
        # The operator's own host may have moved to another private address. A public one may not become private.
        named_private = brief.imported or len(brief.access.networks) > len(brief.settings.allow_network)
        networks = Seed.of(brief.url, brief.settings).access.networks if named_private else ()
        with self._state.writing() as planner:
            brief.access = replace(brief.access, networks=(*{*brief.access.networks, *networks},))
            planner.rounds.recrawl(self._find(crawl))
        return self._info(found)

    def forget(self, crawl: str) -> CrawlInfo:
        with self._state.writing() as planner:
            info = self._info(found := self._find(crawl))
            planner.rounds.forget(found)
        if not self._membership.missing():
            self._await_searchable(self._state.journal.head, limits.POLL_SECONDS)
        return info

    def why(self, url: str) -> Why:
        urls = spellings(url)
        with self._state.lock:
            crawls = list(self._planner.crawls.values())
            told = [reasons.explain(c, u, self._planner.catalog) for u in urls for c in crawls if u in c.entries]
            if told:
                return min(told, key=lambda why: _TELLING_ORDER.index(why.state))
            for near in map(other_slash, urls):
                if crawl := next((c for c in crawls if near in c.entries), None):
                    told_near = reasons.explain(crawl, near, self._planner.catalog).reason
                    return Why(urls[-1], "unknown", f"No crawl has met it, but one has met {near}: {told_near}")
            nearby = [(c, u) for u in urls for c in crawls if c.brief.follows and host_of(c.brief.start) == host_of(u)]
            return reasons.explain_unmet(urls[0], nearby)

    def fate(self, crawl: int, url: str) -> tuple[UrlState, str, str]:
        with self._state.lock:
            _, entry = reasons.destination(self._find(str(crawl)), url)
        return "indexed" if entry.state == "duplicate" else entry.state, entry.reason, entry.detail

    def outcomes(self, crawl: str, state: UrlState, reason: str | None, limit: int) -> list[Why]:
        with self._state.lock:
            found = self._find(crawl)
            urls = (url for url, e in found.entries.items() if e.state == state and reason in (None, e.reason))
            return [reasons.explain(found, url, self._planner.catalog) for url in itertools.islice(urls, max(limit, 0))]

    def crawl_urls(self, crawl: str) -> list[str]:
        with self._state.lock:
            return [url for url, e in self._find(crawl).entries.items() if e.holding and e.holding.role == "page"]

    def pages(self, crawl: str, cursor: int, links: bool) -> PageFeed:
        found = self._find(crawl)
        with self._state.lock:
            if cursor < 0:
                cursor = max(0, len(found.arrivals) + cursor)
            self._state.lock.wait_for(
                lambda: cursor != len(found.arrivals) or found.brief.ended_at is not None, limits.POLL_SECONDS
            )
            self._find(crawl)
            if cursor > len(found.arrivals):
                # A recrawl has begun the list anew.
                cursor = 0
            urls = found.arrivals[cursor : cursor + _FEED_PAGES]
            pages = [reasons.crawled_page(found, url, self._planner.catalog, links) for url in urls]
            cursor += len(urls)
            ended = cursor == len(found.arrivals) and found.brief.ended_at is not None
        patience = 0 if pages else limits.POLL_SECONDS
        return PageFeed(pages, cursor, ended and self._await_searchable(found.brief.last_change, patience))

    def import_pages(self, pages: list[StoredPage], replace: bool = True) -> list[int]:
        # A barrel that gives its pages back takes nothing from the journal until it has given them all.
        if replace and self._state.journal.full:
            raise Busy("The journal is full of pages that no barrel has taken yet.")
        pages = list({page.url: page for page in pages if page.document or page.alias_of}.values())
        parcel = {page.url: pack(page) for page in pages if not page.alias_of}
        with self._state.writing(parcel, expecting=len(pages) >= _BULK_PAGES) as planner:
            crawls = {planner.rounds.adopt(page) for page in pages if replace or not planner.catalog.holders(page.url)}
            planner.rounds.review(crawls)
        return sorted(crawl.id for crawl in crawls)

    def infos(self) -> list[CrawlInfo]:
        with self._state.lock:
            return self._summaries(self._state.revision, self._membership.searchable(), self._obstacle())

    def _summarise(self, revision: int, searchable: int, obstacle: str | None) -> list[CrawlInfo]:
        return [reasons.summary(c, c.brief.last_change <= searchable, obstacle) for c in self._planner.crawls.values()]

    def recrawl_those_due(self) -> None:
        """Needs the gateway's lock."""
        now = time.time()
        for crawl in self._planner.crawls.values():
            brief = crawl.brief
            waits = [brief.settings.every or math.inf]
            if (start := crawl.entries.get(brief.start)) and start.reason == "robots_unavailable":
                waits.append(ROBOTS_RETRY_SECONDS)
            if brief.ended_at and not brief.paused and now >= brief.ended_at + min(waits):
                self._planner.rounds.recrawl(crawl)
                self._state.lock.notify_all()

    def _info(self, crawl: Crawl) -> CrawlInfo:
        with self._state.lock:
            return reasons.summary(crawl, crawl.brief.last_change <= self._membership.searchable(), self._obstacle())

    def _obstacle(self) -> str | None:
        if problem := self._state.store.problem:
            return problem
        if time.monotonic() - self._began < limits.POLL_SECONDS:
            return None
        if missing := self._membership.missing():
            return f"No barrel of partition {missing[0]} is up. Its pages wait on the gateway's disk until one is."
        if not self._leases.any_online():
            return "No downloader is up. Start one with: googol node downloader"
        return next((m.state.problem for m in self._membership.members.values() if m.online and m.state.problem), None)

    def _await_searchable(self, seq: int, seconds: float) -> bool:
        with self._membership.changed:
            return self._membership.changed.wait_for(lambda: self._membership.searchable() >= seq, seconds)

    def _find(self, name: str) -> Crawl:
        name = name.strip()
        try:
            with self._state.lock:
                if name.isdecimal() and len(name) < 20:
                    crawl = self._planner.crawls.get(int(name))
                else:
                    crawl = self._planner.rounds.by_url(*(urls := spellings(name)))
                    name = urls[0] if "@" in name else name
        except InvalidURL:
            raise NotFound("That is neither a crawl's id nor its start URL. `googol crawls` lists them.") from None
        if crawl is None:
            raise NotFound(f"There is no crawl {name}. `googol crawls` lists them.")
        return crawl
