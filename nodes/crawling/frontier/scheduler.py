"""Leases tasks to workers and takes their reports: throttling, retries, probes of a failing host, and lost workers."""

from collections import Counter
from collections.abc import Callable, Collection

from msgspec.structs import replace

from nodes.crawling.frontier import header_logins
from nodes.crawling.frontier.catalog import Catalog
from nodes.crawling.frontier.holdback import HoldBack
from nodes.crawling.frontier.lifecycle import Lifecycle
from nodes.crawling.frontier.queues import HostQueues, Lease
from nodes.crawling.frontier.sessions import Sessions
from nodes.crawling.frontier.state import Crawl
from nodes.crawling.frontier.tasks import Tasks
from nodes.crawling.policy.logins import LOGOUT
from nodes.crawling.policy.retries import backoff, is_rate_limit, is_unanswered, tries_for
from nodes.crawling.policy.robots import Robots
from nodes.crawling.urls import host_of, origin_of
from rmi.limits import crawls as limits
from rmi.limits.fetching import PAUSE_SECONDS
from rmi.visits import (
    Failed,
    Fetched,
    Redirected,
    Returned,
    RobotsFile,
    SignedIn,
    SignedOut,
    SitemapFile,
    Skipped,
    Task,
    TaskKind,
    Unchanged,
    Visit,
)

_CRASHES_BEFORE_FETCHING_ALONE = 2
_FALSE_304 = Failed("http_304", "The server says Not Modified of a page that it never sent.", 304, transient=True)


class Scheduler:
    def __init__(
        self,
        crawls: dict[int, Crawl],
        queues: HostQueues,
        catalog: Catalog,
        holdback: HoldBack,
        tasks: Tasks,
        lifecycle: Lifecycle,
        sessions: Sessions,
        pauses: dict[str, float],
        clock: Callable[[], float],
        wall_clock: Callable[[], float],
    ) -> None:
        """`pauses` is stored: by origin, when its Retry-After ends."""
        self._crawls = crawls
        self._queues = queues
        self._catalog = catalog
        self._holdback = holdback
        self._tasks = tasks
        self._lifecycle = lifecycle
        self._sessions = sessions
        self._pauses = pauses
        self._clock = clock
        self._wall_clock = wall_clock
        self._crashes: Counter[str] = Counter()
        for origin, until in pauses.items():
            queues.host(f"{origin}/").throttle.pause_until(clock() + min(until - wall_clock(), PAUSE_SECONDS))

    def lease(self, worker: str, most: int, workers: int) -> list[Task]:
        now = self._clock()
        tasks: list[Task] = []
        leased = self._leased_to(worker) if self._crashes else []
        alone = any(self._crashes[url] >= _CRASHES_BEFORE_FETCHING_ALONE for url in leased)
        self._queues.refresh(now)
        while len(tasks) < most and not alone and (queue := self._queues.next_queue(now, worker, workers)):
            if (chosen := self._tasks.next_task(self._crawls[queue.crawl], queue, worker, workers, now)) is None:
                continue
            task, probe = chosen
            alone = self._crashes[task.url] >= _CRASHES_BEFORE_FETCHING_ALONE
            if alone and (leased or tasks):
                self._queues.push(task.crawl, task.url, -1, task.kind)
                break
            self._queues.start_lease(queue, task, worker, now, probe)
            self._tasks.leased_pages[task.crawl] += task.kind == "page"
            tasks.append(task)
        return tasks

    def report(self, worker: str, visit: Visit) -> None:
        lease, reported = self._queues.leases.get(visit.url), (worker, visit.crawl, visit.round, visit.kind)
        ours = lease and (lease.worker, lease.task.crawl, lease.task.round, lease.task.kind) == reported
        lease = self._end_lease(visit.url) if ours else None
        self._crashes.pop(visit.url, None)
        if lease:
            self._throttle(lease, visit)
        crawl, outcome = self._crawls.get(visit.crawl), visit.outcome
        if crawl is None or visit.round != crawl.record.round:
            return
        if visit.rendered and not crawl.record.renders:
            crawl.update(renders=True)
        if visit.browser_problem and not crawl.record.browser_problem:
            crawl.update(browser_problem=visit.browser_problem)
        if lease:
            self._sessions.observe(crawl, lease.task, visit)
        if lease and lease.probe:
            if isinstance(outcome, Failed) and outcome.transient:
                self._probe_failed(crawl, lease, outcome)
        elif _is_queued(crawl, visit.url, visit.kind):
            self._handle(crawl, visit, lease.task if lease else None)

    def revoke(self, worker: str, but: Collection[str], died: bool) -> None:
        for url in self._leased_to(worker):
            if url in but:
                continue
            lease = self._end_lease(url)
            crawl, kind = self._crawls.get(lease.task.crawl), lease.task.kind
            if not crawl or lease.probe or lease.task.round != crawl.record.round or not _is_queued(crawl, url, kind):
                continue
            if died:
                self._crashes[url] += 1
            if kind == "login":
                # It may have sent the form, so it is repeated only if the count of tries allows that.
                self._finish(crawl, url, kind)
                self._queues.unblock(crawl.id)
            elif self._crashes[url] < limits.CRASH_TRIES:
                self._queue_again(crawl, url, kind, 0)
            else:
                detail = f"A downloader crashed or hung each of the {self._crashes.pop(url)} times that it read it."
                self._give_up(crawl, url, kind, Failed("crashed", detail))

    def _leased_to(self, worker: str) -> list[str]:
        return [url for url, lease in self._queues.leases.items() if lease.worker == worker]

    def _end_lease(self, url: str) -> Lease:
        lease = self._queues.end_lease(url)
        self._tasks.leased_pages[lease.task.crawl] -= lease.task.kind == "page"
        if crawl := self._crawls.get(lease.task.crawl):
            self._sessions.end_lease(crawl, url)
            crawl.mark_changed()
        return lease

    def _throttle(self, lease: Lease, visit: Visit) -> None:
        throttle, outcome, now = lease.host.throttle, visit.outcome, self._clock()
        if isinstance(outcome, Failed) and is_rate_limit(outcome):
            throttle.rate_limited(now, lease.since, outcome.retry_after)
            wall_time = self._wall_clock()
            for origin in [origin for origin, until in self._pauses.items() if until < wall_time]:
                del self._pauses[origin]
            self._pauses[origin_of(visit.url)] = wall_time + throttle.due - now
        elif isinstance(outcome, Failed) and outcome.transient:
            if lease.probe:
                throttle.probe_failed(now)
            elif visit.kind == "page":
                throttle.failed()
        elif not isinstance(outcome, Returned):
            throttle.answered(now, visit.seconds)
        if isinstance(outcome, RobotsFile) and outcome.text and not lease.task.options.ignore_robots:
            throttle.pause_until(now + (Robots(outcome.text).delay or 0))

    def _probe_failed(self, crawl: Crawl, lease: Lease, failure: Failed) -> None:
        """After a long outage the host's URLs fail together, with no request. A late retry queues them again."""
        down_since = lease.host.throttle.down_since
        crawl.waiting_for = f"{lease.host.name} keeps failing, so it is paused until it answers: {failure.detail}"
        if down_since is not None and self._clock() - down_since > limits.OUTAGE_SECONDS:
            while urls := self._queues.drain(crawl.id, origin_of(lease.task.url)):
                for url in urls:
                    if _is_queued(crawl, url, "page"):
                        self._give_up(crawl, url, "page", failure)

    def _handle(self, crawl: Crawl, visit: Visit, task: Task | None) -> None:
        """`task` is None if the visit's lease has ended."""
        url, kind, outcome = visit.url, visit.kind, visit.outcome
        if isinstance(outcome, Unchanged):
            record = self._catalog.record(crawl, url)
            outcome = outcome if record and (record.etag or record.modified) else _FALSE_304
        match outcome:
            # Without its lease, the URL is back in the queue already.
            case Returned() | Failed(transient=True) if not task:
                return
            case Returned():
                self._queue_again(crawl, url, kind, 0)
            case _ if kind == "login":
                self._end_sign_in(crawl, visit, leased=task is not None)
            case SignedIn() | SignedOut():
                if task and self._sessions.signed_out(crawl, task):
                    self._give_up(crawl, url, kind, LOGOUT)
                elif task:
                    self._queues.push(crawl.id, url, -1, kind)
            case _ if failure := self._sessions.unopened(crawl, visit):
                self._give_up(crawl, url, kind, failure)
            case Failed(status=401) if kind == "page" and header_logins.take_refusal(crawl, url, outcome):
                self._queues.push(crawl.id, url, -1)
            case Redirected() if task and self._sessions.is_cookie_detour(crawl, task, outcome.target):
                self._queue_again(crawl, url, kind, 0)
            case Failed(status=int()) if kind == "robots" and crawl.ignores_robots(url):
                self._finish(crawl, url, kind)
                self._set_robots(crawl, url, Robots(""))
            case Failed(transient=True):
                self._retry(crawl, url, kind, outcome)
            case Failed() | Skipped():
                self._give_up(crawl, url, kind, outcome)
            case RobotsFile():
                self._finish(crawl, url, kind)
                self._share_robots(crawl, url, Robots(outcome.text))
            case SitemapFile():
                self._finish(crawl, url, kind)
                self._lifecycle.read_sitemap(crawl, url, outcome)
            case _:
                self._finish(crawl, url, kind)
                if isinstance(outcome, Fetched | Unchanged):
                    crawl.probe_urls[origin_of(url)] = url
                self._holdback.submit(crawl, url, outcome, visit.page)

    def _end_sign_in(self, crawl: Crawl, visit: Visit, leased: bool) -> None:
        """Only a sign-in that sent no credentials is tried again at once."""
        outcome = visit.outcome
        if not leased:
            return
        if isinstance(outcome, SignedIn):
            self._finish(crawl, visit.url, "login")
            self._sessions.signed_in(crawl, visit, outcome)
        elif isinstance(outcome, Failed):
            may_repeat = outcome.transient and outcome.reason == "login"
            (self._retry if may_repeat else self._give_up)(crawl, visit.url, "login", outcome)

    def _retry(self, crawl: Crawl, url: str, kind: TaskKind, failure: Failed) -> None:
        crawl.tries[url, kind] += 1
        tries = crawl.tries[url, kind]
        answered = bool(crawl.probe_urls) and host_of(url) == host_of(crawl.record.start)
        if tries < tries_for(failure, kind, answered) and not (crawl.record.try_http and is_unanswered(failure)):
            crawl.waiting_for = f"Waiting to try {url} again: {failure.detail}"
            self._queue_again(crawl, url, kind, backoff(tries))
        else:
            self._give_up(crawl, url, kind, failure)

    def _queue_again(self, crawl: Crawl, url: str, kind: TaskKind, wait: float) -> None:
        depth = crawl.entries[url].depth if kind == "page" else 0
        self._queues.push_at(self._clock() + wait, crawl.id, url, depth, kind)

    def _finish(self, crawl: Crawl, url: str, kind: TaskKind) -> None:
        crawl.tries.pop((url, kind), None)
        crawl.site_files.discard((url, kind))
        crawl.waiting_for = None
        crawl.mark_changed()

    def _give_up(self, crawl: Crawl, url: str, kind: TaskKind, outcome: Failed | Skipped) -> None:
        self._finish(crawl, url, kind)
        if kind == "page":
            self._holdback.submit(crawl, url, outcome)
        elif kind == "login":
            assert isinstance(outcome, Failed)
            self._sessions.sign_in_failed(crawl, outcome)
        elif kind == "sitemap":
            sentence = f"The sitemap {url} could not be read: {outcome.detail}"
            if isinstance(outcome, Failed) and outcome.transient:
                crawl.update(sitemap_failure=sentence)
            elif not _may_be_guess(crawl, url) or outcome.reason == "too_large":
                crawl.update(sitemap_problem=sentence)
        elif isinstance(outcome, Failed) and crawl.record.try_http and is_unanswered(outcome):
            self._lifecycle.fall_back_to_http(crawl)
        elif isinstance(outcome, Failed) and outcome.status is not None:
            detail = f"Its host may not be crawled for now, since robots.txt cannot be read: {outcome.detail}"
            self._set_robots(crawl, url, Failed("robots_unavailable", detail, transient=True))
        else:
            self._set_robots(crawl, url, replace(outcome, status=None))

    def _share_robots(self, reader: Crawl, url: str, rules: Robots) -> None:
        """One reading of robots.txt serves every crawl that waits for it with the same access."""
        origin = origin_of(url)
        for crawl in {reader, *(self._crawls[number] for number in self._queues.crawls_at(origin))}:
            if crawl is reader or (origin not in crawl.robots and crawl.record.access == reader.record.access):
                self._finish(crawl, url, "robots")
                crawl.update(try_http=False)
                self._set_robots(crawl, url, rules)

    def _set_robots(self, crawl: Crawl, url: str, rules: Robots | Failed | Skipped) -> None:
        if isinstance(rules, Robots) and crawl.ignores_robots(url):
            rules = rules.without_rules()
        crawl.robots[origin_of(url)] = (rules, self._clock())
        self._queues.unblock(crawl.id, origin_of(url))


def _may_be_guess(crawl: Crawl, sitemap: str) -> bool:
    """Whether it is one of the usual places, which are tried though most sites have nothing there."""
    return sitemap.endswith("/sitemap.xml") and origin_of(sitemap) in crawl.robots


def _is_queued(crawl: Crawl, url: str, kind: TaskKind) -> bool:
    if kind != "page":
        return (url, kind) in crawl.site_files
    return (entry := crawl.entries.get(url)) is not None and entry.state == "queued"
