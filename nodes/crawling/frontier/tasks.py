"""Turns the frontier's next URL into a task: robots.txt first, then the rules and limits that need it known."""

from collections import Counter

from msgspec import msgpack
from xxhash import xxh3_64_intdigest

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.outcomes import Filing
from nodes.crawling.frontier.queues import Frontier, Lane
from nodes.crawling.frontier.state import Crawl
from nodes.crawling.policy.politeness import Manners
from nodes.crawling.policy.robots import Robots
from nodes.crawling.urls import origin_of
from rmi.limits import crawls as limits
from rmi.visits import Failed, ParseOptions, Skipped, Task, TaskKind

_TURN_SECONDS = 0.05


def past_max_pages(crawl: Crawl) -> Skipped:
    return Skipped(
        "max_pages", f"The crawl had reached --max-pages {crawl.brief.settings.max_pages}. Raise it to go on."
    )


class Dispatch:
    def __init__(self, frontier: Frontier, catalog: Catalog, filing: Filing) -> None:
        self.generation = 0
        """Raised when the index was lost, so that no page counts as unchanged."""
        self.pages_out: Counter[int] = Counter()
        """Leased pages, by crawl."""
        self._frontier = frontier
        self._catalog = catalog
        self._filing = filing

    def next_task(self, crawl: Crawl, lane: Lane, now: float) -> Task | None:
        """Takes one URL from the lane, or parks it. None when that gave nothing to request."""
        rules, read_at = crawl.robots.get(lane.origin, (None, now))
        settings = crawl.brief.settings
        lane.manners = Manners(settings.delay, settings.connections, rules.delay if isinstance(rules, Robots) else None)
        if lane.host.leases >= lane.host.pace.leases(lane.manners):
            # A new lane was chosen by the default manners.
            return None
        if crawl.brief.paused:
            lane.parked = True
        elif lane.chores:
            chore = lane.chores.pop()
            return self._task(crawl, lane, *chore, now) if chore in crawl.chores else None
        elif rules is None or now - read_at > limits.ROBOTS_SECONDS:
            lane.parked = True
            self.add_chore(crawl, f"{lane.origin}/robots.txt", "robots")
        elif url := self._next_page(crawl, lane, rules):
            return self._task(crawl, lane, url, "page", now)
        return None

    def add_chore(self, crawl: Crawl, url: str, kind: TaskKind) -> None:
        if (url, kind) not in crawl.chores:
            crawl.chores.add((url, kind))
            self._frontier.push(crawl.id, url, 0, kind)

    def add_sitemaps(self, crawl: Crawl, urls: list[str]) -> None:
        assert crawl.sitemaps is not None
        for url in urls:
            rules, _ = crawl.robots.get(origin_of(url), (None, 0))
            forbidden = isinstance(rules, Robots) and rules.refusal(url)
            if url not in crawl.sitemaps and len(crawl.sitemaps) < limits.CRAWL_SITEMAPS and not forbidden:
                crawl.sitemaps.add(url)
                self.add_chore(crawl, url, "sitemap")

    def variant(self, crawl: Crawl, url: str) -> int:
        brief, settings = crawl.brief, crawl.brief.settings
        shaping = (self.generation, settings.content, settings.headers, brief.must_contain, brief.notes.get(url))
        return xxh3_64_intdigest(msgpack.encode(shaping))

    def _next_page(self, crawl: Crawl, lane: Lane, rules: Robots | Failed | Skipped) -> str | None:
        url = lane.pages.pop()
        entry = crawl.entries[url]
        if entry.state != "queued":
            return None
        self._catalog.touched.add(crawl)
        refusal = rules.refusal(url) if isinstance(rules, Robots) else rules
        most = crawl.brief.settings.max_pages
        if refusal is None and most is not None and not entry.holding:
            if crawl.pages >= most:
                refusal = past_max_pages(crawl)
            elif crawl.pages + self.pages_out[crawl.id] >= most:
                lane.pages.push(url, entry.depth)
                lane.parked = True
                return None
        if isinstance(refusal, Failed):
            self._filing.failed(crawl, url, refusal)
        elif refusal:
            self._filing.skipped(crawl, url, refusal)
        return None if refusal else url

    def _task(self, crawl: Crawl, lane: Lane, url: str, kind: TaskKind, now: float) -> Task | None:
        if url in self._frontier.leases:
            # Another crawl is reading it. After that, a conditional request will do for this one.
            self._frontier.push_at(now + _TURN_SECONDS, crawl.id, url, 0, kind)
            return None
        brief = crawl.brief
        record = self._catalog.record(url) if kind == "page" else None
        if record and record.variant != self.variant(crawl, url):
            record = None
        connections = lane.host.pace.connections(lane.manners)
        return Task(
            crawl.id,
            brief.round,
            url,
            kind,
            brief.access,
            connections,
            ParseOptions(
                brief.settings.content,
                brief.settings.drop,
                brief.settings.fields,
                brief.notes.get(url, ""),
                brief.must_contain,
            ),
            record.etag if record else None,
            record.modified if record else None,
            ahead=lane.host.pace.leases(lane.manners) > 2 * connections,
        )
