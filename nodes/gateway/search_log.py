"""The search log, in the gateway: for each hour, how often each query was searched for and its results opened."""

import heapq
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from msgspec import Struct

from nodes.gateway.store import Store
from nodes.searching.query.parser import normalise_query
from rmi.errors import InvalidRequest
from rmi.limits import search_log as limits
from rmi.search_log import LoggedQuery, Period, SearchReport
from rmi.searches import SearchRequest
from rmi.status import TopSearch

_HOUR = 3600
_HOURLY_TIMELINE_SECONDS = 48 * _HOUR
_HOURS_KEY = "search-log"
_FORMAT1_KEY = "searches"


class _Tally(Struct, array_like=True, gc=False):
    count: int = 0
    results: int | None = None
    clicks: int = 0
    last_searched: int = 0


class _Hour(Struct):
    searches: int = 0
    no_results: int = 0
    clicks: int = 0
    queries: dict[str, _Tally] = {}
    """The most recently searched last."""


class SearchLog:
    """Implements `rmi.search_log.SearchLogs`. Recording changes only memory, and `save` stores the changed hours."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self.unsaved = threading.Event()
        self._store = store
        self._clock = clock
        self._lock = threading.Lock()
        numbers = store.load(_HOURS_KEY, list[int]) or []
        self._hours = {number: store.load(_key(number), _Hour) or _Hour() for number in numbers}
        """By the number of hours since 1970."""
        self._changed: set[int] = set()
        self._adopt_top_searches()
        self._size = sum(len(hour.queries) for hour in self._hours.values())
        self._counts = Counter[str]()
        for hour in self._hours.values():
            self._counts.update({query: tally.count for query, tally in hour.queries.items()})
        self._contenders: set[str] | None = None
        """The last top ten and the queries counted since, or None when any query may be among the top ten."""
        self.save()

    @property
    def searches(self) -> int:
        """How many the log has counted, over all the days that it keeps."""
        with self._lock:
            return sum(hour.searches for hour in self._hours.values())

    def record_search(self, request: SearchRequest, results: int) -> None:
        if not (query := _logged(request.words)):
            return
        now = int(self._clock())
        number = now // _HOUR
        with self._lock:
            hour = self._hours.setdefault(number, _Hour())
            hour.searches += 1
            hour.no_results += not results
            self._size += query not in hour.queries
            hour.queries[query] = tally = hour.queries.pop(query, _Tally())
            tally.count, tally.results, tally.last_searched = tally.count + 1, results, now
            self._counts[query] += 1
            if self._contenders is not None:
                self._contenders.add(query)
            self._mark_changed(number)
            if len(hour.queries) > limits.LOGGED_QUERIES_AN_HOUR:
                self._drop_rarer_half(number)
            if self._size > limits.LOGGED_QUERIES:
                self._drop_rarer_half(max(self._hours, key=lambda other: len(self._hours[other].queries)))

    def record_click(self, request: SearchRequest) -> None:
        query, now = _logged(request.words), int(self._clock()) // _HOUR
        with self._lock:
            for number in range(now, now - limits.CLICK_HOURS - 1, -1):
                if (hour := self._hours.get(number)) and (tally := hour.queries.get(query)):
                    hour.clicks += 1
                    tally.clicks += 1
                    self._mark_changed(number)
                    return

    def top(self) -> list[TopSearch]:
        """The ten most frequent queries."""
        with self._lock:
            contenders = self._counts if self._contenders is None else self._contenders
            best = heapq.nsmallest(10, contenders, key=lambda query: (-self._counts[query], query))
            self._contenders = set(best)
            return [TopSearch(query, self._counts[query]) for query in best]

    def search_report(self, seconds: float, limit: int) -> SearchReport:
        if not (seconds > 0 and limit > 0):
            raise InvalidRequest("The period and the limit must be above zero.")
        now = self._clock()
        since = now - min(seconds, limits.SEARCH_LOG_DAYS * 24 * _HOUR)
        numbers = range(int(since) // _HOUR, int(now) // _HOUR + 1)
        with self._lock:
            hours = {number: self._hours[number] for number in numbers if number in self._hours}
            tallies = [hour.queries.copy() for hour in hours.values()]
        queries = _merged(tallies, int(since))
        hourly = seconds <= _HOURLY_TIMELINE_SECONDS
        timeline = _timeline(hours, numbers, 1 if hourly else 24)
        return SearchReport(
            searches=sum(period.searches for period in timeline),
            no_results=sum(period.no_results for period in timeline),
            clicks=sum(period.clicks for period in timeline),
            step="hour" if hourly else "day",
            timeline=timeline,
            top=queries[:limit],
            without_results=[query for query in queries if query.results == 0][:limit],
            without_clicks=[query for query in queries if query.results and not query.clicks][:limit],
        )

    def save(self) -> None:
        """Drops the hours that are too old, and stores those that changed. The caller has the gateway's lock."""
        oldest = int(self._clock()) // _HOUR - limits.SEARCH_LOG_DAYS * 24
        with self._lock:
            for number in [number for number in self._hours if number < oldest]:
                self._drop(number, list(self._hours[number].queries))
                del self._hours[number]
            self.unsaved.clear()
            for number in self._changed:
                if number in self._hours:
                    self._store.save(_key(number), self._hours[number])
                else:
                    del self._store[_key(number)]
            if self._changed:
                self._store.save(_HOURS_KEY, list(self._hours))
            self._changed.clear()

    def _adopt_top_searches(self) -> None:
        """Format 1 kept counts with no dates. They become searches of this hour."""
        if counts := self._store.load(_FORMAT1_KEY, list[tuple[str, int]]):
            now = int(self._clock())
            hour = self._hours.setdefault(now // _HOUR, _Hour())
            for words, count in counts:
                hour.queries.setdefault(_logged(words), _Tally(last_searched=now)).count += count
                hour.searches += count
            del self._store[_FORMAT1_KEY]
            self._mark_changed(now // _HOUR)

    def _drop_rarer_half(self, number: int) -> None:
        queries = self._hours[number].queries
        self._drop(number, sorted(queries, key=lambda query: queries[query].count)[: len(queries) // 2])

    def _drop(self, number: int, queries: list[str]) -> None:
        for query in queries:
            self._counts[query] -= self._hours[number].queries.pop(query).count
            if not self._counts[query]:
                del self._counts[query]
        self._size -= len(queries)
        self._contenders = None
        self._mark_changed(number)

    def _mark_changed(self, number: int) -> None:
        self._changed.add(number)
        if not self.unsaved.is_set():
            self.unsaved.set()


def _key(hour: int) -> str:
    return f"{_HOURS_KEY}:{hour}"


def _logged(words: str) -> str:
    query, most = normalise_query(words), limits.LOGGED_QUERY_CHARACTERS
    return query if len(query) <= most else f"{query[: most - 1]}…"


def _merged(hours: Iterable[dict[str, _Tally]], since: int) -> list[LoggedQuery]:
    """The queries of these hours, which come oldest first, by falling count."""
    sums: dict[str, _Tally] = {}
    for tallies in hours:
        for query, tally in tallies.items():
            if tally.last_searched >= since:
                total = sums.setdefault(query, _Tally())
                total.count += tally.count
                total.clicks += tally.clicks
                total.results = tally.results
    queries = (LoggedQuery(query, total.count, total.results, total.clicks) for query, total in sums.items())
    return sorted(queries, key=lambda logged: (-logged.count, logged.query))


def _timeline(hours: dict[int, _Hour], numbers: range, step: int) -> list[Period]:
    periods = []
    for first in range(numbers.start - numbers.start % step, numbers.stop, step):
        within = [hours[number] for number in range(first, first + step) if number in hours]
        periods.append(
            Period(
                datetime.fromtimestamp(first * _HOUR, UTC).isoformat(),
                sum(hour.searches for hour in within),
                sum(hour.no_results for hour in within),
                sum(hour.clicks for hour in within),
            )
        )
    return periods
