"""When a barrel commits during a crawl: often while people search it, and seldom while nobody does.

Each commit makes a segment, which tantivy then merges again and again. Unasked, a barrel therefore rests, and the query
that wakes it waits for one commit.
"""

import threading
import time
from collections.abc import Callable

from rmi.journal import JournalRun
from rmi.limits import cluster as limits

_NAP_SECONDS = 0.1


class Cadence:
    """One thread applies and commits, while any number of others ask."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._asked_at = float("-inf")
        self._asked = threading.Event()
        self._awake = threading.Event()
        self._awake.set()
        self._since = float("inf")
        """When the oldest uncommitted change was applied."""
        self._urls = self._bytes = 0

    @property
    def resting(self) -> bool:
        """It holds back pages that it would have committed by now, had anyone asked."""
        return not self._awake.is_set()

    def before_query(self) -> None:
        self._asked_at = self._clock()
        if self.resting:
            self._asked.set()
            self._awake.wait(limits.WAKE_SECONDS)

    def is_due(self, run: JournalRun, committed: int) -> bool:
        """Call it with each run that has been applied, while some are not committed."""
        now = self._clock()
        self._since = min(self._since, now)
        for change in run.changes:
            self._urls += len(change.operations)
        waited = now - self._since
        if not run.more or waited < limits.COMMIT_SECONDS:
            return not run.more
        if committed < run.awaited or now - self._asked_at < limits.REST_SECONDS:
            return True
        self._awake.clear()
        return waited >= limits.REST_SECONDS or self._urls >= limits.REST_URLS or self._bytes >= limits.REST_BYTES

    def settled(self) -> None:
        """All that was applied is committed, or dropped."""
        self._since, self._urls, self._bytes = float("inf"), 0, 0
        self._awake.set()

    def nap(self) -> None:
        self._asked.wait(_NAP_SECONDS)
        self._asked.clear()
