"""The queued URLs: queues for each host, a heap of when each host is next due, and the leases that are out."""

import heapq
import itertools
from collections import Counter, deque
from collections.abc import Callable, Iterable
from math import ceil

from msgspec import Struct

from nodes.crawling.policy.politeness import Politeness, Throttle
from nodes.crawling.url_queue import UrlQueue
from nodes.crawling.urls import host_of, hostname_of, is_loopback, origin_of
from rmi.visits import Task, TaskKind


class Host:
    __slots__ = ("delayed", "leases", "name", "queues", "scheduled", "throttle")

    def __init__(self, url: str) -> None:
        self.name = host_of(url)
        self.throttle = Throttle(is_loopback(hostname_of(url)))
        self.queues: deque[CrawlQueue] = deque()
        self.leases: dict[str, Counter[int]] = {}
        """For each worker, its leases counted by the connections that they allow."""
        self.delayed = 0
        """URLs that wait for a retry. While there are any, the host and its count of failures are kept."""
        self.scheduled = False

    def connections_for(self, worker: str, workers: int, politeness: Politeness) -> int:
        """How many requests the worker may have open with one more lease. 0 if it gets none now.

        The workers' connections add up to no more than the host's. A host that is leased ahead is shared evenly.
        """
        connections, ahead = self.throttle.connections(politeness), self.throttle.leases_ahead(politeness)
        used = sum(min(leases.total(), max(leases)) for other, leases in self.leases.items() if other != worker)
        if used and politeness.renders and self.throttle.delay_for(politeness):
            return 0
        free = most_leases = max(connections - used, 0)
        if ahead > connections:
            free, most_leases = min(free, ceil(connections / workers)), ceil(ahead / workers)
        return free if worker not in self.leases or self.leases[worker].total() < most_leases else 0


class CrawlQueue:
    """What one crawl has queued for one origin. A host serves its queues in rotation."""

    __slots__ = ("blocked", "crawl", "host", "origin", "pages", "politeness", "site_files")

    def __init__(self, crawl: int, origin: str, host: Host) -> None:
        self.crawl = crawl
        self.origin = origin
        self.host = host
        self.pages = UrlQueue()
        self.site_files: list[tuple[str, TaskKind]] = []
        """robots.txt and sitemaps, which go before the pages."""
        self.politeness = Politeness()
        self.blocked = False


class Lease(Struct, frozen=True):
    worker: str
    task: Task
    host: Host
    since: float
    probe: bool
    """The request only tests whether the host is up."""


class HostQueues:
    """Hosts are served in rotation, so a slow or dead one delays no other. No URL is leased twice at once."""

    def __init__(self) -> None:
        self.leases: dict[str, Lease] = {}
        self._hosts: dict[str, Host] = {}
        self._queues: dict[int, dict[str, CrawlQueue]] = {}
        self._due: list[tuple[float, int, Host]] = []
        self._delayed: list[tuple[float, int, int, str, int, TaskKind]] = []
        self._open_to_others: set[Host] = set()
        """Hosts whose share one worker has used up, while another may still have room."""
        self._sequence = itertools.count()

    def host(self, url: str) -> Host:
        if (host := self._hosts.get(host_of(url))) is None:
            host = self._hosts[host_of(url)] = Host(url)
            self._schedule(host)
        return host

    def push(self, crawl: int, url: str, rank: int, kind: TaskKind = "page") -> None:
        queues, origin = self._queues.setdefault(crawl, {}), origin_of(url)
        if (queue := queues.get(origin)) is None:
            queue = queues[origin] = CrawlQueue(crawl, origin, self.host(url))
            queue.host.queues.append(queue)
        if kind == "page":
            queue.pages.push(url, rank)
        else:
            queue.site_files.append((url, kind))
            queue.blocked = False
        self._schedule(queue.host)

    def push_at(self, due: float, crawl: int, url: str, rank: int, kind: TaskKind) -> None:
        self.host(url).delayed += 1
        heapq.heappush(self._delayed, (due, next(self._sequence), crawl, url, rank, kind))

    def refresh(self, now: float) -> None:
        """Call it before a worker's calls of `next_queue`."""
        while self._delayed and self._delayed[0][0] <= now:
            _, _, crawl, url, rank, kind = heapq.heappop(self._delayed)
            self.host(url).delayed -= 1
            self.push(crawl, url, rank, kind)
        while self._open_to_others:
            self._schedule(self._open_to_others.pop())

    def next_queue(self, now: float, worker: str, workers: int) -> CrawlQueue | None:
        """A queue whose host the worker may ask now. The caller must take something from it or block it."""
        while self._due and self._due[0][0] <= now:
            host = self._due[0][2]
            if host.throttle.due <= now and (queue := self._ready_queue(host, worker, workers)):
                heapq.heapreplace(self._due, (now, next(self._sequence), host))
                return queue
            heapq.heappop(self._due)
            host.scheduled = False
            if host.throttle.due > now:
                self._schedule(host)
            elif not host.queues and not host.leases and not host.delayed:
                del self._hosts[host.name]
            elif host.queues and host.throttle.leases_ahead(host.queues[0].politeness):
                self._open_to_others.add(host)
        return None

    def next_due(self) -> float | None:
        """When `next_queue` may have something without any other event."""
        return min((heap[0][0] for heap in (self._due, self._delayed) if heap), default=None)

    def start_lease(self, queue: CrawlQueue, task: Task, worker: str, now: float, probe: bool) -> None:
        self.leases[task.url] = Lease(worker, task, queue.host, now, probe)
        queue.host.leases.setdefault(worker, Counter())[task.connections] += 1
        queue.host.throttle.start_request(now, queue.politeness)

    def end_lease(self, url: str) -> Lease:
        lease = self.leases.pop(url)
        counts, connections = lease.host.leases[lease.worker], lease.task.connections
        counts[connections] -= 1
        if not counts[connections]:
            del counts[connections]
        if not counts:
            del lease.host.leases[lease.worker]
        self._schedule(lease.host)
        return lease

    def crawls_at(self, origin: str) -> list[int]:
        """The crawls that have URLs of that origin queued."""
        host = self._hosts.get(host_of(f"{origin}/"))
        return [queue.crawl for queue in host.queues if queue.origin == origin] if host else []

    def unblock(self, crawl: int, origin: str | None = None) -> None:
        for queue in self._queues_of(crawl, origin):
            queue.blocked = False
            self._schedule(queue.host)

    def drain(self, crawl: int, origin: str) -> list[str]:
        """Removes and returns a crawl's queued pages of one origin, those that wait for a retry included."""
        urls = self._cancel_delayed(crawl, lambda url, kind: kind == "page" and origin_of(url) == origin)
        for queue in self._queues_of(crawl, origin):
            urls += queue.pages
            queue.pages.clear()
        return urls

    def drop(self, crawl: int) -> None:
        """Forgets what a crawl has queued. Its leases end by themselves."""
        for queue in self._queues.pop(crawl, {}).values():
            queue.host.queues.remove(queue)
            self._schedule(queue.host)
        self._cancel_delayed(crawl, lambda url, kind: True)

    def longest(self, most: int) -> list[tuple[str, int]]:
        sizes = Counter({name: sum(len(queue.pages) for queue in host.queues) for name, host in self._hosts.items()})
        return (+sizes).most_common(most)

    def _cancel_delayed(self, crawl: int, chosen: Callable[[str, TaskKind], bool]) -> list[str]:
        urls, kept = [], []
        for delayed in self._delayed:
            _, _, owner, url, _, kind = delayed
            if owner == crawl and chosen(url, kind):
                urls.append(url)
                self.host(url).delayed -= 1
                self._schedule(self.host(url))
            else:
                kept.append(delayed)
        self._delayed = sorted(kept)
        return urls

    def _queues_of(self, crawl: int, origin: str | None) -> Iterable[CrawlQueue]:
        queues = self._queues.get(crawl, {})
        return queues.values() if origin is None else [queues[origin]] if origin in queues else []

    def _schedule(self, host: Host) -> None:
        if not host.scheduled:
            host.scheduled = True
            heapq.heappush(self._due, (host.throttle.due, next(self._sequence), host))

    def _ready_queue(self, host: Host, worker: str, workers: int) -> CrawlQueue | None:
        for _ in range(len(host.queues)):
            queue = host.queues.popleft()
            if not queue.pages and not queue.site_files:
                del self._queues[queue.crawl][queue.origin]
                continue
            host.queues.append(queue)
            if not queue.blocked and host.connections_for(worker, workers, queue.politeness):
                return queue
        return None
