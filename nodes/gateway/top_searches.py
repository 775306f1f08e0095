"""Counts submitted searches for the top ten, in the gateway."""

import heapq
import threading

from nodes.gateway.store import Store
from rmi.limits import cluster as limits
from rmi.status import TopSearch


class TopSearches:
    def __init__(self, store: Store) -> None:
        self.unsaved = threading.Event()
        self._store = store
        self._lock = threading.Lock()
        self._counts = dict(store.load("searches", list[tuple[str, int]]) or [])
        """The most recent last."""
        self._top: list[TopSearch] | None = None

    def count(self, query: str) -> None:
        with self._lock:
            self._counts[query] = self._counts.pop(query, 0) + 1
            if len(self._counts) >= 2 * limits.COUNTED_SEARCHES:
                self._counts = dict(sorted(self._counts.items(), key=lambda item: item[1])[-limits.COUNTED_SEARCHES :])
            self._top = None
        self.unsaved.set()

    def top(self) -> list[TopSearch]:
        with self._lock:
            if self._top is None:
                best = heapq.nsmallest(10, self._counts.items(), key=lambda item: (-item[1], item[0]))
                self._top = [TopSearch(*item) for item in best]
            return self._top

    def save(self) -> None:
        """Stores the counts if they changed. The caller has the gateway's lock."""
        if self.unsaved.is_set():
            self.unsaved.clear()
            with self._lock:
                self._store.save("searches", list(self._counts.items()))
