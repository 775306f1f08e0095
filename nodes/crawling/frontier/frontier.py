"""The frontier's one public class.

It takes no lock and does no I/O of its own: it reads rows from the store that it is given, and returns the rows to
write. The gateway drives it for many downloaders, and the site tools in one process:

    crawl = frontier.start(Seed.of("example.org/docs"))
    while not crawl.ended:
        visits = [fetch(task) for task in frontier.lease("me", 100)]  # or wait for `frontier.next_due()`
        frontier.report("me", visits)
        save(frontier.take_changes())
"""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from nodes.crawling.frontier import explain
from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.duplicates import Duplicates
from nodes.crawling.frontier.external_pages import ExternalPages
from nodes.crawling.frontier.format1 import isolate_crawls
from nodes.crawling.frontier.holdback import HoldBack
from nodes.crawling.frontier.lifecycle import Lifecycle
from nodes.crawling.frontier.link_filter import LinkFilter
from nodes.crawling.frontier.moves import Moves
from nodes.crawling.frontier.outcomes import Outcomes
from nodes.crawling.frontier.persistence import Persistence
from nodes.crawling.frontier.queues import HostQueues
from nodes.crawling.frontier.registry import Registry
from nodes.crawling.frontier.rows import ReadableStore, Rows
from nodes.crawling.frontier.scheduler import Scheduler
from nodes.crawling.frontier.sessions import Sessions
from nodes.crawling.frontier.state import CrawlView, UrlEntry
from nodes.crawling.frontier.tasks import Tasks
from nodes.crawling.seed import Seed
from rmi.crawls import CrawledPage, CrawlInfo, CrawlSettings, Why
from rmi.journal import Operation
from rmi.pages import PackedPage, StoredPage
from rmi.visits import Access, Task, Visit


class Changes(NamedTuple):
    """Everything that has changed since the last `take_changes`. Store the rows and operations in one transaction."""

    rows: dict[str, bytes | None]
    """For the store, with None for a deletion."""
    operations: list[Operation]
    """For the index."""
    purge: bool
    """Pages were dropped that must also be erased from every file."""
    entries: dict[int, list[tuple[UrlEntry, list[str]]]]
    """For each crawl that changed, the entries that its URLs got, in order."""


class Frontier:
    """With no store, everything stays in memory. `clock` paces requests, and `wall_clock` dates what is stored."""

    def __init__(
        self,
        store: ReadableStore | None = None,
        clock: Callable[[], float] = time.monotonic,
        wall_clock: Callable[[], float] = time.time,
    ) -> None:
        self._clock = clock
        self._rows = rows = Rows(store)
        self._persistence = Persistence(rows)
        self._metadata = metadata = self._persistence.metadata
        self._queues = queues = HostQueues()
        self._catalog = catalog = Catalog(rows, metadata)
        self._registry = registry = Registry(rows, metadata, catalog)
        self._crawls = registry.crawls
        links = LinkFilter(queues, catalog)
        self._duplicates = Duplicates(catalog, links)
        outcomes = Outcomes(catalog, links, self._duplicates)
        self._holdback = holdback = HoldBack(rows, catalog, outcomes, Moves(catalog, links), wall_clock)
        self._sessions = sessions = Sessions(self._crawls, queues, catalog, links)
        tasks = Tasks(queues, catalog, holdback, sessions)
        self._lifecycle = lifecycle = Lifecycle(registry, queues, catalog, links, outcomes, holdback, tasks, wall_clock)
        self._scheduler = Scheduler(
            self._crawls, queues, catalog, holdback, tasks, lifecycle, sessions, metadata.pauses, clock, wall_clock
        )
        self._external = ExternalPages(registry, catalog, links)
        for crawl in self._persistence.load():
            registry.add(crawl)
            lifecycle.resume_loaded(crawl)
        isolate_crawls(registry, catalog, links, metadata.generation)

    def take_changes(self) -> Changes:
        """Moves on the crawls that have run out of URLs, and returns all changes. Call it after anything below."""
        changed = self._rows.changed_crawls
        self._duplicates.requeue_orphans()
        for crawl in [*self._holdback.reviews, *(self._crawls[number] for number in changed & self._crawls.keys())]:
            self._lifecycle.advance(crawl)
            if self._catalog.orphans:
                self._duplicates.requeue_orphans()
                self._lifecycle.advance(crawl)
        self._persistence.save(changed, self._crawls)
        entries = {number: self._crawls[number].unsaved if number in self._crawls else [] for number in changed}
        for number in changed & self._crawls.keys():
            self._crawls[number].unsaved = []
        changed.clear()
        purge, self._registry.purge = self._registry.purge, False
        return Changes(self._rows.take(), self._catalog.changes.take(), purge, entries)

    # Crawls

    def start(self, seed: Seed) -> CrawlView:
        """Starts a crawl, or joins the one with this URL. That begins a round if it has new settings or no page."""
        return self._lifecycle.start(seed)

    def add_urls(
        self,
        label: str,
        notes: dict[str, str],
        settings: CrawlSettings,
        access: Access,
        words: tuple[str, ...] = (),
        site: str = "",
    ) -> CrawlView:
        """A crawl, listed as `label`, of only these URLs and their redirects. A repeat adds URLs and retries failures.

        Each page is indexed with its note, and only if the two contain all the `words`. `site` is the start
        page of the site that the settings' login is for.
        """
        return self._lifecycle.add_urls(label, notes, settings, access, words, site)

    def recrawl(self, crawl: int, accept: bool = False, networks: tuple[str, ...] = ()) -> None:
        """Begins a round, after applying what was held back if `accept`. `networks` are allowed from now on.

        A login that was stopped gets one more try.
        """
        found = self._crawls[crawl]
        if accept:
            self._holdback.accept(found)
        self._lifecycle.allow_networks(found, networks)
        self._lifecycle.pause(found, False)
        self._lifecycle.begin_round(found)
        self._sessions.allow_one_try(found)

    def start_due_crawls(self) -> None:
        """Begins the scheduled rounds and the late retries whose time has come."""
        for crawl in self._crawls.values():
            self._lifecycle.start_if_due(crawl)

    def pause(self, crawl: int, paused: bool) -> None:
        self._lifecycle.pause(self._crawls[crawl], paused)

    def forget(self, crawl: int) -> None:
        self._lifecycle.forget(self._crawls[crawl])

    # Workers

    def lease(self, worker: str, most: int, workers: int = 1) -> list[Task]:
        """Up to `most` tasks that may start now, for one of so many workers."""
        return self._scheduler.lease(worker, most, workers)

    def next_due(self) -> float | None:
        """Seconds until there may be more to do. None when only a report or a new crawl can bring any."""
        due = self._clock() if self._holdback.reviews else self._queues.next_due()
        return None if due is None else max(0.0, due - self._clock())

    def report(self, worker: str, visits: Iterable[Visit]) -> None:
        """A visit that comes twice, or after its lease went to another worker, does no harm."""
        for visit in visits:
            self._scheduler.report(worker, visit)

    def revoke(self, worker: str, but: Collection[str] = (), died: bool = False) -> None:
        """Ends a worker's leases and queues their URLs again. A URL that workers keep dying with is given up."""
        self._scheduler.revoke(worker, but, died)

    # Pages that were not fetched

    def adopt(self, page: StoredPage, text: PackedPage | None) -> CrawlView:
        """Indexes a page or an alias as it is, under a crawl of its visibility, which is returned."""
        return self._external.adopt(page, text)

    def reconcile(self, page: StoredPage, only_replica: bool) -> bool:
        """Takes note of a page that a barrel has, and returns whether it is the one that a crawl owns.

        A page that no crawl owns is removed. One that differs from the crawl's is fetched again, unless another replica
        is up to date.
        """
        return self._external.reconcile(page, only_replica)

    def restore_missing(self, is_missing: Callable[[str, int], bool], recrawl: bool) -> None:
        """Fetches again each URL and variant that the index lacks. The next round reads every page in full."""
        self._metadata.generation += 1
        self._external.restore_missing(is_missing)
        for crawl in self._crawls.values() if recrawl else ():
            self._lifecycle.begin_round(crawl)

    # Reading

    @property
    def crawls(self) -> Mapping[int, CrawlView]:
        return self._crawls

    def find(self, *spellings: str) -> CrawlView | None:
        return self._registry.find(*spellings)

    def summary(self, crawl: int, searchable: bool = True, obstacle: str | None = None) -> CrawlInfo:
        """`obstacle` says what, outside the frontier, keeps the crawl from being done."""
        return explain.summary(self._crawls[crawl], searchable, obstacle)

    def why(self, spellings: list[str]) -> Why:
        """What became of a URL in whichever crawl got furthest with it, or why no crawl knows it."""
        return explain.why(spellings, self._crawls.values(), self._catalog, self._persistence.robots)

    def explain(self, crawl: int, url: str) -> Why:
        """What became of a URL that this crawl knows."""
        return explain.explain(self._crawls[crawl], url, self._catalog)

    def crawled_page(self, crawl: int, url: str, with_links: bool = True) -> CrawledPage:
        return explain.crawled_page(self._crawls[crawl], url, self._catalog, with_links)

    def longest_queues(self, most: int) -> list[tuple[str, int]]:
        return self._queues.longest(most)
