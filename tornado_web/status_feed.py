"""One poll of the gateway's status, for any number of readers."""

import asyncio
from collections.abc import Awaitable, Callable

from rmi.backoff import Backoff
from rmi.contracts import Gateway
from rmi.errors import GoogolError
from rmi.limits import web as limits
from tornado_web.messages import error_message, message
from tornado_web.threads import Threads


class StatusFeed:
    """Holds only the newest message, so a slow reader skips those in between and nothing queues for it."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._thread = Threads(1, 0)
        self._readers = 0
        self._poller: asyncio.Task[None] | None = None
        self._newest: bytes | None = None
        self._changed = asyncio.Event()

    async def relay(self, send: Callable[[bytes], Awaitable[None]]) -> None:
        """Sends the status now and after each change, or an error when the gateway is lost, until cancelled."""
        self._readers += 1
        if not self._poller:
            self._poller = asyncio.create_task(self._poll())
        try:
            sent = None
            while True:
                if self._newest is None or self._newest == sent:
                    await self._changed.wait()
                else:
                    sent = self._newest
                    await send(sent)
        finally:
            self._readers -= 1

    async def _poll(self) -> None:
        version, lost, backoff = 0, False, Backoff()
        try:
            while self._readers:
                try:
                    update = await self._thread(self._gateway.watch_status, version)
                except GoogolError as error:
                    if not lost:
                        self._publish(error_message(error))
                    version, lost = 0, True
                    await asyncio.sleep(backoff.next())
                    continue
                if update:
                    version, lost = update.version, False
                    backoff.reset()
                    self._publish(message("status", update.status))
                    await asyncio.sleep(limits.STATUS_GAP_SECONDS)
        finally:
            self._poller = self._newest = None

    def _publish(self, newest: bytes) -> None:
        self._newest = newest
        self._changed.set()
        self._changed.clear()
