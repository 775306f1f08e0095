"""Admission control for queries: bounded concurrency, fair queuing and load shedding.

The gateway and the web server each run one. A query's cost is estimated from its size before it runs. Large queries
have a few slots of their own, so they never take those of ordinary ones, even when all come from one address.
"""

import threading
from collections import deque
from collections.abc import Hashable
from concurrent.futures import Future

from rmi.errors import Busy
from rmi.limits import cluster as limits

BUSY = "Too many requests are waiting. Try again in a moment."
_SMALLEST_CLASS = 32


class FairQueue:
    """A fixed number of slots, given to the flows that wait for one in round-robin order. Thread-safe."""

    def __init__(self, slots: int, max_waiting: int) -> None:
        self._free = slots
        self._room = max_waiting
        self._flows: dict[Hashable, deque[Future[None]]] = {}
        """The first is served next."""
        self._lock = threading.Lock()

    def acquire(self, flow: Hashable) -> Future[None] | None:
        """Takes a slot and returns None, or returns a ticket that resolves once the slot is taken. Never blocks.

        When the queue is full, the newest ticket of the longest flow fails with Busy. That may be the one returned.
        """
        with self._lock:
            if self._free:
                self._free -= 1
                return None
            ticket: Future[None] = Future()
            ticket.set_running_or_notify_cancel()  # Only `release` may withdraw it.
            self._flows.setdefault(flow, deque()).append(ticket)
            self._room -= 1
            if self._room < 0:
                longest = max([flow, *self._flows], key=lambda other: len(self._flows[other]))
                self._remove(longest, self._flows[longest][-1]).set_exception(Busy(BUSY))
            return ticket

    def release(self, flow: Hashable, ticket: Future[None] | None) -> None:
        """Must follow every `acquire`, whatever became of its ticket."""
        with self._lock:
            if ticket and not ticket.done():
                self._remove(flow, ticket)
            elif ticket and ticket.exception():
                return
            elif self._flows:
                first = next(iter(self._flows))
                self._flows[first] = waiting = self._flows.pop(first)
                self._remove(first, waiting[0]).set_result(None)
            else:
                self._free += 1

    def _remove(self, flow: Hashable, ticket: Future[None]) -> Future[None]:
        self._flows[flow].remove(ticket)
        if not self._flows[flow]:
            del self._flows[flow]
        self._room += 1
        return ticket


class Admission:
    """The two queues of one process."""

    def __init__(self) -> None:
        self._ordinary = FairQueue(limits.QUERY_SLOTS, limits.WAITING_QUERIES)
        self._heavy = FairQueue(limits.HEAVY_QUERY_SLOTS, limits.WAITING_HEAVY_QUERIES)

    def classify(self, caller: Hashable, words: str = "", page: int = 1) -> tuple[FairQueue, Hashable]:
        """The queue and the flow of a query. Each caller has one flow for each doubling of its size and of its words.

        Phrases have flows of their own, since a short one of common words can cost as much as a long query.
        """
        size = len(words.encode(errors="replace")) + page - 1
        queue = self._heavy if size > limits.HEAVY_QUERY_BYTES else self._ordinary
        return queue, (
            caller,
            (size // _SMALLEST_CLASS).bit_length(),
            (words.count(" ") // 2).bit_length(),
            '"' in words,
        )
