"""The gateway's calls for downloaders: leasing URLs, taking reports, and noticing a downloader that has died."""

import time
from collections import deque

from nodes.gateway.state import GatewayState
from rmi.limits import cluster as limits
from rmi.status import DownloaderStatus
from rmi.visits import Returned, SignedOut, Task, Visit, Worker

_LEASE_POLL_SECONDS = 1.0
# Hosts that fall due within this time of each other are leased together.
_SHORTEST_WAIT_SECONDS = 0.005


class _Downloader:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.heard_at = time.monotonic()
        self.pages = 0

    @property
    def silent_seconds(self) -> float:
        return time.monotonic() - self.heard_at

    @property
    def online(self) -> bool:
        return self.silent_seconds < limits.DOWNLOADER_OFFLINE_SECONDS


class LeaseService:
    def __init__(self, state: GatewayState) -> None:
        self.fetched = 0
        self._state = state
        self._downloaders: dict[str, _Downloader] = {}
        """By run. The dict is replaced and never changed, so that it can be read without a lock."""
        self._replaced_runs: deque[str] = deque(maxlen=limits.NODE_CONNECTIONS)

    def lease(self, worker: Worker, most: int, leased: list[str]) -> list[Task]:
        state, frontier = self._state, self._state.frontier
        deadline = time.monotonic() + _LEASE_POLL_SECONDS
        with state.lock:
            downloader = self._register(worker)
            frontier.revoke(worker.run, but=set(leased))
            while True:
                # A run that died and was replaced while this call waited would never return its URLs.
                stopped = state.store.problem or state.journal.full or worker.run not in self._downloaders
                tasks = [] if stopped else frontier.lease(worker.run, min(most, limits.LEASE_TASKS), self.online or 1)
                # URLs that robots.txt refused need no commit yet: after a crash they would be refused again.
                state.stage()
                if any(task.kind == "login" for task in tasks):
                    # A try that a crash made the gateway forget could help to lock the account.
                    state.commit()
                left = deadline - time.monotonic()
                if tasks or left <= 0 or most <= 0:
                    downloader.heard_at = time.monotonic()
                    return tasks
                due = None if stopped else frontier.next_due()
                state.lock.wait(left if due is None else min(left, max(due, _SHORTEST_WAIT_SECONDS)))

    def report(self, worker: Worker, visits: list[Visit]) -> None:
        with self._state.writing() as frontier:
            pages = sum(
                visit.kind == "page" and not isinstance(visit.outcome, Returned | SignedOut) for visit in visits
            )
            self._register(worker).pages += pages
            self.fetched += pages
            frontier.report(worker.run, visits)

    @property
    def online(self) -> int:
        return sum(downloader.online for downloader in self._downloaders.values())

    def expire(self) -> None:
        """Revokes the leases of silent downloaders. Needs the gateway's lock."""
        listed = {}
        for run, downloader in self._downloaders.items():
            if downloader.silent_seconds > limits.LEASE_SECONDS:
                self._state.frontier.revoke(run, died=True)
            if downloader.silent_seconds < limits.DOWNLOADER_LISTED_SECONDS:
                listed[run] = downloader
        self._downloaders = listed

    def statuses(self) -> list[DownloaderStatus]:
        rows = sorted(self._downloaders.values(), key=lambda downloader: downloader.worker.name)
        return [DownloaderStatus(row.worker.name, row.worker.pid, row.online, row.pages) for row in rows]

    def _register(self, worker: Worker) -> _Downloader:
        if (downloader := self._downloaders.get(worker.run)) is None:
            downloader, others = _Downloader(worker), dict(self._downloaders)
            # A new run under a known name is a restart. A run that calls after it was replaced only shares the name.
            if worker.run not in self._replaced_runs:
                for run in [run for run, other in others.items() if other.worker.name == worker.name]:
                    self._replaced_runs.append(run)
                    downloader.pages += others.pop(run).pages
                    self._state.frontier.revoke(run, died=True)
            self._downloaders = others | {worker.run: downloader}
        downloader.heard_at = time.monotonic()
        return downloader
