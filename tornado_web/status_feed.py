"""Fans the gateway's status out to WebSockets, in the web server. One long poll serves them all."""

import asyncio

from rmi.client import status_changes
from rmi.contracts import Gateway
from rmi.limits import web as limits
from rmi.status import Status
from tornado_web.messages import Send, message
from tornado_web.problems import Problem
from tornado_web.threads import Threads


class StatusFeed:
    """Keeps only the newest message, so a slow reader skips those in between and nothing queues for it."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._thread = Threads(1, 0)
        self._readers = 0
        self._poller: asyncio.Task[None] | None = None
        self._newest: bytes | None = None
        self._changed = asyncio.Event()

    async def relay(self, send: Send) -> None:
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
        changes, lost = status_changes(self._gateway), False
        try:
            while self._readers:
                change = await self._thread(changes.__next__)
                if isinstance(change, Status):
                    lost = False
                    self._publish(message("status", change))
                    await asyncio.sleep(limits.STATUS_GAP_SECONDS)
                elif change and not lost:
                    lost = True
                    self._publish(message("error", Problem(change.code, str(change))))
        finally:
            self._poller = self._newest = None

    def _publish(self, newest: bytes) -> None:
        self._newest = newest
        self._changed.set()
        self._changed.clear()
