"""The URLs that wait: a queue for each host, a heap of when each host is next due, and the leases that are out."""

import heapq
import itertools
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from msgspec import Struct

from nodes.crawling.policy.politeness import Manners, Pace
from nodes.crawling.url_queue import UrlQueue
from nodes.crawling.urls import host_of, hostname_of, is_loopback, origin_of
from rmi.visits import TaskKind


class Host:
    __slots__ = ("lanes", "leases", "name", "pace", "scheduled")

    def __init__(self, url: str) -> None:
        self.name = host_of(url)
        self.pace = Pace(is_loopback(hostname_of(url)))
        self.lanes: deque[Lane] = deque()
        self.leases = 0
        self.scheduled = False


class Lane:
    """What one crawl wants from one origin. The lanes of a host take turns."""

    __slots__ = ("chores", "crawl", "host", "manners", "origin", "pages", "parked")

    def __init__(self, crawl: int, origin: str, host: Host) -> None:
        self.crawl = crawl
        self.origin = origin
        self.host = host
        self.pages = UrlQueue()
        self.chores: list[tuple[str, TaskKind]] = []
        """robots.txt and sitemaps, which go before the pages."""
        self.manners = Manners()
        self.parked = False


class Leased(Struct, frozen=True):
    holder: str
    crawl: int
    round: int
    kind: TaskKind
    host: Host
    since: float


class Frontier:
    """Hosts take turns, so one that is slow or dead holds up no other. No URL is out twice at once."""

    def __init__(self) -> None:
        self.leases: dict[str, Leased] = {}
        self._hosts: dict[str, Host] = {}
        self._lanes: dict[int, dict[str, Lane]] = {}
        self._due: list[tuple[float, int, Host]] = []
        self._later: list[tuple[float, int, int, str, int, TaskKind]] = []
        self._turn = itertools.count()

    def push(self, crawl: int, url: str, rank: int, kind: TaskKind = "page") -> None:
        lanes = self._lanes.setdefault(crawl, {})
        origin = origin_of(url)
        lane = lanes.get(origin)
        if lane is None:
            host = self._hosts.get(host_of(url)) or self._hosts.setdefault(host_of(url), Host(url))
            lane = lanes[origin] = Lane(crawl, origin, host)
            host.lanes.append(lane)
        if kind == "page":
            lane.pages.push(url, rank)
        else:
            lane.chores.append((url, kind))
            lane.parked = False
        if not lane.host.scheduled:
            self._schedule(lane.host)

    def push_at(self, due: float, crawl: int, url: str, rank: int, kind: TaskKind) -> None:
        heapq.heappush(self._later, (due, next(self._turn), crawl, url, rank, kind))

    def next_lane(self, now: float) -> Lane | None:
        """A lane whose host may be asked now. The caller takes something from it or parks it."""
        while self._later and self._later[0][0] <= now:
            self.push(*heapq.heappop(self._later)[2:])
        while self._due and self._due[0][0] <= now:
            host = self._due[0][2]
            if host.pace.due <= now and (lane := self._ready_lane(host)):
                heapq.heapreplace(self._due, (now, next(self._turn), host))
                return lane
            heapq.heappop(self._due)
            host.scheduled = False
            if host.pace.due > now:
                self._schedule(host)
            elif not host.lanes and not host.leases:
                del self._hosts[host.name]
        return None

    def next_due(self) -> float | None:
        """When `next_lane` may have something without any other news."""
        return min((heap[0][0] for heap in (self._due, self._later) if heap), default=None)

    def lease(self, lane: Lane, url: str, kind: TaskKind, round_: int, holder: str, now: float) -> None:
        self.leases[url] = Leased(holder, lane.crawl, round_, kind, lane.host, now)
        lane.host.leases += 1
        lane.host.pace.start(now, lane.manners)

    def end_lease(self, url: str) -> Leased:
        leased = self.leases.pop(url)
        leased.host.leases -= 1
        self._schedule(leased.host)
        return leased

    def lane(self, crawl: int, origin: str) -> Lane | None:
        return self._lanes.get(crawl, {}).get(origin)

    def lanes(self, crawl: int) -> Iterable[Lane]:
        return self._lanes.get(crawl, {}).values()

    def crawls_at(self, origin: str) -> list[int]:
        """The crawls that have URLs of that origin waiting."""
        host = self._hosts.get(host_of(f"{origin}/"))
        return [lane.crawl for lane in host.lanes if lane.origin == origin] if host else []

    def unpark(self, lanes: Iterable[Lane]) -> None:
        for lane in lanes:
            lane.parked = False
            self._schedule(lane.host)

    def drain(self, crawl: int, origin: str) -> Iterator[str]:
        """Takes all the pages out of a lane."""
        if lane := self.lane(crawl, origin):
            while lane.pages:
                yield lane.pages.pop()
            self.unpark([lane])

    def drop(self, crawl: int) -> None:
        """Forgets what a crawl has waiting. Its leases run out by themselves."""
        for lane in self._lanes.pop(crawl, {}).values():
            lane.host.lanes.remove(lane)
            self._schedule(lane.host)
        self._later = [item for item in self._later if item[2] != crawl]
        heapq.heapify(self._later)

    def longest_queues(self, most: int) -> list[tuple[str, int]]:
        waiting = Counter({name: sum(len(lane.pages) for lane in host.lanes) for name, host in self._hosts.items()})
        return (+waiting).most_common(most)

    def _schedule(self, host: Host) -> None:
        if not host.scheduled:
            host.scheduled = True
            heapq.heappush(self._due, (host.pace.due, next(self._turn), host))

    def _ready_lane(self, host: Host) -> Lane | None:
        for _ in range(len(host.lanes)):
            lane = host.lanes.popleft()
            if not lane.pages and not lane.chores:
                del self._lanes[lane.crawl][lane.origin]
                continue
            host.lanes.append(lane)
            if not lane.parked and host.leases < host.pace.leases(lane.manners):
                return lane
        return None
