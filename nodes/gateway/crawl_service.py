"""The gateway's calls for starting, changing and describing crawls."""

import functools
import itertools
import time

from msgspec.structs import replace

from nodes.crawling.frontier import CrawlView
from nodes.crawling.seed import Seed, spellings
from nodes.crawling.settings import access_for, check_settings, visibility_of
from nodes.gateway.lease_service import LeaseService
from nodes.gateway.membership import Membership
from nodes.gateway.state import GatewayState
from nodes.searching.indexer import pack
from rmi.crawl_edits import describe_changes, masked, unmasked
from rmi.crawls import CrawlInfo, CrawlSettings, PageFeed, UrlState, Why
from rmi.errors import BarrelsUnavailable, Busy, InvalidRequest, InvalidURL, NotFound
from rmi.limits import cluster as limits
from rmi.pages import StoredPage
from rmi.visits import Access

_FEED_PAGES = 200
_WATCH_SECONDS = 0.25


class CrawlService:
    def __init__(self, state: GatewayState, membership: Membership, leases: LeaseService) -> None:
        self._state = state
        self._frontier = state.frontier
        self._membership = membership
        self._leases = leases
        self._started_at = time.monotonic()
        self._cached_infos = functools.lru_cache(1)(self._all_infos)

    def enqueue(
        self, url: str, settings: CrawlSettings | None, reset: bool = False, clear: tuple[str, ...] = ()
    ) -> CrawlInfo:
        with self._state.lock:
            known = self._frontier.find(*spellings(url))
        if known and known.record.follows and not reset:
            seed = Seed.of(url, settings, partial=True).on_top_of(known.record.url, known.record.settings, clear)
        else:
            seed = replace(Seed.of(url, settings), whole=reset)
        with self._state.writing():
            return self._start(seed)

    def crawl_settings(self, crawl: str) -> CrawlSettings:
        return masked(self._editable(crawl).record.settings)

    def edit(self, crawl: str, settings: CrawlSettings) -> CrawlInfo:
        record = self._editable(crawl).record
        seed = replace(Seed.of(record.url, unmasked(settings, record.settings)), whole=True)
        with self._state.writing():
            found = self._find(str(record.id))
            return self._start(seed) if settings_changes(found.record.settings, seed.settings) else self._info(found)

    def _start(self, seed: Seed) -> CrawlInfo:
        """Needs `writing`."""
        before = known.record if (known := self._frontier.find(*seed.spellings)) else None
        crawl = self._frontier.start(seed)
        # New settings may have replaced a password.
        self._state.store.erase_deleted |= known is not None
        self._state.stage()
        changes = settings_changes(before.settings, crawl.record.settings) if before and before.follows else []
        return replace(self._info(crawl), changes=changes)

    def _editable(self, crawl: str) -> CrawlView:
        if not (found := self._find(crawl)).record.follows:
            raise InvalidRequest(f"Crawl {found.id} holds imported pages or stories, and has no settings to edit.")
        return found

    def enqueue_urls(
        self, label: str, notes: dict[str, str], must_contain: tuple[str, ...], allow_network: tuple[str, ...]
    ) -> CrawlInfo:
        """See `Frontier.add_urls`."""
        settings = CrawlSettings(scope="web", depth=0, allow_network=allow_network)
        check_settings(settings)
        with self._state.writing() as frontier:
            crawl = frontier.add_urls(label, notes, settings, Access(networks=allow_network), must_contain)
        return self._info(crawl)

    def crawl(self, crawl: str) -> CrawlInfo:
        return self._info(self._find(crawl))

    def watch_crawl(self, crawl: str) -> CrawlInfo:
        found = self._find(crawl)
        deadline = time.monotonic() + _WATCH_SECONDS
        with self._state.lock:
            self._state.lock.wait_for(lambda: found.ended, _WATCH_SECONDS)
        if found.ended:
            self._wait_until_searchable(self._last_change(found), deadline - time.monotonic())
        return self._info(found)

    def pause(self, crawl: str) -> CrawlInfo:
        with self._state.writing() as frontier:
            frontier.pause((found := self._find(crawl)).id, True)
        return self._info(found)

    def resume(self, crawl: str) -> CrawlInfo:
        with self._state.writing() as frontier:
            frontier.pause((found := self._find(crawl)).id, False)
        return self._info(found)

    def recrawl(self, crawl: str, accept: bool = False) -> CrawlInfo:
        record = self._find(crawl).record
        # The operator's own host may have moved to another private address. A public one may not become private.
        on_private_host = record.imported or len(record.access.networks) > len(record.settings.allow_network)
        networks = access_for(record.url, record.settings).networks if on_private_host else ()
        with self._state.writing() as frontier:
            frontier.recrawl((found := self._find(str(record.id))).id, accept, networks)
        return self._info(found)

    def forget(self, crawl: str) -> CrawlInfo:
        with self._state.writing() as frontier:
            info = self._info(self._find(crawl))
            frontier.forget(info.id)
        self.wait_for_removals()
        return info

    def wait_for_removals(self) -> None:
        """Blocks until the pages of forgotten crawls cannot be found. A barrel that is away removes them first."""
        membership, seq = self._membership, self._state.journal.head
        deadline = time.monotonic() + limits.REMOVAL_SECONDS
        self._state.journal.request_commit(seq)
        with membership.changed:
            while late := membership.serving_before(seq):
                if time.monotonic() >= deadline:
                    raise BarrelsUnavailable(
                        f"The crawl is forgotten, but its pages can be found until {', '.join(late)} has removed them. "
                        "`googol status` shows the lag, and any cause."
                    )
                membership.changed.wait(limits.HEARTBEAT_SECONDS)

    def why(self, url: str) -> Why:
        urls = spellings(url)
        with self._state.lock:
            return self._frontier.why(urls)

    def final_state(self, crawl: int, url: str) -> tuple[UrlState, str, str]:
        """The state, reason code and sentence at the end of a URL's redirects. A duplicate counts as indexed."""
        with self._state.lock:
            _, entry = self._find(str(crawl)).destination(url)
        return "indexed" if entry.state == "duplicate" else entry.state, entry.reason, entry.detail

    def outcomes(self, crawl: str, state: UrlState, reason: str | None, limit: int, offset: int = 0) -> list[Why]:
        with self._state.lock:
            found = self._find(crawl)
            urls = (
                url for url, entry in found.entries.items() if entry.state == state and reason in (None, entry.reason)
            )
            first, most = (min(max(number, 0), len(found.entries)) for number in (offset, limit))
            return [self._frontier.explain(found.id, url) for url in itertools.islice(urls, first, first + most)]

    def crawl_urls(self, crawl: str) -> list[str]:
        with self._state.lock:
            return [url for url, entry in self._find(crawl).entries.items() if entry.is_page]

    def pages(self, crawl: str, cursor: int, links: bool) -> PageFeed:
        with self._state.lock:
            found = self._find(crawl)
            if cursor < 0:
                cursor = max(0, len(found.arrivals) + cursor)
            self._state.lock.wait_for(lambda: cursor != len(found.arrivals) or found.ended, limits.POLL_SECONDS)
            self._find(str(found.id))
            if cursor > len(found.arrivals):
                # A new round has started a new list.
                cursor = 0
            urls = found.arrivals[cursor : cursor + _FEED_PAGES]
            pages = [
                replace(self._frontier.crawled_page(found.id, url, links), state=entry.state, reason=entry.reason)
                for url in urls
                if (entry := found.entries.get(url))
            ]
            cursor += len(urls)
            ended = cursor == len(found.arrivals) and found.ended
        seconds = 0 if pages else limits.POLL_SECONDS
        return PageFeed(pages, cursor, ended and self._wait_until_searchable(self._last_change(found), seconds))

    def import_pages(self, pages: list[StoredPage], replace: bool = True) -> list[int]:
        if self._state.journal.full:
            raise Busy("The journal is full of pages that no barrel has taken yet.")
        texts = [(page, None if page.alias_of else pack(page)) for page in pages if page.document or page.alias_of]
        with self._state.writing() as frontier:
            new = [(page, text) for page, text in texts if replace or frontier.why([page.url]).state != "indexed"]
            return sorted({frontier.adopt(page, text).id for page, text in new})

    def infos(self) -> list[CrawlInfo]:
        with self._state.lock:
            return self._cached_infos(self._state.revision, self._membership.searchable(), self._obstacle())

    def _all_infos(self, revision: int, searchable: int, obstacle: str | None) -> list[CrawlInfo]:
        """`revision` is only the cache's key."""
        crawls = self._frontier.crawls.values()
        return [self._frontier.summary(crawl.id, self._last_change(crawl) <= searchable, obstacle) for crawl in crawls]

    def _info(self, crawl: CrawlView) -> CrawlInfo:
        with self._state.lock:
            searchable = self._last_change(self._find(str(crawl.id))) <= self._membership.searchable()
            return self._frontier.summary(crawl.id, searchable, self._obstacle())

    def _last_change(self, crawl: CrawlView) -> int:
        return self._state.last_change.get(crawl.id, 0)

    def _obstacle(self) -> str | None:
        """What keeps every crawl from finishing. Nodes get a moment to connect after the gateway starts."""
        if problem := self._state.store.problem:
            return problem
        for member in self._membership.members.values():
            if member.online and member.state.problem:
                return f"{member.state.name}: {member.state.problem}"
        if time.monotonic() - self._started_at < limits.POLL_SECONDS:
            return None
        if missing := self._membership.missing():
            return f"No barrel of partition {missing[0]} is up. Its pages wait on the gateway's disk until one is."
        return None if self._leases.online else "No downloader is up. `googol node downloader` starts one."

    def _wait_until_searchable(self, seq: int, seconds: float) -> bool:
        self._state.journal.request_commit(seq)
        with self._membership.changed:
            return self._membership.changed.wait_for(lambda: self._membership.searchable() >= seq, seconds)

    def _find(self, name: str) -> CrawlView:
        name = name.strip()
        try:
            with self._state.lock:
                if name.isdecimal() and len(name) < 20:
                    crawl = self._frontier.crawls.get(int(name))
                else:
                    crawl = self._frontier.find(*(urls := spellings(name)))
                    name = urls[0] if "@" in name else name
        except InvalidURL:
            raise NotFound("That is neither a crawl's id nor its start URL. `googol crawls` lists them.") from None
        if crawl is None:
            raise NotFound(f"There is no crawl {name}. `googol crawls` lists them.")
        return crawl


def settings_changes(before: CrawlSettings, after: CrawlSettings) -> list[str]:
    """A sentence for each difference. Empty if the two mean the same."""
    audience = visibility_of(after)
    return describe_changes(before, after) + [f"Its pages are now {audience}."] * (audience != visibility_of(before))
