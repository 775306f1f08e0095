"""A limit on the requests that one process has open to each host."""

import asyncio
from collections import deque
from dataclasses import dataclass, field


@dataclass(slots=True)
class _Line:
    open: int = 0
    waiting: deque[tuple[int, asyncio.Future[bool]]] = field(default_factory=deque)


class HostSlots:
    """First come, first served. A host that nobody uses takes no memory."""

    def __init__(self) -> None:
        self._lines: dict[str, _Line] = {}

    async def take(self, host: str, connections: int) -> bool:
        """Waits until fewer than `connections` turns are held. False, with no turn, if the line was sent away."""
        line = self._lines.get(host) or self._lines.setdefault(host, _Line())
        if line.open < max(connections, 1) and not line.waiting:
            line.open += 1
            return True
        called = asyncio.get_running_loop().create_future()
        line.waiting.append((max(connections, 1), called))
        try:
            return bool(await called)
        except asyncio.CancelledError:
            if not called.cancelled() and called.result():
                self.give_back(host)
            raise

    def give_back(self, host: str, *, send_away: bool = False) -> None:
        line = self._lines[host]
        line.open -= 1
        while line.waiting and (send_away or line.open < line.waiting[0][0]):
            _, called = line.waiting.popleft()
            if not called.cancelled():
                called.set_result(not send_away)
                line.open += not send_away
        if not line.open:
            del self._lines[host]
