"""Exponential backoff, for every process that retries an unavailable node."""

import random

from rmi.limits import cluster as limits


class Backoff:
    """Waits that double up to a limit, with jitter so that those who failed together do not return together."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._ceiling = limits.FIRST_RECONNECT_SECONDS

    def next(self) -> float:
        """Seconds to wait now."""
        wait = random.uniform(self._ceiling / 2, self._ceiling)
        self._ceiling = min(self._ceiling * 2, limits.RECONNECT_SECONDS)
        return wait
