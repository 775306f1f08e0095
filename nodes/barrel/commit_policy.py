"""When a barrel commits. Each commit makes a segment that must be merged later, so a large backlog waits longer."""

import time
from collections.abc import Callable

from rmi.journal import Change
from rmi.limits import cluster as limits


class CommitPolicy:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._oldest: float | None = None
        self._backlog = 0

    def applied(self, change: Change) -> None:
        self._oldest = self._clock() if self._oldest is None else self._oldest
        self._backlog += len(change.operations)

    def committed(self) -> None:
        self._oldest, self._backlog = None, 0

    def seconds_left(self) -> float | None:
        """Until the next commit is due. None while there is nothing to commit."""
        if self._oldest is None:
            return None
        interval = limits.COMMIT_SECONDS * (1 + self._backlog / limits.COMMIT_BACKLOG_PAGES)
        return max(0.0, self._oldest + min(interval, limits.LONGEST_COMMIT_SECONDS) - self._clock())
