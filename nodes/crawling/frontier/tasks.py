"""Turns a queue's next URL into a task. This is where the login, robots.txt and the page limit are enforced."""

from collections import Counter

from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.holdback import HoldBack
from nodes.crawling.frontier.link_filter import past_max_pages
from nodes.crawling.frontier.queues import CrawlQueue, HostQueues
from nodes.crawling.frontier.sessions import Sessions
from nodes.crawling.frontier.state import Crawl
from nodes.crawling.policy.politeness import Politeness
from nodes.crawling.policy.robots import Robots
from nodes.crawling.urls import origin_of
from rmi.limits import crawls as limits
from rmi.visits import Failed, Skipped, Task, TaskKind

_LEASED_ELSEWHERE_SECONDS = 0.05


class Tasks:
    def __init__(self, queues: HostQueues, catalog: Catalog, holdback: HoldBack, sessions: Sessions) -> None:
        self.leased_pages: Counter[int] = Counter()
        """By crawl."""
        self._queues = queues
        self._catalog = catalog
        self._holdback = holdback
        self._sessions = sessions

    def next_task(
        self, crawl: Crawl, queue: CrawlQueue, worker: str, workers: int, now: float
    ) -> tuple[Task, bool] | None:
        """The task, and whether it is a probe. None if the queue was blocked, or its next URL needs no request."""
        needs_sign_in = self._sessions.needs_sign_in(crawl, queue.origin)
        rules, read_at = crawl.robots.get(queue.origin, (None, now))
        if failure := self._sessions.failure(crawl, queue.origin):
            rules, read_at = failure, now
        settings, throttle = crawl.record.settings, queue.host.throttle
        crawl_delay = rules.delay if isinstance(rules, Robots) else None
        renders = crawl.record.renders or settings.render == "always"
        queue.politeness = Politeness(
            settings.delay, settings.connections, crawl_delay, renders, crawl.session.cookies_change
        )
        # A new queue was chosen under the default politeness, so this is checked again.
        if not (connections := queue.host.connections_for(worker, workers, queue.politeness)):
            return None
        chosen: tuple[str, TaskKind] | None = None
        probe = False
        if crawl.record.paused or self._sessions.must_wait(crawl, queue.origin):
            queue.blocked = True
        elif needs_sign_in and (crawl.login_url, "login") in queue.site_files:
            queue.site_files.remove(chosen := (crawl.login_url, "login"))
        elif needs_sign_in:
            queue.blocked = True
            self.add_site_file(crawl, crawl.login_url, "login")
        elif queue.site_files:
            chosen = file if (file := queue.site_files.pop()) in crawl.site_files else None
        elif rules is None or now - read_at > limits.ROBOTS_SECONDS:
            queue.blocked = True
            self.add_site_file(crawl, f"{queue.origin}/robots.txt", "robots")
        elif throttle.needs_probe and isinstance(rules, Robots):
            chosen, probe = _probe_target(crawl, queue.origin, rules), True
        elif url := self._next_page(crawl, queue, rules):
            chosen = (url, "page")
        if chosen is None:
            return None
        url, kind = chosen
        if url in self._queues.leases:
            # Another crawl is fetching it. After that, a conditional request will do for this one.
            self._queues.push_at(now + _LEASED_ELSEWHERE_SECONDS, crawl.id, url, 0, kind)
            return None
        record = self._catalog.record(crawl, url) if kind == "page" else None
        if record and record.request_hash != self._catalog.request_hash(crawl, url):
            record = None
        task = Task(
            crawl.id,
            crawl.record.round,
            url,
            kind,
            crawl.record.access,
            connections,
            crawl.parse_options(url),
            record.etag if record else None,
            record.modified if record else None,
            ahead=throttle.leases_ahead(queue.politeness) > 2 * connections * workers,
            delay=throttle.delay_for(queue.politeness),
        )
        return self._sessions.equip(crawl, task), probe

    def add_site_file(self, crawl: Crawl, url: str, kind: TaskKind) -> None:
        if (url, kind) not in crawl.site_files:
            crawl.site_files.add((url, kind))
            self._queues.push(crawl.id, url, 0, kind)

    def add_sitemaps(self, crawl: Crawl, urls: list[str]) -> None:
        assert crawl.sitemaps is not None
        for url in urls:
            rules, _ = crawl.robots.get(origin_of(url), (None, 0))
            forbidden = isinstance(rules, Robots) and rules.refusal(url)
            if url not in crawl.sitemaps and len(crawl.sitemaps) < limits.CRAWL_SITEMAPS and not forbidden:
                crawl.sitemaps.add(url)
                self.add_site_file(crawl, url, "sitemap")

    def _next_page(self, crawl: Crawl, queue: CrawlQueue, rules: Robots | Failed | Skipped) -> str | None:
        url = queue.pages.pop()
        entry = crawl.entries.get(url)
        if entry is None or entry.state != "queued":
            return None
        refusal = rules.refusal(url) if isinstance(rules, Robots) else rules
        refusal = crawl.session.verdicts.pop(url, refusal)
        most = crawl.record.settings.max_pages
        if refusal is None and most is not None and not entry.index:
            if crawl.pages >= most:
                refusal = past_max_pages(crawl)
            elif crawl.pages + self.leased_pages[crawl.id] >= most:
                queue.pages.push(url, entry.depth)
                queue.blocked = True
                return None
        if refusal:
            self._holdback.submit(crawl, url, refusal)
        return None if refusal else url


def _probe_target(crawl: Crawl, origin: str, rules: Robots) -> tuple[str, TaskKind]:
    """A page that is known to work. robots.txt comes last, as it is often served while the application is down."""
    start = crawl.record.start
    known_start = crawl.pages and crawl.record.follows and origin_of(start) == origin and not rules.refusal(start)
    url = crawl.probe_urls.get(origin, start if known_start else None)
    return (url, "page") if url else (f"{origin}/robots.txt", "robots")
