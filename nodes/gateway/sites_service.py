"""The gateway's call that makes the crawls match a list of sites, all at once or not at all."""

from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from nodes.crawling.seed import Seed, spellings
from nodes.gateway.crawl_service import CrawlService, settings_changes
from nodes.gateway.state import GatewayState
from rmi.crawl_edits import unmasked
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidRequest
from rmi.limits.crawls import CRAWLS
from rmi.sites import Site, SiteChange

_DNS_THREADS = 32


class SitesService:
    def __init__(self, state: GatewayState, crawls: CrawlService) -> None:
        self._state = state
        self._frontier = state.frontier
        self._crawls = crawls

    def apply_sites(self, sites: list[Site], prune: bool, dry_run: bool) -> list[SiteChange]:
        with ThreadPoolExecutor(_DNS_THREADS) as threads:
            seeds = list(threads.map(self._seed, sites))
        with self._state.writing() as frontier:
            declared = [self._plan(seed) for seed in seeds]
            others = self._undeclared(declared, prune)
            added = sum(change.crawl is None for change in declared)
            if len(frontier.crawls) + added - len(others) * prune > CRAWLS:
                raise InvalidRequest(f"The cluster would have more than {CRAWLS:,} crawls, which is its limit.")
            if dry_run:
                return declared + others
            for change in others:
                if change.action == "forget" and change.crawl is not None:
                    frontier.forget(change.crawl)
            for index, (seed, change) in enumerate(zip(seeds, declared, strict=True)):
                if change.action != "keep":
                    declared[index] = replace(change, crawl=frontier.start(seed).id)
            # New settings may have replaced a password.
            self._state.store.erase_deleted |= any(change.action == "change" for change in declared)
        if any(change.action == "forget" for change in others):
            self._crawls.wait_for_removals()
        return declared + others

    def _seed(self, site: Site) -> Seed:
        urls = spellings(site.url)
        with self._state.lock:
            known = self._frontier.find(*urls)
        try:
            settings = unmasked(site.settings, known.record.settings if known else CrawlSettings())
            return replace(Seed.of(site.url, settings), whole=True)
        except InvalidRequest as error:
            raise InvalidRequest(f"The crawl of {urls[0]}: {error}") from None

    def _plan(self, seed: Seed) -> SiteChange:
        known = self._frontier.find(*seed.spellings)
        if known is None or not known.record.follows:
            return SiteChange("add", seed.url, known.id if known else None)
        changes = settings_changes(known.record.settings, seed.settings)
        return SiteChange("change" if changes else "keep", known.record.url, known.id, changes)

    def _undeclared(self, declared: list[SiteChange], prune: bool) -> list[SiteChange]:
        """Crawls of imported pages and of stories cannot be declared, so they are never among these."""
        urls: set[str] = set()
        for change in declared:
            if change.url in urls:
                raise InvalidRequest(f"The crawl of {change.url} is listed twice.")
            urls.add(change.url)
        ids = {change.crawl for change in declared}
        others = (crawl for crawl in self._frontier.crawls.values() if crawl.record.follows and crawl.id not in ids)
        return [SiteChange("forget" if prune else "unlisted", crawl.record.url, crawl.id) for crawl in others]
