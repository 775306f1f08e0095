"""The URL scheduler of the `schedule` site tool: hosts in the order first seen, and shallow URLs first within each."""

import heapq
import re
from collections.abc import Iterator

from nodes.crawling.url_queue import UrlQueue

# The scheduler prints URLs as they were typed, so it does without the crawler's normalisation.
_URL = re.compile(r"(https?://)([^/?#@]*@)?(?:www\.)?([^/?#\s]+)(/[^?#]*)?(\?[^#]*)?(?:#.*)?", re.IGNORECASE)
_DROPPED_ENDINGS = (".jpg", ".gif", ".mp3", ".avi", ".doc", ".pdf")


class Scheduler:
    """Each operation takes time in proportion to the URLs that it adds, returns or removes."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = {}
        self._queues: list[UrlQueue] = []
        self._queued: set[str] = set()
        # A heap of the positions of hosts that may have URLs, so that `take` never passes an empty host twice.
        self._filled: list[int] = []

    def add(self, typed: str) -> bool:
        """False for a URL that is dropped, for its scheme or for its kind of file."""
        if not (parts := _URL.fullmatch(typed)):
            return False
        scheme, user, host, path, query = parts.groups("")
        path, host = path.rstrip("/"), host.lower()
        if path.lower().endswith(_DROPPED_ENDINGS):
            return False
        url = f"{scheme.lower()}{user}{host}{path}{query}"
        if url not in self._queued:
            position = self._positions.setdefault(host, len(self._queues))
            if position == len(self._queues):
                self._queues.append(UrlQueue())
            if not self._queues[position]:
                heapq.heappush(self._filled, position)
            self._queues[position].push(url, path.count("/"))
            self._queued.add(url)
        return True

    def take(self, count: int) -> list[str]:
        urls: list[str] = []
        while self._filled and len(urls) < count:
            queue = self._queues[self._filled[0]]
            urls += self._pop(queue, count - len(urls))
            if not queue:
                heapq.heappop(self._filled)
        return urls

    def take_all(self) -> list[str]:
        return self.take(len(self._queued))

    def take_from(self, host: str, count: int) -> list[str]:
        return self._pop(self._queue_of(host), count)

    def peek(self, host: str) -> Iterator[str]:
        return iter(self._queue_of(host))

    def hosts(self) -> Iterator[str]:
        return iter(self._positions)

    def clear_host(self, host: str) -> None:
        queue = self._queue_of(host)
        self._queued.difference_update(queue)
        queue.clear()

    def clear(self) -> None:
        self._positions.clear()
        self._queues.clear()
        self._queued.clear()
        self._filled.clear()

    def _queue_of(self, typed: str) -> UrlQueue:
        host = typed.lower()
        position = self._positions.get(host, self._positions.get(host.removeprefix("www.")))
        return UrlQueue() if position is None else self._queues[position]

    def _pop(self, queue: UrlQueue, count: int) -> list[str]:
        urls = [queue.pop() for _ in range(min(count, len(queue)))]
        self._queued.difference_update(urls)
        return urls
