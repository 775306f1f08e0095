"""The gateway's side of downloaders: leasing, taking reports, and noticing the dead."""

import time
from collections import deque

from nodes.gateway.state import GatewayState
from rmi.limits import cluster as limits
from rmi.status import DownloaderStatus
from rmi.visits import Returned, Task, Visit, Worker

_LEASE_POLL_SECONDS = 1.0
_OFFLINE_SECONDS = 2.5
_LISTED_SECONDS = 3600.0
# Hosts that fall due within this time of each other are leased together.
_GRAIN_SECONDS = 0.005
_LEASE_TASKS = 128


class _Known:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.heard_at = time.monotonic()
        self.pages = 0
        self.held = 0
        """About how many URLs it has yet to report."""

    @property
    def silence(self) -> float:
        return time.monotonic() - self.heard_at


class LeaseService:
    def __init__(self, state: GatewayState) -> None:
        self.fetched = 0
        self._state = state
        self._known: dict[str, _Known] = {}
        """By run. Replaced and never changed, so that it is read without a lock."""
        self._replaced: deque[str] = deque(maxlen=limits.NODE_CONNECTIONS)

    def lease(self, worker: Worker, most: int, holding: list[str]) -> list[Task]:
        state, planner = self._state, self._state.planner
        deadline = time.monotonic() + _LEASE_POLL_SECONDS
        with state.lock:
            known = self._hear(worker)
            planner.take_back(worker.run, but=set(holding))
            known.held = len(holding)
            while True:
                # Or else one downloader would take all that a host allows, while another stood idle.
                if any(other.held < known.held and other.silence < _OFFLINE_SECONDS for other in self._known.values()):
                    state.lock.wait(_GRAIN_SECONDS)
                # A run that died while this call waited, and was replaced, would hold its URLs for ever.
                stopped = state.store.problem or state.journal.full or worker.run not in self._known
                tasks = [] if stopped else planner.lease(worker.run, min(most, _LEASE_TASKS))
                if planner.catalog.touched:
                    # URLs that were refused on their way out need not be on disk yet: they would be refused again.
                    state.stage()
                    state.lock.notify_all()
                left = deadline - time.monotonic()
                if tasks or left <= 0 or most <= 0:
                    known.heard_at = time.monotonic()
                    known.held += len(tasks)
                    return tasks
                due = None if stopped else planner.next_due()
                state.lock.wait(left if due is None else min(left, max(due, _GRAIN_SECONDS)))

    def report(self, worker: Worker, visits: list[Visit]) -> None:
        with self._state.writing({visit.url: visit.page for visit in visits if visit.page}) as planner:
            pages = sum(visit.kind == "page" and not isinstance(visit.outcome, Returned) for visit in visits)
            known = self._hear(worker)
            known.pages += pages
            known.held -= len(visits)
            self.fetched += pages
            planner.report(worker.run, visits)

    def any_online(self) -> bool:
        return any(known.silence < _OFFLINE_SECONDS for known in self._known.values())

    def expire(self) -> None:
        """Needs the gateway's lock."""
        for run, known in self._known.items():
            if known.silence > limits.LEASE_SECONDS:
                self._state.planner.take_back(run, died=True)
        self._known = {run: known for run, known in self._known.items() if known.silence < _LISTED_SECONDS}

    def statuses(self) -> list[DownloaderStatus]:
        rows = sorted(self._known.values(), key=lambda known: known.worker.name)
        return [DownloaderStatus(k.worker.name, k.worker.pid, k.silence < _OFFLINE_SECONDS, k.pages) for k in rows]

    def _hear(self, worker: Worker) -> _Known:
        known = self._known.get(worker.run)
        if known is None:
            known = _Known(worker)
            # A new run under a known name is a restart. One that speaks after it was replaced only shares the name.
            namesakes = {run for run, other in self._known.items() if other.worker.name == worker.name}
            earlier = set() if worker.run in self._replaced else namesakes
            self._replaced.extend(earlier)
            for run in earlier:
                known.pages += self._known[run].pages
                self._state.planner.take_back(run, died=True)
            self._known = {run: other for run, other in self._known.items() if run not in earlier} | {worker.run: known}
        known.heard_at = time.monotonic()
        return known
