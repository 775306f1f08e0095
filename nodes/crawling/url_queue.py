"""The priority queue of one host's URLs, for the frontier and for `googol schedule`."""

import heapq
from collections import deque
from collections.abc import Iterator


class UrlQueue:
    """Pops the lowest rank first, and equal ranks in order of arrival. A URL costs one pointer."""

    __slots__ = ("_ranks", "_size", "_urls")

    def __init__(self) -> None:
        self._urls: dict[int, deque[str]] = {}
        self._ranks: list[int] = []
        self._size = 0

    def push(self, url: str, rank: int) -> None:
        urls = self._urls.get(rank)
        if urls is None:
            urls = self._urls[rank] = deque()
            heapq.heappush(self._ranks, rank)
        urls.append(url)
        self._size += 1

    def pop(self) -> str:
        urls = self._urls[self._ranks[0]]
        url = urls.popleft()
        if not urls:
            del self._urls[heapq.heappop(self._ranks)]
        self._size -= 1
        return url

    def clear(self) -> None:
        self._urls.clear()
        self._ranks.clear()
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[str]:
        for rank in sorted(self._ranks):
            yield from self._urls[rank]
