"""The cluster's status, and waiting for it to change."""

import os
import threading
import time

from nodes.gateway.crawl_service import CrawlService
from nodes.gateway.lease_service import LeaseService
from nodes.gateway.membership import Membership
from nodes.gateway.search_service import SearchService
from nodes.gateway.state import GatewayState
from nodes.gateway.top_searches import TopSearches
from rmi.limits import cluster as limits
from rmi.status import GatewayStatus, HostQueue, Status, StatusUpdate

_LOOK_SECONDS = 0.2
_LISTED_HOSTS = 20


class StatusService:
    def __init__(
        self,
        address: str,
        state: GatewayState,
        membership: Membership,
        leases: LeaseService,
        crawls: CrawlService,
        searches: SearchService,
        top: TopSearches,
    ) -> None:
        self._gateway = GatewayStatus(address, os.getpid())
        self._state = state
        self._membership = membership
        self._leases = leases
        self._crawls = crawls
        self._searches = searches
        self._top = top
        self._looking = threading.Lock()
        self._looked_at = float("-inf")
        # Versions begin at the time, so that one from before a restart is never taken for a current one.
        self._latest = StatusUpdate(time.time_ns() // 1000, self.status())

    def status(self) -> Status:
        state, searches = self._state, self._searches
        with state.lock:
            crawls = self._crawls.infos()
            hosts = state.planner.frontier.longest_queues(_LISTED_HOSTS)
        barrels = self._membership.statuses()
        problem = state.store.problem
        if state.journal.full:
            problem = problem or "The journal is full of pages that no barrel has taken, so crawling is paused."
        pages = 0
        for partition in range(state.partitions):
            replicas = [(m.serving, m.foreign, m.seq, m.state.pages) for m in self._membership.of(partition)]
            pages += max(replicas)[-1] if replicas else 0
        return Status(
            top_searches=self._top.top(),
            avg_response_ms=round(1000 * searches.seconds / (searches.answered or 1), 2),
            queued=sum(crawl.queued for crawl in crawls),
            gateway=self._gateway,
            barrels=barrels,
            downloaders=self._leases.statuses(),
            crawls=crawls,
            healthy=not self._membership.missing(),
            pages=pages,
            partitions=state.partitions,
            searches=searches.answered,
            fetched=self._leases.fetched,
            hosts=[HostQueue(*host) for host in hosts],
            problem=problem,
        )

    def watch_status(self, version: int) -> StatusUpdate | None:
        """However many watch, the status is put together a few times a second, and not at all while none does."""
        deadline = time.monotonic() + limits.POLL_SECONDS
        while (update := self._look()).version == version:
            if time.monotonic() >= deadline:
                return None
            time.sleep(_LOOK_SECONDS / 2)
        return update

    def _look(self) -> StatusUpdate:
        with self._looking:
            if time.monotonic() - self._looked_at >= _LOOK_SECONDS:
                status = self.status()
                self._looked_at = time.monotonic()
                if status != self._latest.status:
                    self._latest = StatusUpdate(self._latest.version + 1, status)
            return self._latest
