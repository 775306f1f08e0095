"""The gateway's calls for the cluster's status, and for waiting until it changes."""

import os
import threading
import time

from nodes.gateway.crawl_service import CrawlService
from nodes.gateway.embedding_service import EmbeddingService
from nodes.gateway.lease_service import LeaseService
from nodes.gateway.membership import Membership
from nodes.gateway.search_log import SearchLog
from nodes.gateway.search_service import SearchService
from nodes.gateway.state import GatewayState
from rmi.limits import cluster as limits
from rmi.status import GatewayStatus, HostQueue, Status, StatusUpdate

_REFRESH_SECONDS = 0.2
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
        log: SearchLog,
        embedding: EmbeddingService,
    ) -> None:
        self._gateway = GatewayStatus(address, os.getpid())
        self._state = state
        self._membership = membership
        self._leases = leases
        self._crawls = crawls
        self._searches = searches
        self._log = log
        self._embedding = embedding
        self._refreshing = threading.Lock()
        self._refreshed_at = float("-inf")
        # Versions begin at the time, so that one from before a restart is never taken for a current one.
        self._latest = StatusUpdate(time.time_ns() // 1000, self.status())

    def status(self) -> Status:
        state, searches = self._state, self._searches
        with state.lock:
            crawls = self._crawls.infos()
            hosts = state.frontier.longest_queues(_LISTED_HOSTS)
        barrels = self._membership.statuses()
        problem = state.store.problem
        if state.journal.full:
            problem = problem or "The journal is full of pages that no barrel has taken, so crawling is paused."
        return Status(
            top_searches=self._log.top(),
            avg_response_ms=round(1000 * searches.seconds / (searches.answered or 1), 2),
            queued=sum(crawl.queued for crawl in crawls),
            gateway=self._gateway,
            barrels=barrels,
            downloaders=self._leases.statuses(),
            crawls=crawls,
            healthy=not self._membership.missing(),
            pages=self._membership.pages(guest=False),
            partitions=state.partitions,
            searches=self._log.searches,
            answered=searches.answered,
            fetched=self._leases.fetched,
            hosts=[HostQueue(*host) for host in hosts],
            problem=problem,
            public_pages=self._membership.pages(guest=True),
            semantic=self._embedding.status(),
        )

    def watch_status(self, version: int) -> StatusUpdate | None:
        """However many watch, the status is put together a few times a second, and not at all while none does.

        A watcher's first status is current, or a console could offer a first crawl that has just been started.
        """
        if not version:
            return self._refresh(max_age=0)
        deadline = time.monotonic() + limits.STATUS_POLL_SECONDS
        while (update := self._refresh(_REFRESH_SECONDS)).version == version:
            if time.monotonic() >= deadline:
                return None
            time.sleep(_REFRESH_SECONDS / 2)
        return update

    def _refresh(self, max_age: float) -> StatusUpdate:
        with self._refreshing:
            if time.monotonic() - self._refreshed_at >= max_age:
                status = self.status()
                self._refreshed_at = time.monotonic()
                if status != self._latest.status:
                    self._latest = StatusUpdate(self._latest.version + 1, status)
            return self._latest
