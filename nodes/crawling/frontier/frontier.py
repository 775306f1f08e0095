"""The crawler's one state machine: start a crawl, lease its URLs, report their outcomes.

It does no I/O and takes no lock. The gateway drives it for many downloaders and stores what changes; the site tools
drive it in one process:

    crawl = planner.start(Seed.of("example.org/docs"))
    while crawl.brief.ended_at is None:
        for task in planner.lease("me", 100): ...  # else sleep until `planner.next_due()` or a visit ends
        planner.report("me", visits)
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from msgspec.structs import replace

from nodes.crawling.frontier.catalog import Catalog, Shelf
from nodes.crawling.frontier.lifecycle import Rounds
from nodes.crawling.frontier.link_filter import Admission
from nodes.crawling.frontier.outcomes import Filing
from nodes.crawling.frontier.queues import Frontier, Leased
from nodes.crawling.frontier.state import Crawl
from nodes.crawling.frontier.tasks import Dispatch
from nodes.crawling.policy.politeness import Manners
from nodes.crawling.policy.retries import backoff, is_rate_limit, is_silence, tries_for
from nodes.crawling.policy.robots import Robots
from nodes.crawling.seed import Seed
from nodes.crawling.urls import host_of, origin_of
from rmi.limits import crawls as limits
from rmi.visits import (
    Failed,
    Fetched,
    Redirected,
    Returned,
    RobotsFile,
    SitemapFile,
    Skipped,
    Task,
    TaskKind,
    Unchanged,
    Visit,
)

_FETCH_ALONE_AFTER = 2
_FALSE_304 = Failed("http_304", "The server says Not Modified of a page that it never sent.", 304, transient=True)


class Planner:
    def __init__(self, shelf: Shelf | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.frontier = Frontier()
        self.catalog = Catalog(dict[str, bytes]() if shelf is None else shelf)
        self._admission = Admission(self.frontier, self.catalog)
        self._filing = Filing(self.catalog, self._admission)
        self.dispatch = Dispatch(self.frontier, self.catalog, self._filing)
        self.rounds = Rounds(self.frontier, self.catalog, self._admission, self._filing, self.dispatch)
        self.crawls = self.rounds.crawls
        self._crashes: Counter[str] = Counter()

    def start(self, order: Seed) -> Crawl:
        """Starts a crawl, or joins the one that has this start URL."""
        return self.rounds.start(order)

    def lease(self, holder: str, most: int) -> list[Task]:
        """Up to `most` tasks that may start now. A URL that downloaders have died with is given out alone."""
        now = self._clock()
        tasks: list[Task] = []
        crawls = set()
        held = self._held_by(holder) if self._crashes else []
        alone = any(self._crashes[url] >= _FETCH_ALONE_AFTER for url in held)
        while len(tasks) < most and not alone and (lane := self.frontier.next_lane(now)):
            crawl = self.crawls[lane.crawl]
            crawls.add(crawl)
            task = self.dispatch.next_task(crawl, lane, now)
            if task is None:
                continue
            alone = self._crashes[task.url] >= _FETCH_ALONE_AFTER
            if alone and (held or tasks):
                self.frontier.push(crawl.id, task.url, -1, task.kind)
                break
            self.frontier.lease(lane, task.url, task.kind, task.round, holder, now)
            self.dispatch.pages_out[crawl.id] += task.kind == "page"
            tasks.append(task)
        self.rounds.review(crawls)
        return tasks

    def next_due(self) -> float | None:
        """Seconds until `lease` may have more to give. None when only a report or a new crawl can bring any."""
        due = self.frontier.next_due()
        return None if due is None else max(0.0, due - self._clock())

    def report(self, holder: str, visits: Iterable[Visit]) -> None:
        """A visit that comes twice, or after its lease was given to another, does no harm."""
        crawls = set()
        for visit in visits:
            leased = self.frontier.leases.get(visit.url)
            task = (holder, visit.crawl, visit.round, visit.kind)
            ours = leased and (leased.holder, leased.crawl, leased.round, leased.kind) == task
            leased = self._end_lease(visit.url) if ours else None
            self._crashes.pop(visit.url, None)
            if leased:
                self._pace(leased, visit)
            if crawl := self.crawls.get(visit.crawl):
                crawls.add(crawl)
                if _awaits(crawl, visit.round, visit.url, visit.kind):
                    self._file(crawl, visit, leased)
        self.catalog.touched |= crawls
        self.rounds.review(crawls)

    def take_back(self, holder: str, but: Collection[str] = (), died: bool = False) -> None:
        """Ends a holder's leases and queues their URLs again."""
        crawls = set()
        for url in self._held_by(holder):
            if url in but:
                continue
            leased = self._end_lease(url)
            crawl = self.crawls.get(leased.crawl)
            if crawl is None:
                continue
            crawls.add(crawl)
            if not _awaits(crawl, leased.round, url, leased.kind):
                continue
            if died:
                self._crashes[url] += 1
            if self._crashes[url] < limits.CRASH_TRIES:
                self._again(crawl, url, leased.kind, 0)
            else:
                detail = f"A downloader crashed or hung each of the {self._crashes.pop(url)} times that it read it."
                self._conclude(crawl, url, leased.kind, Failed("crashed", detail))
                self.catalog.touched.add(crawl)
        self.rounds.review(crawls)

    def _held_by(self, holder: str) -> list[str]:
        return [url for url, leased in self.frontier.leases.items() if leased.holder == holder]

    def _end_lease(self, url: str) -> Leased:
        leased = self.frontier.end_lease(url)
        self.dispatch.pages_out[leased.crawl] -= leased.kind == "page"
        return leased

    def _pace(self, leased: Leased, visit: Visit) -> None:
        pace, outcome, now = leased.host.pace, visit.outcome, self._clock()
        if isinstance(outcome, Failed) and is_rate_limit(outcome):
            pace.rate_limited(now, leased.since, outcome.retry_after)
        elif isinstance(outcome, Failed) and is_silence(outcome):
            if visit.kind == "page":
                pace.unanswered(now, leased.since)
        elif not isinstance(outcome, Returned):
            pace.answered(now, visit.seconds)
        if isinstance(outcome, RobotsFile) and outcome.text:
            pace.keep_to(now, Manners(crawl_delay=Robots(outcome.text).delay))

    def _file(self, crawl: Crawl, visit: Visit, leased: Leased | None) -> None:
        url, kind, outcome = visit.url, visit.kind, visit.outcome
        if isinstance(outcome, Unchanged) and not self._filing.unchanged(crawl, url):
            outcome = _FALSE_304
        if isinstance(outcome, Returned) or (isinstance(outcome, Failed) and outcome.transient):
            # Without its lease the URL is back in the queue already.
            if leased and isinstance(outcome, Failed):
                self._retry(crawl, url, outcome, leased)
            elif leased:
                self._again(crawl, url, kind, 0)
            return
        crawl.trouble = None
        match outcome:
            case Fetched():
                self._filing.fetched(crawl, url, outcome, self.dispatch.variant(crawl, url))
            case Redirected():
                self._filing.redirected(crawl, url, outcome)
            case RobotsFile():
                self._share_rules(crawl, url, Robots(outcome.text))
            case SitemapFile():
                self.rounds.read_sitemap(crawl, url, outcome)
            case Skipped() | Failed():
                self._conclude(crawl, url, kind, outcome)
        crawl.tries.pop((url, kind), None)
        crawl.chores.discard((url, kind))

    def _retry(self, crawl: Crawl, url: str, failure: Failed, leased: Leased) -> None:
        kind = leased.kind
        crawl.tries[url, kind] += 1
        tries = crawl.tries[url, kind]
        down_since = leased.host.pace.down_since
        is_out = down_since is not None and self._clock() - down_since > limits.OUTAGE_SECONDS
        if is_out and kind != "page":
            self._conclude(crawl, url, kind, failure)
            return
        if is_out and failure.reason == "timeout":
            # Pages may hang on a host that is well. If its robots.txt fails too, the rest fail with that.
            self.dispatch.add_chore(crawl, f"{origin_of(url)}/robots.txt", "robots")
        elif is_out:
            for waiting in [url, *self.frontier.drain(crawl.id, origin_of(url))]:
                if crawl.entries[waiting].state == "queued":
                    self._filing.failed(crawl, waiting, failure)
            return
        was_there = bool(crawl.visited) and host_of(url) == host_of(crawl.brief.start)
        if tries < tries_for(failure, kind, was_there) and not (crawl.brief.try_http and is_silence(failure)):
            crawl.trouble = f"Waiting to try {url} again: {failure.detail}"
            self._again(crawl, url, kind, backoff(tries))
        else:
            self._conclude(crawl, url, kind, failure)

    def _again(self, crawl: Crawl, url: str, kind: TaskKind, wait: float) -> None:
        depth = crawl.entries[url].depth if kind == "page" else 0
        self.frontier.push_at(self._clock() + wait, crawl.id, url, depth, kind)

    def _conclude(self, crawl: Crawl, url: str, kind: TaskKind, outcome: Failed | Skipped) -> None:
        crawl.tries.pop((url, kind), None)
        crawl.chores.discard((url, kind))
        crawl.trouble = None
        if kind == "robots" and isinstance(outcome, Failed):
            if crawl.brief.try_http and is_silence(outcome):
                self.rounds.fall_back_to_http(crawl)
                return
            if outcome.status is not None:
                detail = f"Its host may not be crawled for now, since robots.txt cannot be read: {outcome.detail}"
                outcome = Failed("robots_unavailable", detail)
            self._learn_rules(crawl, url, replace(outcome, status=None))
        elif kind == "robots":
            self._learn_rules(crawl, url, outcome)
        elif kind == "page" and isinstance(outcome, Failed):
            self._filing.failed(crawl, url, outcome)
        elif kind == "page" and isinstance(outcome, Skipped):
            self._filing.skipped(crawl, url, outcome)

    def _share_rules(self, reader: Crawl, url: str, rules: Robots) -> None:
        """One reading of robots.txt serves every crawl that is waiting for it with the same access."""
        origin = origin_of(url)
        sharing = {reader, *(self.crawls[number] for number in self.frontier.crawls_at(origin))}
        for crawl in sharing:
            if crawl is reader or (origin not in crawl.robots and crawl.brief.access == reader.brief.access):
                crawl.brief.try_http = False
                crawl.chores.discard((url, "robots"))
                self._learn_rules(crawl, url, rules)
        self.rounds.review(sharing - {reader})

    def _learn_rules(self, crawl: Crawl, url: str, rules: Robots | Failed | Skipped) -> None:
        crawl.robots[origin_of(url)] = (rules, self._clock())
        if lane := self.frontier.lane(crawl.id, origin_of(url)):
            self.frontier.unpark([lane])


def _awaits(crawl: Crawl, round_: int, url: str, kind: TaskKind) -> bool:
    if round_ != crawl.brief.round:
        return False
    if kind != "page":
        return (url, kind) in crawl.chores
    entry = crawl.entries.get(url)
    return entry is not None and entry.state == "queued"
