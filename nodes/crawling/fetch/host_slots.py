"""Limits the requests that one downloader or site tool has open to each host."""

import asyncio
from collections import deque
from dataclasses import dataclass, field


@dataclass(slots=True)
class _Host:
    open: int = 0
    waiting: deque[tuple[int, asyncio.Future[bool]]] = field(default_factory=deque)
    """Each with its own limit on open requests."""


class HostSlots:
    """First come, first served. A host with no open request takes no memory."""

    def __init__(self) -> None:
        self._hosts: dict[str, _Host] = {}

    async def acquire(self, name: str, connections: int) -> bool:
        """Waits until fewer than `connections` slots are taken. False, with no slot, if the waiters were dismissed."""
        host = self._hosts.get(name) or self._hosts.setdefault(name, _Host())
        if host.open < max(connections, 1) and not host.waiting:
            host.open += 1
            return True
        granted: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        host.waiting.append((max(connections, 1), granted))
        try:
            return await granted
        except asyncio.CancelledError:
            if not granted.cancelled() and granted.result():
                self.release(name)
            raise

    def release(self, name: str, *, dismiss_waiters: bool = False) -> None:
        host = self._hosts[name]
        host.open -= 1
        while host.waiting and (dismiss_waiters or host.open < host.waiting[0][0]):
            _, granted = host.waiting.popleft()
            if not granted.cancelled():
                granted.set_result(not dismiss_waiters)
                host.open += not dismiss_waiters
        if not host.open:
            del self._hosts[name]
