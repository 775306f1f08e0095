"""Computes crawl rates and search latency from successive statuses, for the charts and the status bar."""

from collections import deque

from rmi.status import Status

_POINTS = 240
_SMOOTHED_TICKS = 3


class Rates:
    def __init__(self) -> None:
        self.pages: deque[float] = deque(maxlen=_POINTS)
        """Pages a second, one point for each tick. Idle ticks soon add none, so an idle console never redraws."""
        self.latency: deque[float] = deque(maxlen=_POINTS)
        """Milliseconds, one point for each status that brought new searches."""
        self._status: Status | None = None
        self._ticks: deque[tuple[float, int, dict[int, int]]] = deque(maxlen=_SMOOTHED_TICKS + 1)

    def observe(self, status: Status | None) -> None:
        """None means that the gateway is unreachable. A restarted gateway's counters start from zero."""
        before, self._status = self._status, status
        if not before or not status or before.gateway != status.gateway:
            self._ticks.clear()
        elif (searches := status.answered - before.answered) > 0:
            spent = status.avg_response_ms * status.answered - before.avg_response_ms * before.answered
            self.latency.append(max(spent / searches, 0.0))

    def tick(self, now: float) -> bool:
        """Call it about once a second. Returns whether there is anything new to draw."""
        rate = 0.0
        if status := self._status:
            if self._ticks and now > self._ticks[0][0]:
                # Pages are reported in batches, so the rate of a single second would zigzag.
                then, fetched, _ = list(self._ticks)[-_SMOOTHED_TICKS:][0]
                rate = max(status.fetched - fetched, 0) / (now - then)
            self._ticks.append((now, status.fetched, {c.id: c.visited for c in status.crawls if c.state == "running"}))
        idle = not rate and not any(list(self.pages)[-_SMOOTHED_TICKS - 1 :])
        if not idle:
            self.pages.append(rate)
        return not idle

    def of_crawl(self, crawl: int) -> float | None:
        """Pages a second over the last few ticks, once the crawl has run for two of them."""
        points = [(time, visited[crawl]) for time, _, visited in self._ticks if crawl in visited]
        if len(points) < 2 or points[-1][0] <= points[0][0]:
            return None
        return max(points[-1][1] - points[0][1], 0) / (points[-1][0] - points[0][0])
