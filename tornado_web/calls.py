"""The gateway calls that answer requests, in the web server. Each passes admission control first."""

import asyncio
from collections.abc import Hashable
from typing import cast

from rmi.admission import BUSY, Admission
from rmi.async_client import AsyncClient
from rmi.errors import Busy
from rmi.limits import cluster as limits
from rmi.pool import ConnectionPool
from rmi.searches import SearchRequest
from rmi.status import Status


class Calls:
    """The gateway sees the whole web server as one caller, so fairness between visitors is decided here."""

    def __init__(self, pool: ConnectionPool) -> None:
        self._client = AsyncClient(pool, limits.QUERY_SLOTS + limits.HEAVY_QUERY_SLOTS)
        self._admission = Admission()
        self._status: asyncio.Task[object] | None = None

    async def shared_status(self) -> Status:
        """Concurrent requests share one call, because it waits for the gateway's lock and any guest can cause it."""
        if self._status is None or self._status.done():
            self._status = asyncio.create_task(self(None, "status", (), {}))
        return cast(Status, await self._status)

    async def __call__(
        self, caller: Hashable, method: str, arguments: tuple[object, ...], keywords: dict[str, object]
    ) -> object:
        """Waits for a slot or raises Busy, and then calls the gateway's method of that name."""
        match method, arguments:
            case _, (SearchRequest(words=words, page=page), *_):
                pass
            case "suggest" | "ask", (str(words), *_):
                page = 1
            case _:
                words, page = "", 1
        queue, flow = self._admission.classify((caller, method), words, page)
        ticket = queue.acquire(flow)
        try:
            if ticket:
                try:
                    await asyncio.wait_for(asyncio.wrap_future(ticket), limits.QUEUE_SECONDS)
                except TimeoutError:
                    raise Busy(BUSY) from None
            return await self._client.call(method, arguments, keywords)
        finally:
            queue.release(flow, ticket)
