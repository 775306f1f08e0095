"""Spaces the requests to a host while its pages are being rendered. It runs in downloaders and site tools.

The frontier spaces the pages that it leases. It cannot see the requests that their scripts make.
"""

import asyncio
import time
from collections.abc import Callable

_HOSTS_BEFORE_PRUNING = 1000


class Pacer:
    def __init__(self) -> None:
        self._due: dict[str, float] = {}
        """By host, the time before which no request starts."""

    def __contains__(self, host: str) -> bool:
        return host in self._due

    def seconds_left(self, host: str) -> float:
        return max(self._due.get(host, 0) - time.monotonic(), 0)

    async def wait(self, host: str, on_wait: Callable[[float], None] = lambda seconds: None) -> None:
        """Returns when a request may start. Call `start` before awaiting anything else."""
        while seconds := self.seconds_left(host):
            on_wait(seconds)
            await asyncio.sleep(seconds)

    def start(self, host: str, delay: float) -> None:
        if not delay:
            return
        now = time.monotonic()
        if len(self._due) > _HOSTS_BEFORE_PRUNING:
            self._due = {name: due for name, due in self._due.items() if due > now}
        self._due[host] = max(self._due.get(host, 0), now + delay)
